#include "cuda/timing.h"

#include <reel/core/settings.h>

#include <algorithm>
#include <cmath>

namespace reel::cuda {
namespace {

double attribute(cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, 0), "cudaDeviceGetAttribute");
  return value;
}

class RacedGraph final : public Graph {
 public:
  explicit RacedGraph(std::array<std::unique_ptr<Graph>, 2> graphs) : graphs_(std::move(graphs)) {}

  void launch(std::span<const Transfer> before, std::span<const Transfer> after) override {
    const auto lock = Context::get().lock();
    if (trials_.size() == kTrials && trials_.back().end.has_happened()) decide();
    if (graphs_[1] == nullptr || trials_.size() == kTrials) {
      graphs_[0]->launch(before, after);
      return;
    }
    const Trial& trial = trials_.emplace_back();
    trial.start.record();
    graphs_[(trials_.size() - 1) % 2]->launch(before, after);
    trial.end.record();
  }

 private:
  struct Trial {
    Event start;
    Event end;
  };

  static constexpr std::size_t kTrials = 8;

  void decide() {
    std::array<float, 2> best{INFINITY, INFINITY};
    for (std::size_t i = 0; i < kTrials; ++i) {
      best[i % 2] = std::min(best[i % 2], trials_[i].end.milliseconds_since(trials_[i].start));
    }
    if (best[1] < best[0]) std::swap(graphs_[0], graphs_[1]);
    graphs_[1].reset();
    trials_.clear();
  }

  /// Once it is decided, the first is the winner and the second null.
  std::array<std::unique_ptr<Graph>, 2> graphs_;
  std::vector<Trial> trials_;
};

}  // namespace

std::unique_ptr<Graph> faster_of(std::unique_ptr<Graph> first, std::unique_ptr<Graph> second) {
  return std::make_unique<RacedGraph>(std::array{std::move(first), std::move(second)});
}

Event::Event() {
  cudaEvent_t created = nullptr;
  check(cudaEventCreate(&created), "cudaEventCreate");
  event_.reset(created);
}

void Event::record() const {
  const Context& context = Context::get();
  const unsigned flags = context.is_capturing() ? cudaEventRecordExternal : cudaEventRecordDefault;
  check(cudaEventRecordWithFlags(event_.get(), context.stream(), flags), "cudaEventRecord");
}

bool Event::has_happened() const {
  const cudaError_t status = cudaEventQuery(event_.get());
  if (status != cudaErrorNotReady) check(status, "cudaEventQuery");
  return status == cudaSuccess;
}

float Event::milliseconds_since(const Event& start) const {
  check(cudaEventSynchronize(event_.get()), "cudaEventSynchronize");
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start.event_.get(), event_.get()), "cudaEventElapsedTime");
  return milliseconds;
}

// In a graph, so that the GPU never waits for the host. The first events have nothing between them, and show what an
// event itself costs.
std::vector<double> time_tasks(std::span<const Task> tasks) {
  constexpr std::size_t kIdle = 8;
  const std::vector<Event> events(kIdle + tasks.size() + 1);
  const OwnedGraphExec graph = instantiate(Context::get().capture([&] {
    for (std::size_t i = 0; i < events.size(); ++i) {
      if (i > kIdle) tasks[i - kIdle - 1].launch();
      events[i].record();
    }
  }));
  check(cudaGraphUpload(graph.get(), Context::get().queue()), "cudaGraphUpload");
  check(cudaGraphLaunch(graph.get(), Context::get().queue()), "cudaGraphLaunch");
  check(cudaStreamSynchronize(Context::get().queue()), "cudaStreamSynchronize");

  std::vector<double> seconds;
  for (std::size_t i = 1; i < events.size(); ++i) seconds.push_back(1e-3 * events[i].milliseconds_since(events[i - 1]));
  const double overhead = *std::min_element(seconds.begin(), seconds.begin() + kIdle);
  seconds.erase(seconds.begin(), seconds.begin() + kIdle);
  for (double& each : seconds) each = std::max(each - overhead, 0.0);
  return seconds;
}

std::optional<Peaks> peaks_for(DType dtype) {
  // What a multiprocessor does in one cycle: dense 16-bit products, f32 without tensor cores, and f64.
  struct Rates {
    int architecture;
    double half, single, twice;
  };
  constexpr Rates kRates[] = {
      {70, 1024, 128, 64}, {80, 2048, 128, 128}, {86, 1024, 256, 4}, {89, 1024, 256, 4}, {90, 4096, 256, 256}};
  const auto* rates = std::ranges::find(kRates, Context::get().architecture(), &Rates::architecture);
  if (rates == std::end(kRates)) return std::nullopt;
  static const double kCycles = 1e3 * attribute(cudaDevAttrClockRate) * Context::get().multiprocessors();
  static const double kBytes =
      2e3 * attribute(cudaDevAttrMemoryClockRate) * attribute(cudaDevAttrGlobalMemoryBusWidth) / 8;
  const double single = allows_tf32() && rates->architecture >= 80 ? rates->half / 2 : rates->single;
  return Peaks{kBytes, kCycles * (is_half(dtype) ? rates->half : dtype == DType::f64 ? rates->twice : single)};
}

}  // namespace reel::cuda
