#pragma once

#include <reel/nn/fields.h>
#include <reel/nn/state.h>

namespace reel::nn {

struct LinearOptions {
  bool bias = true;
};

/// Maps [..., in_features] to [..., out_features]. Weights and bias start uniform in +-1 / sqrt(in_features).
class Linear : detail::MoveOnly {
 public:
  Linear(std::int64_t in_features, std::int64_t out_features, const LinearOptions& options = {});

  Tensor operator()(const Tensor& x) const;
  void fields(Fields& field);

  Parameter weight;  ///< [out_features, in_features]
  Parameter bias;    ///< [out_features], or undefined.
};

}  // namespace reel::nn
