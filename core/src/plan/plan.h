#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "plan/recording.h"
#include "plan/schedule.h"
#include "runtime/backend.h"

namespace reel::plan {

/// The scratch memory that the plans of one compiled function share, as they never run at the same time.
class SharedArena {
 public:
  /// At least `bytes`. It moves when it has to grow.
  std::byte* reserve(Device device, std::int64_t bytes);

 private:
  std::array<std::optional<Storage>, 2> storages_;
};

/// Replays one recording as a graph, on any tensors and numbers. It owns none of the user's tensors.
///
/// A graph has fixed addresses. A storage that stays where it is, as weights do, is bound directly and checked at
/// each call. One that keeps moving, as batches and results do, is staged: it has a fixed place in the arena, and
/// transfers at the graph's ends copy it in and out. Where those copies would cost more than a graph saves, the
/// kernels are launched one by one instead.
class Plan {
 public:
  /// `earlier_storages` are the ids of the storages that this recording was bound to the last time it was seen.
  Plan(const Recording& recording, const std::vector<std::uint64_t>& earlier_storages);

  /// If it throws `OutOfMemory`, nothing has run.
  void replay(const Recording& recording, SharedArena& arena);

 private:
  /// A buffer that is not a temporary.
  struct Port {
    std::size_t slot = 0;
    Buffer buffer;
    bool staged = false;
    std::int64_t staging_offset = 0;
    std::byte* last_address = nullptr;
    std::int64_t calls_since_move = 0;
  };

  Plan(const Program& program, const Recording& recording, const std::vector<std::uint64_t>& earlier_storages);

  [[nodiscard]] bool may_stage(const Port& port) const;
  void note_moves(const Recording& recording);
  void place_staged_ports();
  void launch_without_graph(const Recording& recording, std::byte* arena) const;
  void capture();
  void list_transfers(const Recording& recording);

  Device device_;
  std::size_t buffer_count_;
  Schedule schedule_;
  std::vector<Port> ports_;
  std::int64_t arena_bytes_ = 0;
  std::byte* arena_ = nullptr;

  /// The numbers on the device, and the host's copy of them, so that only those that changed are sent.
  Storage numbers_;
  std::vector<std::optional<std::int64_t>> sent_numbers_;

  std::vector<Transfer> before_;
  std::vector<Transfer> after_;
  std::unique_ptr<Graph> graph_;
};

}  // namespace reel::plan
