#pragma once

#include <vector>

#include "ops/table/op_case.h"
#include "ops/table/variant.h"

namespace reel::testing {

struct Outcome {
  Tensor result;
  /// One for each input; undefined where the input or the result is not differentiable.
  std::vector<Tensor> gradients;
};

/// What a result is weighted by to make a loss: (7i mod 11 - 4.5) / 4 for element i, which is exact in every dtype.
Tensor loss_weights(const Tensor& result);

/// The result of `op` on `inputs`, arranged as `variant`, and the gradients of its weighted sum. The expanded layout
/// takes the plain sum, whose gradient is expanded too. `weights` saves a call of `loss_weights`, and so an upload.
Outcome evaluate(const OpCase& op, const std::vector<Tensor>& inputs, const Variant& variant = {},
                 const Tensor& weights = {});

/// The gradients of the weighted sum of the squared result, end to end in one vector. The square makes them depend on
/// the inputs even where `op` is linear, so that differentiating them goes through the gradient of its gradient.
Tensor joined_gradients(const OpCase& op, const std::vector<Tensor>& inputs);

/// Whether `evaluate` has gradients to find.
bool has_gradients(const OpCase& op);

}  // namespace reel::testing
