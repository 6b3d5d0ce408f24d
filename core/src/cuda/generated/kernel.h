#pragma once

#include <cuda_runtime_api.h>
#include <reel/internal/layout.h>

#include <array>
#include <bit>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/kernel.h"
#include "runtime/walk.h"

// Reel's own kernels. Each is a struct template in cuda/device/, whose fields are the launch's parameters. Source is
// specialized for types and kinds of layout but never for sizes, so that new shapes seldom compile anything.
namespace reel::cuda {

constexpr std::int64_t kBlockThreads = 256;

/// The fields of a device struct, in order. All are eight bytes wide, so there is no padding to get wrong.
class Fields {
 public:
  /// What every GPU accepts.
  static constexpr std::size_t kMaxWords = 4096 / 8;

  template <class... Values>
  Fields& add(const Values&... values) {
    (append(values), ...);
    return *this;
  }
  [[nodiscard]] const void* data() const { return words_.data(); }

 private:
  void append(std::int64_t word) { words_.at(size_++) = word; }
  void append(const void* pointer) { append(std::bit_cast<std::int64_t>(pointer)); }
  void append(const Argument& argument) { add(argument.data, argument.bits); }
  void append(const Walk& walk);

  std::array<std::int64_t, kMaxWords> words_;
  std::size_t size_ = 0;
};

/// A call of one method of a device struct, as a kernel.
struct Entry {
  std::string name;
  std::string call = "run()";
  /// If not 0, it keeps to so few registers that this many blocks fit on a multiprocessor.
  int least_blocks = 0;
};

/// The source of kernels that take the struct `type` from `header`.
std::string kernel_source(std::string_view header, std::string_view type, const std::vector<Entry>& entries);

class GeneratedKernel : public Kernel {
 public:
  using Kernel::Kernel;

  [[nodiscard]] const std::string& source() const { return source_; }
  /// The compute capability that it needs, as in 80.
  [[nodiscard]] virtual int least_architecture() const { return 0; }
  /// Compiles the source if need be. Nothing before this needs a GPU.
  void load();

 protected:
  void define(std::string_view header, std::string_view type, std::vector<Entry> entries);
  void launch_entry(std::size_t entry, dim3 grid, dim3 block, const Fields& fields) const;
  /// Launches the first entry on at least `count` threads.
  void launch_threads(std::int64_t count, const Fields& fields) const;

 private:
  std::string source_;
  std::vector<Entry> entries_;
  std::vector<cudaKernel_t> kernels_;
};

using GeneratedKernelPtr = std::shared_ptr<GeneratedKernel>;

/// `first`, and then `second` on the same operands, under the name and with the workspace of the first.
KernelPtr followed_by(const KernelPtr& first, const GeneratedKernelPtr& second);

/// Null unless the op is one that kernels are generated for.
GeneratedKernelPtr generate_kernel(const Instruction& instruction);

GeneratedKernelPtr map_kernel(const Instruction& instruction);
GeneratedKernelPtr for_each_kernel(const Instruction& instruction);
GeneratedKernelPtr reduce_kernel(const Instruction& instruction);
GeneratedKernelPtr fused_kernel(const Instruction& instruction);
GeneratedKernelPtr sequence_kernel(const Instruction& instruction);
// Each of these serves a group of ops, and returns null for any other.
GeneratedKernelPtr indexing_kernel(const Instruction& instruction);
GeneratedKernelPtr nonzero_kernel(const Instruction& instruction);
GeneratedKernelPtr cat_kernel(const Instruction& instruction);
GeneratedKernelPtr pool_kernel(const Instruction& instruction);
GeneratedKernelPtr patch_kernel(const Instruction& instruction);
GeneratedKernelPtr scan_kernel(const Instruction& instruction);
GeneratedKernelPtr sort_kernel(const Instruction& instruction);
GeneratedKernelPtr sampling_kernel(const Instruction& instruction);
GeneratedKernelPtr ctc_kernel(const Instruction& instruction);
GeneratedKernelPtr dropout_kernel(const Instruction& instruction);
GeneratedKernelPtr norm_kernel(const Instruction& instruction);
GeneratedKernelPtr softmax_kernel(const Instruction& instruction);
GeneratedKernelPtr attention_kernel(const Instruction& instruction);
GeneratedKernelPtr class_loss_kernel(const Instruction& instruction);

/// The name of the element type in kernels/element.h.
std::string_view element_type(DType dtype);
/// "u32" if that can number the elements of every operand, otherwise "u64".
std::string_view index_type(const Instruction& instruction);

/// The least power of two that is not below `value`.
inline std::int64_t power_of_two_from(std::int64_t value) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(value)));
}

/// How many of `count` single elements each thread should take. Several keep more bytes in flight.
inline std::int64_t spread_items(std::int64_t count) { return count >= (1 << 16) ? 4 : 1; }
/// The threads that take `count` positions, `items` each, as `first_spread` deals them out.
inline std::int64_t spread_threads(std::int64_t count, std::int64_t items) {
  return ceil_div(count, items * kBlockThreads) * kBlockThreads;
}

/// The most elements of `dtype` that are worth moving as one pack.
std::int64_t widest_pack(DType dtype);
/// Whether packs of `width` are aligned when they start at the operand's address plus any multiples of `strides`.
bool packs_align(const Access& operand, std::span<const std::int64_t> strides, std::int64_t width);
/// The strides of `operand` in all but the innermost loop.
inline std::span<const std::int64_t> outer_strides(const Walk& walk, std::size_t operand) {
  return std::span(walk.strides[operand]).subspan(1);
}

}  // namespace reel::cuda
