#pragma once

#include <vector>

#include "plan/recording.h"

namespace reel::plan {

/// Follows the tensors and numbers that a prologue reads, to tell whether what it derived from them still holds.
class KeptSources {
 public:
  explicit KeptSources(const Program& program);

  /// Notes the sources as they are now, and returns whether they were so already.
  bool are_as_before(const Recording& recording);
  /// The plan has changed a source, and kept what follows from it up to date.
  void note_own_change(std::size_t slot);

 private:
  struct State {
    std::uint64_t storage = 0;
    std::int64_t origin = 0;
    std::uint64_t changes = 0;
    friend bool operator==(const State&, const State&) = default;
  };

  std::vector<std::size_t> buffer_slots_;
  std::vector<std::size_t> number_slots_;
  /// Both by slot.
  std::vector<State> buffers_;
  std::vector<std::int64_t> numbers_;
};

}  // namespace reel::plan
