#pragma once

#include <vector>

#include "plan/program.h"

namespace reel::plan {

/// Whether an instruction does nothing but write its outputs: it raises no fault, and heeds none.
bool is_pure(const Instruction& instruction);

/// Whether two operands are the same elements of the same buffer, in the same arrangement.
bool same_elements(const Access& a, const Access& b);

/// Whether both fill the same memory exactly, with the same type, whatever their shapes.
bool same_memory(const Access& a, const Access& b);

/// Whether it is a plain copy, which may change the type or the layout.
bool is_copy(const Instruction& instruction);

/// Whether it is the sum of two tensors.
bool is_sum(const Instruction& instruction);

/// The bytes that an operand has, not counting those that it repeats.
std::int64_t distinct_bytes(const Access& operand);

/// Who touches what in a program, a whole buffer at a time. Instructions are named by their positions.
class Dataflow {
 public:
  static constexpr std::size_t kNone = SIZE_MAX;

  explicit Dataflow(const Program& program);

  /// In order. A target counts as read too, unless a formula only overwrites it.
  [[nodiscard]] const std::vector<std::size_t>& readers(std::size_t slot) const { return readers_[slot]; }
  [[nodiscard]] const std::vector<std::size_t>& writers(std::size_t slot) const { return writers_[slot]; }
  [[nodiscard]] const std::vector<std::size_t>& fault_raisers() const { return writers_.back(); }
  /// The instructions that must have run before this one, and those that must wait for it.
  [[nodiscard]] const std::vector<std::size_t>& needs(std::size_t instruction) const { return needs_[instruction]; }
  [[nodiscard]] const std::vector<std::size_t>& needed_by(std::size_t instruction) const {
    return needed_by_[instruction];
  }

  /// The last instruction before `position` that writes the buffer of `operand`, or `kNone`.
  [[nodiscard]] std::size_t producer(const Access& operand, std::size_t position) const;
  /// The only instruction that writes `operand`, if that is a temporary and there is just one. Otherwise `kNone`.
  [[nodiscard]] std::size_t sole_writer(const Access& operand) const;
  [[nodiscard]] std::size_t sole_reader(const Access& operand) const;
  /// Whether none of the instructions after `first` and before `end` writes the buffer of `operand`.
  [[nodiscard]] bool is_unchanged(const Access& operand, std::size_t first, std::size_t end) const;

 private:
  void add_use(std::size_t slot, std::size_t instruction, bool writes);

  std::vector<bool> is_temporary_;
  std::vector<std::vector<std::size_t>> readers_;
  std::vector<std::vector<std::size_t>> writers_;
  std::vector<std::vector<std::size_t>> needs_;
  std::vector<std::vector<std::size_t>> needed_by_;
};

/// The operands whose old values an instruction may depend on.
std::span<const Access> operands_read(const Instruction& instruction);

}  // namespace reel::plan
