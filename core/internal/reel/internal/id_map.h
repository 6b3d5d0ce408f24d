#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace reel {

/// Maps the ids of tensors or storages to indices. Tapes and recordings look up every operand, so it is a flat table
/// that does not allocate for each entry.
class IdMap {
 public:
  static constexpr std::int32_t kAbsent = -1;

  [[nodiscard]] std::int32_t find(std::uint64_t id) const { return slots_[position_of(id)].index; }

  /// `id` must be new, and not zero.
  void insert(std::uint64_t id, std::int32_t index) {
    if (2 * ++count_ > slots_.size()) {
      const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(4 * slots_.size()));
      for (const Slot& slot : old) {
        if (slot.id != 0) slots_[position_of(slot.id)] = slot;
      }
    }
    slots_[position_of(id)] = {id, index};
  }

  void clear() {
    if (std::exchange(count_, 0) > 0) std::fill(slots_.begin(), slots_.end(), Slot{});
  }

 private:
  struct Slot {
    std::uint64_t id = 0;
    std::int32_t index = kAbsent;
  };

  [[nodiscard]] std::size_t position_of(std::uint64_t id) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t position = ((id * 0x9E3779B97F4A7C15) >> 32) & mask;
    while (slots_[position].id != id && slots_[position].id != 0) position = (position + 1) & mask;
    return position;
  }

  std::vector<Slot> slots_ = std::vector<Slot>(128);
  std::size_t count_ = 0;
};

}  // namespace reel
