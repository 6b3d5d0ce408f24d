#pragma once

#include <optional>
#include <vector>

#include "ops/fused.h"
#include "plan/program.h"
#include "runtime/walk.h"

namespace reel::plan {

/// Where an operand has each element of a loop, as nested runs, innermost first. No run continues the one before it,
/// so two instructions reach the same elements in the same order exactly if their paths are equal, whatever their
/// shapes.
class Path {
 public:
  struct Run {
    std::int64_t size;
    std::int64_t stride;
    friend bool operator==(Run, Run) = default;
  };

  static Path of(const Walk& walk, std::size_t operand);

  void append(Run run);
  [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }
  /// The step from element 0 to element `position`, which is where a run starts or a divisor of its length on.
  [[nodiscard]] std::int64_t stride_at(std::int64_t position) const;
  /// Whether `count` elements that are `gap` apart in the loop are evenly spaced in the operand too.
  [[nodiscard]] bool is_within_a_run(std::int64_t gap, std::int64_t count) const;

  friend bool operator==(const Path&, const Path&) = default;

 private:
  std::vector<Run> runs_;
};

/// An instruction as a step of a fused loop.
struct Member {
  struct Use {
    Access access;
    Path path;
    /// A dense bool that lies in memory as single bits.
    bool is_bit_mask = false;

    [[nodiscard]] bool is_same_as(const Use& other) const;
  };

  /// Its place in the program.
  std::size_t index = 0;
  /// All but the arguments.
  ops::Region::Step step;
  std::vector<Use> inputs{};
  std::vector<Use> outputs{};
  /// The length of the loop, and of its rows if the step depends on that, or else 0.
  std::int64_t count = 0;
  std::int64_t columns = 0;
  /// Whether it repeats a step of an earlier loop, whose results it therefore need not store.
  bool is_recomputed = false;

  /// Nothing unless the instruction is of a kind that fuses.
  static std::optional<Member> of(const Instruction& instruction, std::size_t index);

  /// The same step, once for each row or each column of a larger loop.
  [[nodiscard]] Member at_level(ops::Region::Level level, std::int64_t larger_count, std::int64_t row_length) const;
  [[nodiscard]] ops::Region::Level input_level() const {
    return step.reducer ? ops::Region::Level::element : step.level;
  }
};

}  // namespace reel::plan
