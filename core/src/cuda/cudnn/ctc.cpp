#include "cuda/cudnn/library.h"

namespace reel::cuda::cudnn {

KernelPtr ctc(const Instruction& /*instruction*/) { return nullptr; }

}  // namespace reel::cuda::cudnn
