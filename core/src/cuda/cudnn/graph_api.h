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
  /// What is added to a computed y, in this order, and whether a ReLU follows.
  std::vector<Port> addends{};
  bool has_relu = false;
  /// If there are any: the sums of the squares of a computed y, and of y, for each channel.
  std::vector<Port> sums{};
};

/// `layer` and `rms` take statistics over the dimensions in which the weight is wider than 1. `instance` takes them
/// over those from the third on.
enum class NormKind : std::uint8_t { layer, rms, instance };

/// `bias` and `mean` are absent for `rms`, and present otherwise.
struct NormNode {
  NormKind kind;
  double eps;
  Port x, weight;
  std::optional<Port> bias;
  Port y, inverse_deviation;
  std::optional<Port> mean;
};

/// For `layer`, or for `rms`, which has no `mean` and `dbias`.
struct NormBackwardNode {
  NormKind kind;
  Port dy, x, weight, inverse_deviation;
  std::optional<Port> mean;
  Port dx, dweight;
  std::optional<Port> dbias;
};

/// All ports are [batch, heads, length, width], but for the seed.
struct AttentionNode {
  struct Gradients {
    Port output, query, key, value;
    std::optional<Port> scores{};
  };

  double scale;
  bool is_causal;
  double dropout_p;
  Port query, key, value;
  std::optional<Port> bias{}, seed{};
  Port output{}, log_sum_exp{};
  /// Present for the backward pass.
  std::optional<Gradients> gradients{};
};

using Node = std::variant<ConvolutionNode, NormNode, NormBackwardNode, AttentionNode>;

struct EngineRules {
  /// Engines that compile at run time take up to a second each to build.
  bool may_compile = true;
  /// FFT and Winograd engines are less exact, and spread one NaN or infinity over a whole tile.
  bool may_transform = false;
  std::optional<std::int64_t> max_workspace_bytes{};
};

/// Null if cuDNN has no engine for `node` that keeps its precision and follows `rules`.
KernelPtr graph_kernel(const Instruction& instruction, const Node& node, const EngineRules& rules, Effort effort);

/// The same for nodes that only engines that compile can serve. The first that builds is taken, and kept on disk. Short
/// of `Effort::planned`, the result is also null while too much time has gone into compiling.
KernelPtr compiled_graph_kernel(const Instruction& instruction, const Node& node, Effort effort);

}  // namespace reel::cuda::cudnn
