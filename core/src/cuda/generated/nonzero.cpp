#include "ops/nonzero.h"

#include <fmt/core.h>

#include "cuda/generated/kernel.h"

namespace reel::cuda {
namespace {

/// Has an operand for each dimension, whose offset is the coordinate along it.
Walk over_coordinates(const Shape& shape) {
  std::vector<Strides> strides(shape.size(), Strides::filled(shape.size(), 0));
  for (std::size_t dim = 0; dim < shape.size(); ++dim) strides[dim][dim] = 1;
  return Walk::over(shape, strides, std::nullopt);
}

class NonzeroKernel final : public GeneratedKernel {
 public:
  NonzeroKernel(const Instruction& instruction, const Shape& shape, const char* method)
      : GeneratedKernel(instruction.op.name()), walk_(over_coordinates(shape)) {
    define("nonzero.cuh",
           fmt::format("NonzeroKernel<{}, {}, {}, {}>", index_type(instruction), walk_.rank, shape.size(),
                       instruction.operands[0].alignment() == kVectorBytes),
           {{name(), method}});
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    launch_threads(ceil_div(walk_.count, ops::kMaskTile) * kBlockThreads,
                   Fields().add(arguments[0].data, arguments[1].data, arguments.back().data, walk_));
  }

  Walk walk_;
};

}  // namespace

GeneratedKernelPtr nonzero_kernel(const Instruction& instruction) {
  if (instruction.op.as<ops::CountTrue>() != nullptr) {
    return std::make_shared<NonzeroKernel>(instruction, Shape{numel(instruction.operands[0].shape)}, "count()");
  }
  if (instruction.op.as<ops::LocateTrue>() == nullptr) return nullptr;
  return std::make_shared<NonzeroKernel>(instruction, instruction.operands[0].shape, "locate()");
}

}  // namespace reel::cuda
