#include "ops/affine_grid.h"

#include <fmt/core.h>

#include "cuda/generated/sampling.h"

namespace reel::cuda {
namespace {

class AffineGridKernel final : public GeneratedKernel {
 public:
  explicit AffineGridKernel(const Instruction& instruction)
      : GeneratedKernel(instruction.op.name()),
        op_(*instruction.op.as<ops::AffineGrid>()),
        images_(instruction.operands[0].shape[0]) {
    const DType dtype = instruction.operands[0].dtype;
    define("affine_grid.cuh",
           fmt::format("AffineGridKernel<{}, {}, {}, {}>", element_type(dtype), element_type(widened(dtype)),
                       index_type(instruction), op_.axes),
           {{name(), op_.transposed != 0 ? "transpose()" : "generate()"}});
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    Fields fields;
    add_words(fields.add(arguments[0].data, arguments[1].data, images_, op_.pixels()), op_.lattice);
    launch_threads(images_ * (op_.transposed != 0 ? kBlockThreads : op_.pixels()), fields);
  }

  ops::AffineGrid op_;
  std::int64_t images_;
};

}  // namespace

GeneratedKernelPtr affine_grid_kernel(const Instruction& instruction) {
  return std::make_shared<AffineGridKernel>(instruction);
}

}  // namespace reel::cuda
