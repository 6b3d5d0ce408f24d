#include "plan/kept_sources.h"

#include <set>
#include <utility>

namespace reel::plan {

KeptSources::KeptSources(const Program& program) : buffers_(program.buffers.size()), numbers_(program.number_count) {
  std::set<std::size_t> buffers;
  std::set<std::size_t> numbers;
  for (const Instruction& instruction : program.prologue) {
    for (const Access& input : instruction.inputs()) {
      if (input.is_number && input.slot < program.number_count) numbers.insert(input.slot);
      if (!input.is_number && !program.buffers[input.slot].is_in_arena()) buffers.insert(input.slot);
    }
  }
  buffer_slots_.assign(buffers.begin(), buffers.end());
  number_slots_.assign(numbers.begin(), numbers.end());
}

bool KeptSources::are_as_before(const Recording& recording) {
  bool same = true;
  for (const std::size_t slot : buffer_slots_) {
    const Recording::Binding& binding = recording.bindings()[slot];
    const State now{binding.storage->id(), binding.origin, binding.storage->changes()};
    same &= std::exchange(buffers_[slot], now) == now;
  }
  for (const std::size_t slot : number_slots_) {
    const std::int64_t now = recording.numbers()[slot].bits;
    same &= std::exchange(numbers_[slot], now) == now;
  }
  return same;
}

void KeptSources::note_own_change(std::size_t slot) { ++buffers_[slot].changes; }

}  // namespace reel::plan
