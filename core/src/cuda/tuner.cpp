#include "cuda/tuner.h"

#include <fmt/format.h>
#include <reel/core/settings.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>
#include <cmath>
#include <list>

#include "cuda/context.h"
#include "cuda/timing.h"
#include "ops/map.h"
#include "plan/decomposition.h"
#include "runtime/disk_cache.h"

namespace reel::cuda {
namespace {

constexpr std::size_t kMaxTimedCandidates = 16;

/// Stand-ins for an instruction's operands.
class Scratch {
 public:
  /// These bytes are an ordinary positive number in every floating type; zeros would flatter some kernels.
  static constexpr int kOrdinary = 0x3C;
  static constexpr int kNan = 0xFF;

  explicit Scratch(const Instruction& instruction, int filling = kOrdinary) {
    for (const Access& operand : instruction.operands) {
      Storage& storage = storages_.emplace_back(Device::cuda, operand.misalignment() + span_bytes(operand));
      storage.allocate();
      check(cudaMemsetAsync(storage.data(), filling, storage.bytes(), Context::get().queue()), "cudaMemset");
      arguments_.push_back({storage.data() + operand.misalignment(), 0});
    }
  }

  [[nodiscard]] Arguments arguments() const { return arguments_; }

 private:
  std::list<Storage> storages_;
  std::vector<Argument> arguments_;
};

float milliseconds_of(const std::function<void()>& launches) {
  const Event start;
  const Event end;
  start.record();
  launches();
  end.record();
  return end.milliseconds_since(start);
}

/// Timed inside a graph, where the host's launch cost cannot hide the differences between short kernels.
float time_kernel(const Kernel& kernel, const Scratch& scratch, float best) {
  constexpr float kSampleMs = 0.3F;
  constexpr float kLaunchMs = 0.05F;
  Storage workspace(Device::cuda, kernel.workspace_bytes());
  workspace.allocate();
  const auto launch = [&] { kernel.launch(scratch.arguments(), workspace.data()); };
  launch();  // The first launch loads code.
  const float rough = milliseconds_of(launch);
  if (rough > 2 * best + kLaunchMs) return rough;

  const int repeats = std::clamp(static_cast<int>(kSampleMs / std::max(rough, 0.01F)), 1, 10);
  const OwnedGraphExec graph = instantiate(Context::get().capture([&] {
    for (int i = 0; i < repeats; ++i) launch();
  }));
  const auto replay = [&] { check(cudaGraphLaunch(graph.get(), Context::get().queue()), "cudaGraphLaunch"); };
  float fastest = INFINITY;
  for (int sample = 0; sample < 3; ++sample) {
    replay();  // Keeps the GPU busy while the timed one is queued.
    fastest = std::min(fastest, milliseconds_of(replay));
  }
  return fastest / static_cast<float>(repeats);
}

KernelPtr first_that_builds(const std::vector<Candidate>& candidates) {
  for (const Candidate& candidate : candidates) {
    if (KernelPtr kernel = candidate.build()) return kernel;
  }
  return nullptr;
}

KernelPtr fastest_of(const Instruction& instruction, const std::vector<Candidate>& candidates, const std::string& key) {
  const Scratch scratch(instruction);
  KernelPtr best;
  const Candidate* winner = nullptr;
  float best_time = INFINITY;
  std::size_t timed = 0;
  for (const Candidate& candidate : candidates) {
    const KernelPtr kernel = timed < kMaxTimedCandidates ? candidate.build() : nullptr;
    if (kernel == nullptr) continue;
    try {
      const float time = time_kernel(*kernel, scratch, best_time) * candidate.handicap;
      ++timed;
      if (time >= best_time) continue;
      best = kernel;
      winner = &candidate;
      best_time = time;
    } catch (const Error&) {
      continue;  // A library may list a kernel that then refuses to run, or whose workspace does not fit.
    }
  }
  if (winner == nullptr) return first_that_builds(candidates);
  disk_cache::write(key, winner->name);
  return best;
}

bool passes_on_nan(const Instruction& instruction, const Kernel& kernel) {
  const Scratch scratch(instruction, Scratch::kNan);
  Storage workspace(Device::cuda, kernel.workspace_bytes());
  workspace.allocate();
  kernel.launch(scratch.arguments(), workspace.data());
  std::uint32_t bits = 0;
  check(cudaMemcpyAsync(&bits, scratch.arguments()[instruction.input_count].data,
                        size_of(instruction.outputs()[0].dtype), cudaMemcpyDeviceToHost, Context::get().queue()),
        "cudaMemcpy");
  check(cudaStreamSynchronize(Context::get().queue()), "cudaStreamSynchronize");
  return bits != 0;
}

}  // namespace

std::string cache_key(const Instruction& instruction, std::string_view contest) {
  std::string key =
      fmt::format("{} on {}, tf32 {}: {}", contest, Context::get().name(), allows_tf32(), to_string(instruction));
  // A formula is known by its name; its address differs from run to run.
  if (instruction.op.as<ops::Map>() == nullptr) key += fmt::format(" {}", fmt::join(instruction.op.words(), ","));
  for (const Access& operand : instruction.operands) {
    key += fmt::format(" {}@{}", broadcast_strides(operand, operand.shape), operand.alignment());
  }
  return key;
}

bool chooses_by_timing() { return is_autotuning() && !is_deterministic(); }

KernelPtr choose_kernel(const Instruction& instruction, std::string_view contest,
                        const std::vector<Candidate>& candidates, Effort effort) {
  if (!chooses_by_timing() || candidates.size() < 2) return first_that_builds(candidates);
  const std::string key = cache_key(instruction, contest);
  if (const std::optional<std::string> name = disk_cache::read(key)) {
    const auto winner = std::ranges::find(candidates, *name, &Candidate::name);
    if (KernelPtr kernel = winner != candidates.end() ? winner->build() : nullptr) return kernel;
  }
  if (effort == Effort::quick) return first_that_builds(candidates);
  try {
    return fastest_of(instruction, candidates, key);
  } catch (const OutOfMemory&) {
    return first_that_builds(candidates);
  }
}

void try_on_scratch(const Instruction& instruction, const Kernel& kernel) {
  Storage workspace(Device::cuda, kernel.workspace_bytes());
  workspace.allocate();
  kernel.launch(Scratch(instruction).arguments(), workspace.data());
}

KernelPtr checked_epilogue(const Instruction& instruction, const KernelPtr& library, std::string_view contest,
                           Effort effort) {
  if (library == nullptr || !passes_on_nan(instruction, *library)) return nullptr;
  const auto in_parts = [&] { return plan::prepare_decomposition(instruction, effort); };
  return choose_kernel(instruction, fmt::format("parts against {}", contest),
                       {{"library", [&] { return library; }}, {"parts", in_parts}}, effort);
}

}  // namespace reel::cuda
