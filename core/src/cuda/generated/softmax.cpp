#include "ops/softmax.h"

#include <fmt/core.h>

#include "cuda/generated/lines.h"

namespace reel::cuda {
namespace {

class SoftmaxKernel final : public GeneratedKernel {
 public:
  SoftmaxKernel(const Instruction& instruction, const ops::Lines& lines, bool log)
      : GeneratedKernel(instruction.op.name()),
        grid_(grid_to_hold(lines, instruction.operands[0].dtype, instruction.operands)) {
    const DType dtype = instruction.operands[0].dtype;
    define("softmax.cuh",
           fmt::format("SoftmaxKernel<{}, {}, {}, {}, {}, {}>", element_type(dtype), element_type(widened(dtype)),
                       grid_.width(), grid_.is_across(), grid_.held_packs(dtype == DType::f64 ? 32 : 64), log),
           {{name(), instruction.input_count == 1 ? "forward()" : "backward()"}});
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    Fields fields;
    fields.add(arguments[0].data, arguments[1].data, arguments.back().data);
    launch_entry(0, grid_.dimensions(), dim3(kBlockThreads), grid_.add_to(fields));
  }

  LineGrid grid_;
};

}  // namespace

GeneratedKernelPtr softmax_kernel(const Instruction& instruction) {
  const ops::Softmax* op = ops::softmax_of(instruction.op);
  if (op == nullptr) return nullptr;
  const ops::Lines lines = ops::Lines::along(instruction.operands[0], op->dim);
  if (lines.are_few_and_long() || !LineGrid::can_number(lines)) return nullptr;
  return std::make_shared<SoftmaxKernel>(instruction, lines, op->log);
}

}  // namespace reel::cuda
