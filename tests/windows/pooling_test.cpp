#include <reel/nn.h>

#include <cmath>

#include "support/gradients.h"

namespace reel::testing {
namespace {

MODE_TEST("max pooling passes a NaN on, and ceil mode starts no window outside the input") {
  const auto pool = mode(
      [](const Tensor& x, std::int64_t kernel) { return max_pool1d(x, kernel, {.stride = 2, .ceil_mode = true}); });
  for (int call = 0; call < kCallsToReplay; ++call) {
    CHECK_SAME(pool(tensor({{NAN, 1.F}}), 2), tensor({{NAN}}));
    CHECK_SAME(pool(tensor({{1.F, NAN}}), 2), tensor({{NAN}}));
    CHECK_SAME(pool(tensor({{3.F, 4.F}}), 1), tensor({{3.F}}));
  }
}

DEVICE_TEST("unpooling puts each maximum back, once, even where windows overlap") {
  const Tensor x = tensor({{1.F, 5.F, 2.F, 0.F, 3.F}});
  const auto [values, indices] = max_pool1d_with_indices(x, 2, {.stride = 1});
  CHECK_SAME(indices, tensor({{1, 1, 2, 4}}));
  CHECK_SAME(max_unpool1d(values, indices, 2, {.stride = 1}), tensor({{0.F, 5.F, 2.F, 0.F, 3.F}}));
  CHECK_ERROR(max_unpool1d(values, indices + 1, 2, {.stride = 1}), "max_unpool");
}

DEVICE_TEST("probabilistic max pooling follows its definition") {
  const Tensor z = randn({2, 3, 4, 6}, {.dtype = DType::f64});
  const Tensor t = randn({2, 3, 2, 2}, {.dtype = DType::f64});
  const auto [hidden, pooled] = probabilistic_max_pool2d(z, {2, 3}, t);
  const Tensor total = 6 * avg_pool2d(exp(z), {2, 3});
  CHECK_CLOSE(hidden, exp(z) / repeat_interleave(repeat_interleave(exp(-t) + total, 2, 2), 3, 3));
  CHECK_CLOSE(pooled, total / (exp(-t) + total));
  CHECK_CLOSE(probabilistic_max_pool2d(z, {2, 3}).pooled, total / (1 + total));
  CHECK(gradcheck(
      [](const Tensor& a, const Tensor& b) {
        const auto both = probabilistic_max_pool2d(a, {2, 3}, b);
        return cat({both.hidden.flatten(), both.pooled.flatten()});
      },
      {z[0].narrow(0, 0, 1), t[0].narrow(0, 0, 1)}));
}

DEVICE_TEST("probabilistic max pooling stays finite for huge inputs") {
  const Tensor z = tensor({{1000.F, 1000.F, -1000.F, -1000.F, -INFINITY, -INFINITY, 500.F, -INFINITY}});
  const Tensor t = tensor({{0.F, 1000.F, 0.F, -2000.F}});
  const Tensors all =
      result_and_gradients([](const Tensors& x) { return probabilistic_max_pool1d(x[0], 2, x[1]).hidden; }, {z, t});
  CHECK_CLOSE(all[0], tensor({{0.5F, 0.5F, 1 / 3.F, 1 / 3.F, 0.F, 0.F, 0.F, 0.F}}));
  for (const Tensor& each : all) CHECK(reel::all(isfinite(each)).item<bool>());
}

MODE_TEST("stochastic pooling draws in proportion to the values, and the drawn element gets the gradient") {
  constexpr std::int64_t kWindows = 20'000;
  const Parameter x{tensor({{1.F, 0.F}, {2.F, 5.F}}).expand({kWindows, 1, 2, 2})};
  const auto step = mode([&] {
    Tape tape;
    const Tensor y = stochastic_pool2d(x, 2);
    return std::pair(y, tape.backward(sum(y))[x]);
  });
  Tensor previous = zeros({kWindows, 1, 1, 1});
  for (int call = 0; call < kCallsToReplay; ++call) {
    const auto [y, gradient] = step();
    CHECK_SAME(gradient, (x == y).to(DType::f32));
    CHECK_CLOSE_TOL(mean(gradient, {0, 1}), tensor({{0.125F, 0.F}, {0.25F, 0.625F}}), Tolerance{.absolute = 0.015});
    CHECK_FALSE(equal(std::exchange(previous, y), y));
  }
}

DEVICE_TEST("stochastic pooling evaluates to the weighted mean, and a window of zeros gives zero") {
  const Tensor x = tensor({{1.F, 3.F, 0.F, 0.F}});
  nn::StochasticPool1d layer{2};
  CHECK(layer(x)[0][1].item<float>() == 0);
  nn::eval(layer);
  const Tensors all = result_and_gradients([&](const Tensors& t) { return layer(t[0]); }, {x});
  CHECK_CLOSE(all[0], tensor({{2.5F, 0.F}}));
  CHECK(reel::all(isfinite(all[1])).item<bool>());
}

TEST_CASE("pooling names an invalid option or shape") {
  const Tensor x = ones({1, 2, 4, 4});
  CHECK_ERROR(max_pool2d(x, 0), "kernel_size");
  CHECK_ERROR(max_pool2d(x, {2, 2, 2}), "kernel_size");
  CHECK_ERROR(max_pool2d(x, 2, {.stride = 0}), "stride");
  CHECK_ERROR(avg_pool2d(x, 2, {.padding = 2}), "padding");
  CHECK_ERROR(avg_pool2d(x, 2, {.divisor_override = 0}), "divisor_override");
  CHECK_ERROR(max_pool1d(x, 2), "[1, 2, 4, 4]");
  CHECK_ERROR(max_pool3d(x, 3), "[1, 2, 4, 4]");
  CHECK_ERROR(adaptive_avg_pool2d(x, 0), "output_size");
  CHECK_ERROR(probabilistic_max_pool2d(x, 3), "do not tile");
  CHECK_ERROR(probabilistic_max_pool2d(x, 2, ones({3})), "top-down");
  CHECK_ERROR(nn::MaxPool3d(2, {.dilation = 0}), "dilation");
}

}  // namespace
}  // namespace reel::testing
