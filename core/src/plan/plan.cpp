#include "plan/plan.h"

#include <reel/internal/layout.h>

namespace reel::plan {
namespace {

/// Above this size, an arena is worth the wait for the memory that op-by-op runs left in the allocator's cache.
constexpr std::int64_t kTrimForArenaBytes = std::int64_t{64} << 20;

/// A storage that moves less often than this is cheaper to capture anew than to copy at every call.
constexpr std::int64_t kCallsBetweenRareMoves = 32;
/// Copying this much takes about as long as a graph saves on one launch.
constexpr std::int64_t kStagedBytesPerLaunch = std::int64_t{2} << 20;

}  // namespace

std::byte* SharedArena::reserve(Device device, std::int64_t bytes) {
  std::optional<Storage>& storage = storages_[static_cast<std::size_t>(device)];
  if (!storage || !storage->allocated() || storage->bytes() < bytes) {
    storage.emplace(device, bytes);
    if (bytes > kTrimForArenaBytes) backend(device).allocator().trim();
    storage->allocate();
  }
  return storage->data();
}

Plan::Plan(const Recording& recording, const std::vector<std::uint64_t>& earlier_storages)
    : Plan(recording.program(), recording, earlier_storages) {}

Plan::Plan(const Program& program, const Recording& recording, const std::vector<std::uint64_t>& earlier_storages)
    : device_(program.device),
      buffer_count_(program.buffers.size()),
      schedule_(program, Effort::planned),
      numbers_(device_, static_cast<std::int64_t>(program.number_count * sizeof(std::int64_t))),
      sent_numbers_(program.number_count) {
  numbers_.allocate();
  for (std::size_t slot = 0; slot < buffer_count_; ++slot) {
    if (program.buffers[slot].role == Buffer::Role::temporary) continue;
    const bool same_storage = recording.bindings()[slot].storage->id() == earlier_storages[slot];
    Port& port = ports_.emplace_back(Port{.slot = slot, .buffer = program.buffers[slot]});
    port.staged = !same_storage && may_stage(port);
    if (same_storage) port.calls_since_move = kCallsBetweenRareMoves;
  }
}

void Plan::replay(const Recording& recording, SharedArena& arena) {
  const auto for_each_result = [&](void (Storage::*action)()) {
    for (const Port& port : ports_) {
      if (port.buffer.role == Buffer::Role::result) (*recording.bindings()[port.slot].storage.*action)();
    }
  };
  try {
    for_each_result(&Storage::allocate);
    note_moves(recording);
    if (graph_ == nullptr) place_staged_ports();
    const auto launches = static_cast<std::int64_t>(schedule_.size());
    if (arena_bytes_ - schedule_.arena_bytes() > launches * kStagedBytesPerLaunch) {
      launch_without_graph(recording, arena.reserve(device_, schedule_.arena_bytes()));
      return;
    }
    if (std::byte* base = arena.reserve(device_, arena_bytes_); base != arena_ || graph_ == nullptr) {
      arena_ = base;
      capture();
    }
    list_transfers(recording);
    graph_->launch(before_, after_);
  } catch (...) {
    for_each_result(&Storage::release);
    sent_numbers_.assign(sent_numbers_.size(), std::nullopt);
    throw;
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

void Plan::launch_without_graph(const Recording& recording, std::byte* arena) const {
  std::vector<std::byte*> origins(buffer_count_);
  for (const Port& port : ports_) origins[port.slot] = port.last_address;
  std::vector<Argument> numbers;
  numbers.reserve(recording.numbers().size());
  for (const Recording::Number& number : recording.numbers()) numbers.push_back({nullptr, number.bits});
  const auto lock = backend(device_).lock_queue();
  schedule_.launch(origins, numbers, arena);
}

void Plan::capture() {
  graph_.reset();
  std::vector<std::byte*> origins(buffer_count_);
  for (const Port& port : ports_) {
    origins[port.slot] = port.staged ? arena_ + port.staging_offset - port.buffer.begin : port.last_address;
  }
  std::vector<Argument> numbers(sent_numbers_.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i].data = numbers_.data() + i * sizeof(std::int64_t);
  graph_ = backend(device_).capture([this, origins = std::move(origins), numbers = std::move(numbers)] {
    schedule_.launch(origins, numbers, arena_);
  });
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
