#pragma once

#include <optional>
#include <vector>

#include "plan/fusion/member.h"

namespace reel::plan {

/// A kernel holds in registers any row that it reduces.
constexpr std::int64_t kLongestFusedRow = 4096;

/// The steps of one fused loop, in the order in which they run.
struct Group {
  std::vector<Member> members;

  /// The rows and columns that it loops over. Nothing if the members cannot run as one loop.
  [[nodiscard]] std::optional<Shape> shape() const;

  /// What it reads from memory, each once.
  [[nodiscard]] std::vector<Member::Use> loads() const;
  /// The member that last writes the buffer of `use`, among the first `end`, or null.
  [[nodiscard]] const Member* writer_of(const Member::Use& use, std::size_t end = SIZE_MAX) const;

  /// Drops the members whose results it does not use and nothing else needs. `is_needed` has a flag for each buffer.
  void prune(const std::vector<bool>& is_needed);
  [[nodiscard]] Instruction as_instruction(const Program& program, const std::vector<bool>& is_needed) const;
};

}  // namespace reel::plan
