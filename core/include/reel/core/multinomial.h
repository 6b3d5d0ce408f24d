#pragma once

#include <reel/core/random.h>

namespace reel {

struct MultinomialOptions {
  bool replacement = false;
  /// Null stands for the default generator.
  Generator* generator = nullptr;
};

/// Draws categories in proportion to `weights` [..., categories], which need not add up to 1: i64 [..., samples].
/// A weight that is negative or not finite, or a row with too few positive ones, is an error, raised as by `gather`.
Tensor multinomial(const Tensor& weights, std::int64_t samples, const MultinomialOptions& options = {});

}  // namespace reel
