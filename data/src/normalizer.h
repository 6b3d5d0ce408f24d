#pragma once

#include <reel/data/dataset.h>

namespace reel::data {

/// Throws unless `normalization` can be applied to inputs of this shape.
void check_normalization(const Normalization& normalization, const Shape& inputs);

/// A `Normalization`, ready to be applied to batches with the dtype, rank and device of `inputs`.
class Normalizer {
 public:
  Normalizer(const Normalization& normalization, const Tensor& inputs);

  Tensor operator()(const Tensor& batch) const;

 private:
  Tensor offset_;
  Tensor scale_;
};

}  // namespace reel::data
