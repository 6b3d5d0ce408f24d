#pragma once

#include <string>

#include "sizes.h"

namespace reel::bench {

/// One line of JSON: the case, its inputs, and the microseconds of an eager call, without and with its backward pass.
std::string measure(const testing::OpCase& op, Size size, DType dtype);

}  // namespace reel::bench
