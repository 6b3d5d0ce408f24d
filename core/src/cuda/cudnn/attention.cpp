#include "ops/attention.h"

#include <reel/internal/layout.h>

#include "cuda/cudnn/graph_api.h"
#include "cuda/cudnn/library.h"
#include "cuda/generated/attention_mask.h"

namespace reel::cuda::cudnn {

KernelPtr attention(const Instruction& instruction, Effort effort) {
  const auto* backward = instruction.op.as<ops::AttentionBackward>();
  const auto* op = backward != nullptr ? &backward->forward : instruction.op.as<ops::Attention>();
  if (op == nullptr || !is_half(instruction.operands[0].dtype)) return nullptr;
  if (instruction.operands[1].shape[2] == 1) return nullptr;  // cuDNN needs at least two keys.

  std::size_t next = 0;
  const auto port = [&] {
    const Access& operand = instruction.operands[next];
    // cuDNN checks the alignment even of the strides that it never takes.
    Shape aligned = operand.shape;
    if (is_half(operand.dtype)) aligned[3] = round_up(aligned[3], ops::kAttentionPack);
    Port result{next++, operand.shape, dense_strides(aligned)};
    for (std::size_t dim = 0; dim < aligned.size(); ++dim) {
      if (operand.shape[dim] > 1) result.strides[dim] = operand.strides[dim];
    }
    return result;
  };
  AttentionNode node{op->scale, op->is_causal, op->dropout_p, port(), port(), port()};
  if (op->has_bias) node.bias = port();
  if (op->dropout_p > 0) node.seed = port();
  node.output = port();
  node.log_sum_exp = port();
  if (backward != nullptr) node.gradients = {port(), port(), port(), port()};
  if (backward != nullptr && backward->wants_scores) {
    if (node.key.shape[2] % ops::kAttentionPack != 0) return nullptr;
    node.gradients->scores = port();
    // The bias and its gradient have one shape to cuDNN.
    node.bias->strides = broadcast_strides(instruction.operands[node.bias->operand], node.gradients->scores->shape);
    node.bias->shape = node.gradients->scores->shape;
  }
  // With dropout there is nothing else to run meanwhile.
  KernelPtr kernel = compiled_graph_kernel(instruction, node, op->dropout_p > 0 ? Effort::planned : effort);
  if (kernel == nullptr || backward != nullptr || !op->has_bias) return kernel;
  return followed_by(kernel, blind_query_kernel(instruction));
}

}  // namespace reel::cuda::cudnn
