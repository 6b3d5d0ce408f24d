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
inline DType loss_type(DType input) { return Autocast::current() == DType::f32 ? input : widened(input); }

inline Tensor as_loss_of(const Tensor& loss, DType input) { return loss.to(loss_type(input)); }

}  // namespace reel::detail
