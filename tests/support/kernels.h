#pragma once

#include <functional>
#include <set>
#include <string>

namespace reel::testing {

/// The names of the kernels that `step` launches, such as "cudnn softmax". It runs twice, since preparing a kernel
/// launches candidates too.
std::set<std::string> kernels_launched_by(const std::function<void()>& step);

}  // namespace reel::testing
