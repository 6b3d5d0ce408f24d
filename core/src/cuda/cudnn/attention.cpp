#include "cuda/cudnn/library.h"

namespace reel::cuda::cudnn {

KernelPtr attention(const Instruction& /*instruction*/, Effort /*effort*/) { return nullptr; }

}  // namespace reel::cuda::cudnn
