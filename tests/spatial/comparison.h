#pragma once

#include <reel/autograd.h>

#include <algorithm>

#include "support/dice.h"
#include "support/gradients.h"
#include "support/testing.h"

// What the property tests share.
namespace reel::testing {

/// Compares `function` on the default device with `reference` in f64 on the CPU, up to `share` of the largest value.
inline void check_against(const Function& function, const Function& reference, const std::vector<Tensor>& inputs,
                          double share) {
  const auto exact = [](const Tensor& x) { return x.to(Device::cpu, DType::f64).contiguous(); };
  std::vector<Tensor> exact_inputs(inputs.size());
  std::ranges::transform(inputs, exact_inputs.begin(), exact);
  const Tensor weights = randn_like(function(inputs));
  const std::vector<Tensor> actual = result_and_gradients(function, inputs, weights);
  const std::vector<Tensor> expected = result_and_gradients(reference, exact_inputs, exact(weights));
  for (std::size_t i = 0; i < actual.size(); ++i) {
    CAPTURE(i);
    const double scale = std::max(amax(abs(expected[i])).item<double>(), 1.0);
    CHECK_CLOSE_TOL(actual[i], expected[i], Tolerance{.absolute = share * scale});
  }
}

inline double share_for(DType dtype) { return (is_half(dtype) ? 2 : 256) * epsilon(dtype); }

class Draws : public Dice {
 public:
  Draws() : Dice(1) {}

  DType dtype() { return one_of({DType::f64, DType::f32, DType::f32, DType::bf16, DType::f16}); }

  /// [N, C] and `axes` more sizes, with channels that do and do not fill packs.
  Shape images(int axes) {
    Shape shape{between(1, 3), one_of({1, 3, 4, 8, 11, 32})};
    for (int axis = 0; axis < axes; ++axis) shape.push_back(between(1, axes == 3 ? 4 : 9));
    return shape;
  }

  /// Random values that are contiguous, channels-last, batch-last, or channels-last with gaps and an odd start.
  Tensor values(Shape shape, DType dtype) {
    const std::int64_t layout = between(0, 3);
    if (layout == 3) ++shape[1];
    const Tensor x = randn(shape, {.dtype = dtype});
    if (layout == 2) return x.transpose(0, -1).contiguous().transpose(0, -1);
    if (layout == 3) return x.channels_last().narrow(1, 1, shape[1] - 1);
    return layout == 1 ? x.channels_last() : x;
  }
};

}  // namespace reel::testing
