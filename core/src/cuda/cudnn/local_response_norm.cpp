#include "cuda/cudnn/library.h"

namespace reel::cuda::cudnn {

KernelPtr local_response_norm(const Instruction& /*instruction*/) { return nullptr; }

}  // namespace reel::cuda::cudnn
