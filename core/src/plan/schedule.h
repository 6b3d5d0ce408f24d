#pragma once

#include <optional>
#include <span>
#include <vector>

#include "plan/program.h"
#include "runtime/kernel.h"

namespace reel::plan {

/// A program with its kernels chosen, and its temporaries and workspaces placed in one arena.
class Schedule {
 public:
  Schedule(const Program& program, Effort effort);

  [[nodiscard]] std::size_t size() const { return steps_.size(); }
  [[nodiscard]] std::int64_t arena_bytes() const { return arena_bytes_; }

  /// `origins` has an address for each buffer; those of temporaries are not read.
  void launch(std::span<std::byte* const> origins, Arguments numbers, std::byte* arena) const;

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
  };

  std::vector<Step> steps_;
  std::int64_t arena_bytes_ = 0;
};

}  // namespace reel::plan
