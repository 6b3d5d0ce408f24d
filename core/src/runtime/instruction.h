#pragma once

#include <reel/internal/op.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace reel {

/// Kernels may rely on an operand's address up to this many bytes of alignment. Every storage has at least that.
constexpr std::int64_t kVectorBytes = 16;

/// An operand, by where it lies rather than by its address.
struct Access : TensorSpec {
  bool is_number = false;
  /// Which buffer, or which number, of a program.
  std::size_t slot = 0;
  /// Bytes from the buffer's origin, which is aligned to `kVectorBytes`. It may be negative.
  std::int64_t offset = 0;

  [[nodiscard]] std::int64_t misalignment() const { return offset & (kVectorBytes - 1); }
  [[nodiscard]] std::int64_t alignment() const { return misalignment() == 0 ? kVectorBytes : offset & -offset; }
};

/// An op with its operands: the inputs, then the targets, then the results. A kernel is prepared for one of these,
/// and depends on all of it but the slots and the aligned part of the offsets.
struct Instruction {
  Op op;
  Device device = Device::cpu;
  std::vector<Access> operands;
  std::size_t input_count = 0;
  std::size_t target_count = 0;

  [[nodiscard]] std::span<const Access> inputs() const { return std::span(operands).first(input_count); }
  /// The targets and the results.
  [[nodiscard]] std::span<const Access> outputs() const { return std::span(operands).subspan(input_count); }
};

/// Such as "matmul(f32[2, 3], f32[3, 4]) -> (f32[2, 4])".
std::string to_string(const Instruction& instruction);

/// Instructions as a flat string of words, which is quick to write, hash and compare. Caches are keyed by these.
class Key {
 public:
  void clear() { size_ = 0; }
  [[nodiscard]] std::span<const std::int64_t> words() const { return {words_.data(), size_}; }

  void write(std::int64_t word) { *extend(1) = word; }
  /// The settings that change which kernels are allowed.
  void write_settings(Device device);
  void write_op(const Op& op, std::size_t inputs, std::size_t targets, std::size_t results);
  void write_operand(const TensorSpec& spec, bool is_number, std::size_t slot, std::int64_t offset) {
    const std::size_t rank = spec.shape.size();
    std::int64_t* word = extend(2 + 2 * rank);
    *word++ = static_cast<std::int64_t>(slot << 16 | rank << 8 | static_cast<std::size_t>(spec.dtype) << 1 |
                                        static_cast<std::size_t>(is_number));
    *word++ = offset;
    for (std::size_t dim = 0; dim < rank; ++dim) {
      *word++ = spec.shape[dim];
      *word++ = spec.shape[dim] == 1 ? 1 : spec.strides[dim];
    }
  }

  /// Reads back the instruction that starts at `position`, and moves past it.
  [[nodiscard]] Instruction read_instruction(std::size_t& position, Device device) const;

 private:
  std::int64_t* extend(std::size_t count) {
    size_ += count;
    if (size_ > words_.size()) words_.resize(2 * size_);
    return words_.data() + (size_ - count);
  }

  std::vector<std::int64_t> words_;
  std::size_t size_ = 0;
};

}  // namespace reel
