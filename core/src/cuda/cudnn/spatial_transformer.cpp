#include <reel/core/settings.h>
#include <reel/internal/layout.h>

#include <algorithm>

#include "cuda/cudnn/library.h"
#include "cuda/generated/sampling.h"
#include "ops/affine_grid.h"
#include "ops/grid_sample.h"

// cuDNN has one spatial transformer: two dimensions, bilinear, zeros outside, and aligned corners. It has no bf16, and
// its gradients in f16 would be summed in f16.
namespace reel::cuda::cudnn {
namespace {

constexpr std::int64_t kMaxImages = 65535;
constexpr std::int64_t kMaxChannels = 1024;

using Transformer = Owned<cudnnSpatialTransformerDescriptor_t, cudnnDestroySpatialTransformerDescriptor>;

bool takes(DType dtype, bool backward) { return !is_half(dtype) || (dtype == DType::f16 && !backward); }

/// `samples` is [N, C, H, W].
Transformer describe_transformer(DType dtype, const Shape& samples) {
  auto transformer = create<cudnnDestroySpatialTransformerDescriptor>(cudnnCreateSpatialTransformerDescriptor);
  const std::vector<int> sizes(samples.begin(), samples.end());
  check(cudnnSetSpatialTransformerNdDescriptor(transformer.get(), CUDNN_SAMPLER_BILINEAR, data_type(dtype), 4,
                                               sizes.data()),
        "cudnnSetSpatialTransformerNdDescriptor");
  return transformer;
}

KernelPtr grid_generator(const Instruction& instruction, const ops::AffineGrid& op) {
  const Access& input = instruction.operands[0];
  const Shape samples{input.shape[0], 1, op.lattice.sizes[1], op.lattice.sizes[0]};
  const bool backward = op.transposed != 0;
  // It divides by one less than each side, and does not say in what order it sums.
  if (op.axes != 2 || op.lattice.align_corners == 0 || !takes(input.dtype, backward) || samples[0] > kMaxImages ||
      std::min(samples[2], samples[3]) < 2 || (backward && is_deterministic())) {
    return nullptr;
  }
  const auto generate = backward ? cudnnSpatialTfGridGeneratorBackward : cudnnSpatialTfGridGeneratorForward;
  return make_kernel(name_of(instruction), 0,
                     [generate, transformer = describe_transformer(input.dtype, samples),
                      description = to_string(instruction)](Arguments arguments, std::byte* /*workspace*/) {
                       check(generate(handle(), transformer.get(), arguments[0].data, arguments[1].data), description);
                     });
}

bool sampler_serves(const Instruction& instruction, const ops::SamplingWalk& loops) {
  const element::SamplingRule& rule = loops.layout.rule;
  if (loops.axes != 2 || !loops.image || rule.nearest != 0 || rule.padding != element::SamplingRule::kZeros ||
      rule.align_corners == 0 || rule.differentiated != 0) {
    return false;
  }
  const Access& image = instruction.operands[*loops.image];
  const Access& grid = instruction.operands[loops.grid];
  return takes(image.dtype, loops.grid_gradient.has_value()) && grid.dtype == image.dtype &&
         image.shape[0] <= kMaxImages && image.shape[1] <= kMaxChannels &&
         std::ranges::all_of(instruction.operands, is_dense) && has_strides(grid, dense_strides(grid.shape)) &&
         !(loops.grid_gradient && is_deterministic());
}

class Sampler final : public Kernel {
 public:
  Sampler(const Instruction& instruction, const ops::SamplingWalk& loops)
      : Kernel(name_of(instruction)),
        loops_(loops),
        description_(to_string(instruction)),
        blend_(instruction.operands[0].dtype == DType::f64),
        bound_(bounded_grid_kernel(instruction.operands[loops.grid])),
        grid_bytes_(round_up(span_bytes(instruction.operands[loops.grid]), kVectorBytes)) {
    const auto descriptor_of = [&](std::size_t operand) {
      const TensorSpec spec = dense_like(instruction.operands[operand]);
      return describe(spec.dtype, spec.shape, spec.strides);
    };
    const Access& samples = instruction.operands[loops.samples];
    transformer_ = describe_transformer(samples.dtype, samples.shape);
    image_ = descriptor_of(*loops.image);
    image_gradient_ = descriptor_of(loops.image_gradient.value_or(*loops.image));
    samples_ = descriptor_of(loops.samples);
    bound_->load();
    // The backward call always gives both gradients.
    const bool discards = loops.grid_gradient && !loops.image_gradient;
    set_workspace_bytes(grid_bytes_ + (discards ? span_bytes(instruction.operands[*loops.image]) : 0));
  }

 private:
  void run(Arguments arguments, std::byte* workspace) const override {
    // cuDNN promises nothing for coordinates that are infinite, or overflow an integer.
    void* grid = workspace;
    bound_->launch(std::array{arguments[loops_.grid], Argument{grid, 0}}, nullptr);
    const void* x = arguments[*loops_.image].data;
    void* samples = arguments[loops_.samples].data;
    if (!loops_.grid_gradient) {
      check(cudnnSpatialTfSamplerForward(handle(), transformer_.get(), blend_.one, image_.get(), x, grid, blend_.zero,
                                         samples_.get(), samples),
            description_);
      return;
    }
    void* dx = loops_.image_gradient ? arguments[*loops_.image_gradient].data : workspace + grid_bytes_;
    check(cudnnSpatialTfSamplerBackward(handle(), transformer_.get(), blend_.one, image_.get(), x, blend_.zero,
                                        image_gradient_.get(), dx, blend_.one, samples_.get(), samples, grid,
                                        blend_.zero, arguments[*loops_.grid_gradient].data),
          description_);
  }

  ops::SamplingWalk loops_;
  std::string description_;
  Blend blend_;
  GeneratedKernelPtr bound_;
  std::int64_t grid_bytes_;
  Transformer transformer_;
  TensorDescriptor image_, image_gradient_, samples_;
};

}  // namespace

KernelPtr spatial_transformer(const Instruction& instruction) {
  if (const auto* op = instruction.op.as<ops::AffineGrid>()) return grid_generator(instruction, *op);
  const std::optional<ops::SamplingWalk> loops = ops::SamplingWalk::of(instruction);
  return loops && sampler_serves(instruction, *loops) ? std::make_shared<Sampler>(instruction, *loops) : nullptr;
}

}  // namespace reel::cuda::cudnn
