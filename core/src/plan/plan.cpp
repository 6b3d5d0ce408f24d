#include "plan/plan.h"

#include <reel/internal/fail.h>
#include <reel/internal/layout.h>

#include <cstdio>

#include "plan/passes/passes.h"
#include "plan/work.h"
#include "runtime/environment.h"

namespace reel::plan {
namespace {

/// Above this size, an arena is worth the wait for the memory that op-by-op runs left in the allocator's cache.
constexpr std::int64_t kTrimForArenaBytes = std::int64_t{64} << 20;

/// A storage that moves less often than this is cheaper to capture anew than to copy at every call.
constexpr std::int64_t kCallsBetweenRareMoves = 32;
/// Copying this much takes about as long as a graph saves on one launch.
constexpr std::int64_t kStagedBytesPerLaunch = std::int64_t{2} << 20;

Program optimized(const Recording& recording, const Sighting& earlier) {
  Program program = recording.program();
  for (std::size_t slot = 0; slot < earlier.numbers.size(); ++slot) {
    if (recording.numbers()[slot].bits != earlier.numbers[slot]) program.changing_numbers.push_back(slot);
  }
  optimize(program);
  return program;
}

}  // namespace

Sighting Sighting::of(const Recording& recording) {
  Sighting sighting;
  for (const Recording::Binding& binding : recording.bindings()) sighting.storages.push_back(binding.storage->id());
  for (const Recording::Number& number : recording.numbers()) sighting.numbers.push_back(number.bits);
  return sighting;
}

std::byte* SharedArena::reserve(Device device, std::int64_t bytes) {
  std::optional<Storage>& storage = storages_[static_cast<std::size_t>(device)];
  if (!storage || !storage->allocated() || storage->bytes() < bytes) {
    pass_to(device, 0);
    storage.emplace(device, bytes);
    if (bytes > kTrimForArenaBytes) backend(device).allocator().trim();
    storage->allocate();
  }
  return storage->data();
}

bool SharedArena::pass_to(Device device, std::uint64_t plan) {
  return std::exchange(users_[static_cast<std::size_t>(device)], plan) == plan;
}

Plan::Plan(const Recording& recording, const Sighting& earlier)
    : Plan(optimized(recording, earlier), recording, earlier) {}

Plan::Plan(const Program& program, const Recording& recording, const Sighting& earlier)
    : device_(program.device),
      buffer_count_(program.buffers.size()),
      constants_(program.constants),
      schedule_(program, Effort::planned),
      kept_sources_(program),
      numbers_(device_, static_cast<std::int64_t>(program.number_count * sizeof(std::int64_t))),
      sent_numbers_(program.number_count) {
  numbers_.allocate();
  for (std::size_t slot = 0; slot < buffer_count_; ++slot) {
    if (program.buffers[slot].is_in_arena()) continue;
    const bool same_storage = recording.bindings()[slot].storage->id() == earlier.storages[slot];
    Port& port = ports_.emplace_back(Port{.slot = slot, .buffer = program.buffers[slot]});
    port.staged = !same_storage && may_stage(port);
    if (same_storage) port.calls_since_move = kCallsBetweenRareMoves;
  }
  describe(program);
}

void Plan::describe(const Program& program) {
  std::string text = fmt::format("A plan of {} kernels on {}, with {:.1f} MiB of scratch memory\n", schedule_.size(),
                                 device_, static_cast<double>(schedule_.arena_bytes()) / (1 << 20));
  for (std::size_t i = 0; i < program.prologue.size(); ++i) {
    const Profile::Kernel work = describe_work(program.prologue[i], schedule_.kernel(i));
    text += fmt::format("once  {}  {}\n", work.name, work.details);
  }
  for (std::size_t i = 0; i < program.instructions.size(); ++i) {
    work_.push_back(describe_work(program.instructions[i], schedule_.kernel(program.prologue.size() + i)));
    const bool is_aside = !program.overlaps.empty() && program.overlaps[i].length > 0;
    text += fmt::format("{:>4}{} {}  {}\n", i, is_aside ? '|' : ' ', work_.back().name, work_.back().details);
  }
  if (environment_flag("REEL_PRINT_PLANS")) std::fputs(text.c_str(), stderr);
  text_ = std::make_shared<const std::string>(std::move(text));
}

void Plan::replay(const Recording& recording, SharedArena& arena, Profile* profile) {
  const auto for_each_result = [&](void (Storage::*action)()) {
    for (const Port& port : ports_) {
      if (port.buffer.role == Buffer::Role::result) (*recording.bindings()[port.slot].storage.*action)();
    }
  };
  try {
    for_each_result(&Storage::allocate);
    note_moves(recording);
    launch(recording, arena, profile);
  } catch (...) {
    for_each_result(&Storage::release);
    sent_numbers_.assign(sent_numbers_.size(), std::nullopt);
    arena.pass_to(device_, 0);
    throw;
  }
  for (const Port& port : ports_) {
    if (!port.buffer.written) continue;
    recording.bindings()[port.slot].storage->note_change();
    kept_sources_.note_own_change(port.slot);
  }
}

void Plan::launch(const Recording& recording, SharedArena& arena, Profile* profile) {
  if (graph_ == nullptr) place_staged_ports();
  const auto launches = static_cast<std::int64_t>(schedule_.size());
  const bool uses_graph = arena_bytes_ - schedule_.arena_bytes() <= launches * kStagedBytesPerLaunch;
  std::byte* base = arena.reserve(device_, uses_graph ? arena_bytes_ : schedule_.arena_bytes());
  if (uses_graph && (base != arena_ || graph_ == nullptr)) {
    arena_ = base;
    capture(recording);
  }

  const auto lock = backend(device_).lock_queue();
  const bool had_arena = arena.pass_to(device_, id_);
  if (!kept_sources_.are_as_before(recording) || !had_arena)
    schedule_.launch_prologue(direct_addresses(recording, base));
  if (profile != nullptr) {
    const std::vector<double> seconds =
        backend(device_).time(schedule_.tasks(direct_addresses(recording, base), false));
    for (std::size_t i = 0; i < work_.size(); ++i) profile->kernels.emplace_back(work_[i]).seconds = seconds[i];
  } else if (uses_graph) {
    list_transfers(recording);
    graph_->launch(before_, after_);
  } else {
    schedule_.launch(direct_addresses(recording, base));
  }
}

// Copying back rewrites a whole span, and on the CPU another thread may be writing to the gaps in it meanwhile.
bool Plan::may_stage(const Port& port) const {
  return device_ != Device::cpu || port.buffer.role != Buffer::Role::external || !port.buffer.written;
}

void Plan::note_moves(const Recording& recording) {
  for (Port& port : ports_) {
    std::byte* address = recording.bindings()[port.slot].address();
    std::byte* before = std::exchange(port.last_address, address);
    if (before != nullptr && before != address) {
      const bool often = std::exchange(port.calls_since_move, 0) < kCallsBetweenRareMoves;
      if (port.staged) continue;
      port.staged = often && may_stage(port);
      graph_.reset();
    } else {
      ++port.calls_since_move;
    }
  }
}

void Plan::place_staged_ports() {
  arena_bytes_ = schedule_.arena_bytes();
  for (Port& port : ports_) {
    if (!port.staged) continue;
    port.staging_offset = arena_bytes_;
    arena_bytes_ += round_up(port.buffer.bytes(), CachingAllocator::kAlignment);
  }
}

Addresses Plan::direct_addresses(const Recording& recording, std::byte* arena) const {
  Addresses addresses{std::vector<std::byte*>(buffer_count_), {}, arena};
  for (const Port& port : ports_) addresses.origins[port.slot] = port.last_address;
  for (const Recording::Number& number : recording.numbers()) addresses.numbers.push_back({nullptr, number.bits});
  for (const std::int64_t bits : constants_) addresses.numbers.push_back({nullptr, bits});
  return addresses;
}

void Plan::capture(const Recording& recording) {
  graph_.reset();
  Addresses addresses = direct_addresses(recording, arena_);
  for (const Port& port : ports_) {
    if (port.staged) addresses.origins[port.slot] = arena_ + port.staging_offset - port.buffer.begin;
  }
  for (std::size_t i = 0; i < sent_numbers_.size(); ++i)
    addresses.numbers[i] = {numbers_.data() + i * sizeof(std::int64_t), 0};
  graph_ = backend(device_).capture(schedule_.tasks(std::move(addresses), true));
}

void Plan::list_transfers(const Recording& recording) {
  before_.clear();
  after_.clear();
  for (const Port& port : ports_) {
    if (!port.staged || port.buffer.bytes() == 0) continue;
    std::byte* inside = arena_ + port.staging_offset;
    std::byte* outside = port.last_address + port.buffer.begin;
    if (port.buffer.role == Buffer::Role::external) before_.push_back({inside, outside, port.buffer.bytes()});
    if (port.buffer.written) after_.push_back({outside, inside, port.buffer.bytes()});
  }
  for (std::size_t i = 0; i < sent_numbers_.size(); ++i) {
    const std::int64_t bits = recording.numbers()[i].bits;
    if (std::exchange(sent_numbers_[i], bits) != bits) {
      before_.push_back({numbers_.data() + i * sizeof(std::int64_t), nullptr, bits});
    }
  }
}

}  // namespace reel::plan
