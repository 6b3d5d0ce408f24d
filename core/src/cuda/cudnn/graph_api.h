#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "runtime/kernel.h"

// Operations of cuDNN's graph API, as plain data. Only graph_api.cpp includes cudnn-frontend, which is slow to compile.
namespace reel::cuda::cudnn {

/// One of an instruction's operands, as cuDNN is to see it. cuDNN reads a layout off the strides, those of dimensions
/// of size 1 too.
struct Port {
  std::size_t operand = 0;
  Shape shape;
  Strides strides;
};

/// The relation y = x * w. The port that is the instruction's result is computed from the other two.
struct ConvolutionNode {
  Port x, w, y;
  Dims padding_before, padding_after, stride, dilation;
};

using Node = std::variant<ConvolutionNode>;

struct EngineRules {
  /// Engines that compile at run time take up to a second each to build.
  bool may_compile = true;
  std::optional<std::int64_t> max_workspace_bytes{};
};

/// Null if cuDNN has no engine for `node` that keeps its precision and follows `rules`.
KernelPtr graph_kernel(const Instruction& instruction, const Node& node, const EngineRules& rules, Effort effort);

}  // namespace reel::cuda::cudnn
