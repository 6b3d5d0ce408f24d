#pragma once

#include <reel/core/profile.h>

#include <memory>
#include <optional>
#include <vector>

#include "plan/kept_sources.h"
#include "plan/recording.h"
#include "plan/schedule.h"
#include "runtime/backend.h"

namespace reel::plan {

/// The scratch memory that the plans of one compiled function share, as they never run at the same time.
class SharedArena {
 public:
  /// At least `bytes`. It moves when it has to grow.
  std::byte* reserve(Device device, std::int64_t bytes);
  /// Notes whose values it holds from now on, and returns whether they were there already. No plan has the id 0.
  bool pass_to(Device device, std::uint64_t plan);

 private:
  std::array<std::optional<Storage>, 2> storages_;
  std::array<std::uint64_t, 2> users_{};
};

/// What a recording was bound to the first time that it was seen.
struct Sighting {
  std::vector<std::uint64_t> storages;
  std::vector<std::int64_t> numbers;

  static Sighting of(const Recording& recording);
};

/// Replays one recording as a graph, on any tensors and numbers. It owns none of the user's tensors.
///
/// A graph has fixed addresses. A storage that stays where it is, as weights do, is bound directly and checked at
/// each call. One that keeps moving, as batches and results do, is staged: it has a fixed place in the arena, and
/// transfers at the graph's ends copy it in and out. Where those copies would cost more than a graph saves, the
/// kernels are launched one by one instead.
class Plan {
 public:
  Plan(const Recording& recording, const Sighting& earlier);

  /// If it throws `OutOfMemory`, nothing has run. With a `profile`, it adds the time of each kernel.
  void replay(const Recording& recording, SharedArena& arena, Profile* profile);

  [[nodiscard]] const std::shared_ptr<const std::string>& text() const { return text_; }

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

  Plan(const Program& program, const Recording& recording, const Sighting& earlier);

  void describe(const Program& program);
  [[nodiscard]] bool may_stage(const Port& port) const;
  void note_moves(const Recording& recording);
  void place_staged_ports();
  /// The recording's own tensors and numbers, for launches outside the graph.
  [[nodiscard]] Addresses direct_addresses(const Recording& recording, std::byte* arena) const;
  void launch(const Recording& recording, SharedArena& arena, Profile* profile);
  void capture(const Recording& recording);
  void list_transfers(const Recording& recording);

  std::uint64_t id_ = next_id();
  Device device_;
  std::size_t buffer_count_;
  std::vector<std::int64_t> constants_;
  Schedule schedule_;
  KeptSources kept_sources_;
  std::vector<Profile::Kernel> work_;
  std::shared_ptr<const std::string> text_;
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
