#include "cuda/generated/moments.h"

#include <fmt/core.h>

namespace reel::cuda {
namespace {

class MomentsKernel final : public GeneratedKernel {
 public:
  explicit MomentsKernel(const Access& y)
      : GeneratedKernel("moments"), channels_(y.shape[1]), rows_(numel(y.shape) / channels_) {
    define("moments.cuh", fmt::format("MomentsKernel<{}, {}>", element_type(y.dtype), kMomentColumns), {{name()}});
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    Fields fields;
    fields.add(arguments[2].data, arguments[3].data, arguments[4].data, rows_, channels_);
    launch_threads(channels_ / kMomentColumns * kBlockThreads, fields);
  }

  std::int64_t channels_;
  std::int64_t rows_;
};

}  // namespace

GeneratedKernelPtr moments_from_sums_kernel(const Instruction& instruction) {
  return std::make_shared<MomentsKernel>(instruction.outputs()[0]);
}

}  // namespace reel::cuda
