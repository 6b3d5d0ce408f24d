#include "cuda/cudnn/library.h"

namespace reel::cuda::cudnn {

KernelPtr recurrent(const Instruction& /*instruction*/) { return nullptr; }
VendorRecurrent* vendor_recurrent() { return nullptr; }

}  // namespace reel::cuda::cudnn
