#include <fmt/core.h>

#include "cuda/generated/kernel.h"
#include "ops/generate.h"

namespace reel::cuda {
namespace {

class SequenceKernel final : public GeneratedKernel {
 public:
  explicit SequenceKernel(const ops::Generate& op) : GeneratedKernel(ops::Generate::name()), count_(numel(op.shape)) {
    define("generate.cuh", fmt::format("GenerateKernel<{}, {}>", element_type(op.dtype), static_cast<int>(op.sequence)),
           {{name()}});
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    Fields fields;
    launch_threads(ceil_div(count_, 2), fields.add(arguments[0], arguments[1], arguments[2].data, count_));
  }

  std::int64_t count_;
};

}  // namespace

GeneratedKernelPtr sequence_kernel(const Instruction& instruction) {
  return std::make_shared<SequenceKernel>(*instruction.op.as<ops::Generate>());
}

}  // namespace reel::cuda
