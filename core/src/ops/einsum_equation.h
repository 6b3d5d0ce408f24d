#pragma once

#include <reel/core/tensor.h>

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace reel::ops {

/// A checked equation, with one label for each dimension. Those of an ellipsis are digits, counted from its end.
struct Equation {
  std::vector<std::string> inputs;
  std::string output;
  std::map<char, std::int64_t> sizes;

  Equation(std::string_view text, std::span<const Tensor> operands);
};

}  // namespace reel::ops
