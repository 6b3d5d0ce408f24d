#pragma once

#include <span>
#include <vector>

#include "plan/program.h"
#include "runtime/backend.h"

namespace reel::plan {

/// What a schedule runs on. `origins` has an address for each buffer; those of the arena's are not read.
struct Addresses {
  std::vector<std::byte*> origins;
  std::vector<Argument> numbers;
  std::byte* arena = nullptr;
};

/// A program with its kernels chosen, and its temporaries and workspaces placed in one arena.
class Schedule {
 public:
  Schedule(const Program& program, Effort effort);

  /// Not counting the prologue.
  [[nodiscard]] std::size_t size() const { return steps_.size() - prologue_size_; }
  [[nodiscard]] std::int64_t arena_bytes() const { return arena_bytes_; }
  /// Counting the prologue first.
  [[nodiscard]] const Kernel& kernel(std::size_t step) const { return *steps_[step].kernel; }

  void launch_prologue(const Addresses& addresses) const;
  void launch(const Addresses& addresses) const;
  /// What `launch` does, for a graph. They refer to this schedule.
  [[nodiscard]] std::vector<Task> tasks(Addresses addresses, bool overlaps) const;

 private:
  struct Place {
    enum class Kind : std::uint8_t { number, buffer, arena };
    Kind kind;
    std::size_t slot;
    std::int64_t offset;
  };

  struct Step {
    KernelPtr kernel;
    std::vector<Place> operands;
    std::int64_t workspace_offset = 0;
    /// The last step that it may run beside, or itself.
    std::size_t until = 0;
    /// As in `Overlap`.
    std::vector<std::size_t> needs{};
  };

  void launch_steps(std::size_t first, std::size_t end, const Addresses& addresses) const;

  std::vector<Step> steps_;
  std::size_t prologue_size_;
  std::int64_t arena_bytes_ = 0;
};

}  // namespace reel::plan
