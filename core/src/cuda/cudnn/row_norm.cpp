#include "cuda/cudnn/library.h"

namespace reel::cuda::cudnn {

KernelPtr row_norm(const Instruction& /*instruction*/, Effort /*effort*/) { return nullptr; }

}  // namespace reel::cuda::cudnn
