#include <fmt/core.h>

#include <algorithm>

#include "cuda/generated/kernel.h"
#include "ops/dropout.h"
#include "ops/generate.h"

namespace reel::cuda {
namespace {

/// Random values come in fours.
std::int64_t width_for(DType dtype) { return std::max<std::int64_t>(widest_pack(dtype), 4); }

class SequenceKernel final : public GeneratedKernel {
 public:
  explicit SequenceKernel(const ops::Generate& op)
      : GeneratedKernel(ops::Generate::name()), count_(numel(op.shape)), width_(width_for(op.dtype)) {
    define("generate.cuh",
           fmt::format("GenerateKernel<{}, {}, {}>", element_type(op.dtype), static_cast<int>(op.sequence), width_),
           {{name()}});
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    Fields fields;
    launch_threads(ceil_div(count_, width_), fields.add(arguments[0], arguments[1], arguments[2].data, count_));
  }

  std::int64_t count_;
  std::int64_t width_;
};

class DropoutKernel final : public GeneratedKernel {
 public:
  explicit DropoutKernel(const Access& x)
      : GeneratedKernel(ops::SeededDropout::name()), count_(numel(x.shape)), width_(width_for(x.dtype)) {
    define("generate.cuh",
           fmt::format("DropoutKernel<{}, {}, {}>", element_type(x.dtype), element_type(widened(x.dtype)), width_),
           {{name()}});
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    Fields fields;
    fields.add(arguments[0].data, arguments[1], arguments[2], arguments[3], arguments[4], arguments[5].data, count_);
    launch_threads(ceil_div(count_, width_), fields);
  }

  std::int64_t count_;
  std::int64_t width_;
};

}  // namespace

GeneratedKernelPtr sequence_kernel(const Instruction& instruction) {
  return std::make_shared<SequenceKernel>(*instruction.op.as<ops::Generate>());
}

GeneratedKernelPtr dropout_kernel(const Instruction& instruction) {
  if (instruction.op.as<ops::SeededDropout>() == nullptr) return nullptr;
  return std::make_shared<DropoutKernel>(instruction.operands[0]);
}

}  // namespace reel::cuda
