#pragma once

#include <reel/core/autocast.h>
#include <reel/core/reduce.h>
#include <reel/nn/loss.h>

// What the losses share. They all compute in at least f32.
namespace reel::detail {

inline Tensor reduced(const Tensor& losses, Reduction reduction) {
  if (reduction == Reduction::none) return losses;
  return reduction == Reduction::sum ? sum(losses) : mean(losses);
}

/// A loss has the type of its input, but stays wide under `Autocast`.
inline Tensor as_loss_of(const Tensor& loss, DType input) {
  return Autocast::current() == DType::f32 ? loss.to(input) : loss;
}

}  // namespace reel::detail
