#pragma once

#include <reel/core/settings.h>

#include <functional>
#include <set>
#include <string>

namespace reel::testing {

/// While it lives nothing is timed and nothing waits its turn to compile, so cuDNN runs whatever it can.
class VendorKernels {
 public:
  VendorKernels() { set_autotuning(false); }
  ~VendorKernels() { set_autotuning(was_autotuning_); }
  VendorKernels(const VendorKernels&) = delete;
  VendorKernels& operator=(const VendorKernels&) = delete;

 private:
  bool was_autotuning_ = is_autotuning();
};

/// The names of the kernels that `step` launches, such as "cudnn softmax". It runs under `VendorKernels`, and twice,
/// since preparing a kernel launches candidates too.
std::set<std::string> kernels_launched_by(const std::function<void()>& step);

}  // namespace reel::testing
