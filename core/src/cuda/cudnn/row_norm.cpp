#include <reel/internal/layout.h>

#include <algorithm>

#include "cuda/cudnn/graph_api.h"
#include "cuda/cudnn/library.h"
#include "ops/norm.h"

namespace reel::cuda::cudnn {
namespace {

using Kind = ops::Norm::Kind;

/// The operands of a layer, RMS or instance norm, in the four dimensions that cuDNN wants.
class Ports {
 public:
  Ports(const ops::Norm& op, const Access& x) : op_(op), x_(x) {}

  [[nodiscard]] NormKind kind() const {
    return op_.kind == Kind::instance ? NormKind::instance : op_.is_centred() ? NormKind::layer : NormKind::rms;
  }
  [[nodiscard]] Port data(std::size_t operand) const { return port(operand, {x_.samples, x_.channels, x_.pixels, 1}); }
  [[nodiscard]] Port parameter(std::size_t operand) const { return port(operand, {1, x_.channels, 1, 1}); }
  [[nodiscard]] Port statistic(std::size_t operand) const { return port(operand, {x_.samples, op_.groups, 1, 1}); }
  [[nodiscard]] std::optional<Port> if_centred(const Port& port) const {
    return op_.is_centred() ? std::optional(port) : std::nullopt;
  }

 private:
  [[nodiscard]] Port port(std::size_t operand, const Shape& shape) const {
    return {operand, shape, dense_strides(shape, x_.planar ? DimOrder::row_major() : DimOrder::channels_last(4))};
  }

  ops::Norm op_;
  ops::NormExtents x_;
};

}  // namespace

KernelPtr row_norm(const Instruction& instruction, Effort effort) {
  const ops::Norm* op = ops::norm_of(instruction.op);
  if (op == nullptr || op->kind == Kind::group || op->spans_batch()) return nullptr;
  const auto fits = [](const Access& operand) { return operand.is_number || fits_descriptor(operand); };
  const Access& x = instruction.operands[0];
  if (x.dtype == DType::f64 || !std::ranges::all_of(instruction.operands, fits)) return nullptr;
  // cuDNN reads the dimensions to reduce off the shape of the weight, and its kernels are made for rows of whole packs.
  if (x.shape[1] == 1 || (op->kind != Kind::instance && x.shape[1] % 8 != 0)) return nullptr;
  const bool is_forward = instruction.op.as<ops::Norm>() != nullptr;
  // Its instance norm gives a wrong gradient of the weight for some shapes, such as [9, 24, 56] in f32.
  if (op->kind == Kind::instance && !is_forward) return nullptr;

  const Ports p(*op, x);
  const Node node = is_forward
                        ? Node(NormNode{p.kind(), op->eps, p.data(0), p.parameter(1), p.if_centred(p.parameter(2)),
                                        p.data(3), p.statistic(4), p.if_centred(p.statistic(5))})
                        : Node(NormBackwardNode{p.kind(), p.data(0), p.data(1), p.parameter(2), p.statistic(3),
                                                p.if_centred(p.statistic(4)), p.data(5), p.parameter(6),
                                                p.if_centred(p.parameter(7))});
  return compiled_graph_kernel(instruction, node, effort);
}

}  // namespace reel::cuda::cudnn
