#include <reel/autograd.h>

#include <cmath>

#include "support/testing.h"

using namespace reel;
using testing::kCallsToReplay;

namespace {

/// A backward pass through f16 whose true gradient is `slope`.
Gradients half_gradients(const Parameter& weight, double slope, LossScale& scale) {
  Tape tape;
  return tape.backward(sum(weight.to(DType::f16).to(DType::f32)) * slope, scale);
}

}  // namespace

DEVICE_TEST("an f16 backward pass needs a loss scale") {
  const Parameter weight{ones({2, 2})};
  const Autocast scope{DType::f16};
  Tape tape;
  CHECK_ERROR(tape.backward(sum(matmul(weight, weight))), "LossScale");
}

MODE_TEST("a loss scale saves small gradients and returns them unscaled") {
  const Parameter weight{ones({2})};
  LossScale scale;
  const auto step = mode(half_gradients);
  for (int call = 0; call < kCallsToReplay; ++call) {
    const Gradients gradients = step(weight, 0x1p-30, scale);
    CHECK_SAME(gradients[weight], full({2}, 0x1p-30));
    CHECK(gradients.finite().dtype() == DType::boolean);
    CHECK(gradients.finite().device() == default_device());
    CHECK(gradients.finite().item<bool>());
  }
}

MODE_TEST("the scale backs off on overflow, and grows after a run of finite steps") {
  const Parameter weight{ones({2})};
  LossScale scale{{.init_scale = 1024, .growth_factor = 4, .growth_interval = 3}};
  const auto step = mode(half_gradients);
  const std::vector<std::pair<double, double>> slopes_and_scales{
      {1, 1024}, {1, 1024}, {100, 512}, {1, 512}, {1, 512}, {1, 2048}, {1, 2048}, {NAN, 1024}, {-100, 512}};
  for (const auto& [slope, expected] : slopes_and_scales) {
    CHECK(step(weight, slope, scale).finite().item<bool>() == (slope == 1));
    CHECK(scale.value() == expected);
  }
}

MODE_TEST("endless overflow leaves the scale at its floor and is reported") {
  const Parameter weight{ones({2})};
  LossScale scale;
  const auto step = mode(half_gradients);
  const auto diverge = [&] {
    for (int call = 0; call < 200; ++call) step(weight, NAN, scale);
  };
  CHECK_ERROR(diverge(), "LossScale");
  testing::discard_device_errors();  // Steps that were already queued may have reported it again.
  CHECK(scale.value() == 1);
  CHECK(step(weight, 1, scale).finite().item<bool>());
}

DEVICE_TEST("an overflow in one accumulated pass marks the sum") {
  const Parameter weight{ones({2})};
  LossScale scale{{.init_scale = 4}};
  Gradients total;
  total += half_gradients(weight, 1, scale);
  CHECK(total.finite().item<bool>());
  total += half_gradients(weight, INFINITY, scale);
  total += half_gradients(weight, 1, scale);
  CHECK_FALSE(total.finite().item<bool>());
}

DEVICE_TEST("on_gradient sees unscaled gradients") {
  const Parameter weight{ones({1})};
  LossScale scale;
  float seen = 0;
  Tape tape;
  tape.backward(weight * 3, scale,
                {.on_gradient = [&](const Tensor&, const Tensor& gradient) { seen = gradient.item<float>(); }});
  CHECK(seen == 3);
}

TEST_CASE("a loss scale refuses options that cannot work") {
  CHECK_ERROR(LossScale({.init_scale = 0}), "init_scale");
  CHECK_ERROR(LossScale({.init_scale = NAN}), "init_scale");
  CHECK_ERROR(LossScale({.growth_factor = 0.5}), "growth_factor");
  CHECK_ERROR(LossScale({.backoff_factor = 2}), "backoff_factor");
  CHECK_ERROR(LossScale({.growth_interval = 0}), "growth_interval");
  CHECK_ERROR(LossScale({.min_scale = 0}), "min_scale");
}
