#pragma once

#include <reel/core/tensor.h>

namespace reel {

enum class Reduction : std::uint8_t { none, sum, mean };

struct CrossEntropyOptions {
  Reduction reduction = Reduction::mean;
  double label_smoothing = 0;
};

/// The loss of `logits` [N, C, ...] (or [C]) against the classes in the integer tensor `labels` [N, ...] (or []).
/// A label outside [0, C) is an error, raised as for an index of `gather`.
Tensor cross_entropy(const Tensor& logits, const Tensor& labels, const CrossEntropyOptions& options = {});

}  // namespace reel
