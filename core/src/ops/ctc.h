#pragma once

#include <reel/internal/op.h>

#include "kernels/ctc.h"
#include "runtime/kernel.h"

// Labels and lengths are tensors, never attributes, so a plan serves every batch of one shape.
namespace reel::ops {

/// (targets, input lengths, target lengths) to packed samples, i32 [N, kCtcHeader + capacity]. Bad values are faults.
struct CtcPack {
  std::int64_t frames;
  std::int64_t classes;
  std::int64_t blank;

  static const char* name() { return "ctc_pack"; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
};

/// (log-probabilities in f32 or f64, packed samples) to the losses [N], and then their gradient if it is wanted.
struct Ctc {
  std::int32_t blank;
  bool with_gradient;
  std::array<std::uint8_t, 3> unused{};

  static const char* name() { return "ctc_loss"; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  static Saved saves(Positions /*needed*/) { return {.results = {1}}; }
  static void vjp(Backward& pass);
};

/// The losses of `Ctc` in ordinary ops, frame by frame, which have derivatives of every order.
Tensor ctc_by_frames(const Tensor& log_probs, const Tensor& samples, std::int64_t blank);

element::CtcPacking packing_of(const Instruction& pack, Arguments arguments);

template <class Real>
element::CtcProblem<Real> problem_of(const Instruction& ctc, Arguments arguments) {
  const Ctc& op = *ctc.op.as<Ctc>();
  const Access& x = ctc.operands[0];
  const Strides& steps = (op.with_gradient ? ctc.operands[3] : x).strides;
  return {
      .log_probs = {static_cast<const Real*>(arguments[0].data), {x.strides[0], x.strides[1], x.strides[2]}},
      .samples = static_cast<const element::i32*>(arguments[1].data),
      .losses = static_cast<Real*>(arguments[2].data),
      .gradient = {op.with_gradient ? static_cast<Real*>(arguments[3].data) : nullptr, {steps[0], steps[1], steps[2]}},
      .frames = x.shape[0],
      .batch = x.shape[1],
      .classes = x.shape[2],
      .blank = op.blank,
      .capacity = ctc.operands[1].shape[1] - element::kCtcHeader};
}

}  // namespace reel::ops
