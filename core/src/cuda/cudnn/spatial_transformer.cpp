#include "cuda/cudnn/library.h"

namespace reel::cuda::cudnn {

KernelPtr spatial_transformer(const Instruction& /*instruction*/) { return nullptr; }

}  // namespace reel::cuda::cudnn
