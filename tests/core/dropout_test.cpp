#include <reel/autograd.h>

#include <cmath>

#include "support/testing.h"

using namespace reel;
using testing::kCallsToReplay;

namespace {

double share_of_zeros(const Tensor& x) { return mean((x == 0).to(DType::f64)).item<double>(); }

/// A dropped-out tensor, and the gradient of its sum.
std::pair<Tensor, Tensor> forward_and_backward(const Tensor& x, double p) {
  LossScale scale{{.init_scale = 1}};
  Tape tape;
  tape.watch(x);
  const Tensor y = dropout(x, p);
  return {y, tape.backward(sum(y, {}, {.dtype = DType::f32}), scale)[x]};
}

}  // namespace

DEVICE_TEST("dropout zeroes a share p and rescales the rest, in every floating dtype") {
  for (const DType dtype : {DType::f64, DType::f32, DType::bf16, DType::f16}) {
    CAPTURE(dtype);
    const auto [y, gradient] = forward_and_backward(ones({100003}, {dtype}), 0.75);
    CHECK(y.dtype() == dtype);
    CHECK(std::abs(share_of_zeros(y) - 0.75) < 0.01);
    CHECK_CLOSE(y, (y != 0) * 4);
    CHECK_CLOSE(gradient, y);
  }
}

DEVICE_TEST("dropout keeps values in their places in any layout") {
  const Tensor base = rand({4, 6, 10, 10}) + 1;
  for (const Tensor& x : {base.channels_last(), base.transpose(0, 3), base.slice(3, 1, 10, 2),
                          base.flatten().slice(0, 1, 2000), base[0][0][0].expand({200, 10})}) {
    CAPTURE(x.strides());
    const auto [y, gradient] = forward_and_backward(x, 0.5);
    CHECK(std::abs(share_of_zeros(y) - 0.5) < 0.07);
    CHECK_CLOSE(y, (y != 0) * x * 2);
    CHECK_CLOSE(gradient, (y != 0) * 2);
  }
}

DEVICE_TEST("dropout at its limits") {
  const Tensor x = ones({100});
  CHECK(dropout(x, 0.5, false).id() == x.id());
  CHECK_SAME(dropout(x, 0), x);
  const auto [y, gradient] = forward_and_backward(x, 1);
  CHECK_SAME(y, zeros({100}));
  CHECK_SAME(gradient, zeros({100}));
  CHECK(dropout(ones({0, 3})).shape() == Shape{0, 3});
  CHECK(dropout(ones({})).dim() == 0);
  CHECK_ERROR(dropout(x, 1.5), "1.5");
  CHECK_ERROR(dropout(x, -0.1), "dropout");
  CHECK_ERROR(dropout(x, NAN), "dropout");
  CHECK_ERROR(dropout(tensor({1, 2})), "dropout");
}

MODE_TEST("each call draws a new mask, and each backward uses its own") {
  const auto step = mode(forward_and_backward);
  const Tensor x = ones({1024});
  std::vector<std::pair<Tensor, Tensor>> calls(kCallsToReplay + 2);
  for (auto& call : calls) call = step(x, 0.5);
  for (std::size_t i = 0; i < calls.size(); ++i) {
    CHECK_SAME(calls[i].second, calls[i].first);
    for (std::size_t j = 0; j < i; ++j) CHECK(std::abs(share_of_zeros(calls[i].first - calls[j].first) - 0.5) < 0.1);
  }
}

MODE_TEST("two dropouts of one tensor have masks of their own") {
  const auto step = mode([](const Tensor& x) {
    Tape tape;
    tape.watch(x);
    const Tensor difference = dropout(x) - dropout(x);
    return std::pair{difference, tape.backward(sum(difference))[x]};
  });
  for (int call = 0; call < kCallsToReplay; ++call) {
    const auto [difference, gradient] = step(ones({1024}));
    CHECK(std::abs(share_of_zeros(difference) - 0.5) < 0.1);
    CHECK_SAME(gradient, difference);
  }
}

MODE_TEST("reseeding repeats the dropout masks") {
  const auto step = mode([](const Tensor& x) { return dropout(x); });
  const Tensor x = ones({1024});
  for (int call = 0; call < kCallsToReplay; ++call) step(x);
  const auto masks_from = [&](std::uint64_t seed) {
    manual_seed(seed);
    return stack({step(x), step(x)});
  };
  const Tensor masks = masks_from(7);
  CHECK_SAME(masks_from(7), masks);
  CHECK_FALSE(equal(masks_from(8), masks));
}

MODE_TEST("a changed dropout rate takes effect") {
  const auto step = mode([](const Tensor& x, double p) { return dropout(x, p); });
  const Tensor x = ones({20000});
  for (const double p : {0.2, 0.2, 0.2, 0.2, 0.8, 0.2, 0.8}) CHECK(std::abs(share_of_zeros(step(x, p)) - p) < 0.02);
}

DEVICE_TEST("a second derivative goes through the same mask") {
  const Tensor x = ones({1024});
  Tape outer;
  outer.watch(x);
  Tape inner;
  inner.watch(x);
  const Tensor y = dropout(x);
  const Tensor slope = inner.backward(sum(y * y))[x];
  CHECK_CLOSE(outer.backward(sum(slope))[x], 2 * y * y);
}

CUDA_TEST("both devices drop the same elements in bf16") {
  const auto drop = [](Device device) {
    manual_seed(3);
    return dropout(ones({1003}, {DType::bf16, device}), 0.3);
  };
  CHECK_SAME(drop(Device::cuda), drop(Device::cpu));
}

MODE_TEST("channel dropout drops whole channels, and its gradient the same ones") {
  const auto step = mode([](auto drop, const Tensor& x) {
    Tape tape;
    tape.watch(x);
    const Tensor y = drop(x, 0.75, true);
    return std::pair{y, tape.backward(sum(y))[x]};
  });
  for (const auto& [drop, shape, leading] : {std::tuple{&dropout1d, Shape{40, 50, 3}, 2},
                                             {&dropout1d, Shape{2000, 3}, 1},
                                             {&dropout2d, Shape{40, 50, 2, 3}, 2},
                                             {&dropout2d, Shape{2000, 2, 3}, 1},
                                             {&dropout3d, Shape{40, 50, 2, 1, 2}, 2}}) {
    for (const DType dtype : {DType::f64, DType::bf16, DType::bf16, DType::bf16}) {
      const auto [y, gradient] = step(drop, ones(shape, {dtype}).channels_last());
      const Tensor channels = y.flatten(leading);
      CHECK(y.dtype() == dtype);
      CHECK_SAME(amin(channels, -1), amax(channels, -1));
      CHECK(std::abs(share_of_zeros(y) - 0.75) < 0.05);
      CHECK_SAME(y, (y != 0) * 4);
      CHECK_SAME(gradient, y);
    }
  }
}

DEVICE_TEST("channel dropout at its limits") {
  const Tensor x = ones({2, 3, 4, 5});
  CHECK(dropout2d(x, 0.5, false).id() == x.id());
  CHECK_SAME(dropout2d(x, 1), zeros_like(x));
  CHECK(dropout2d(ones({0, 3, 4, 5})).shape() == Shape{0, 3, 4, 5});
  CHECK_ERROR(dropout1d(x), "dropout1d: input [2, 3, 4, 5] must have 3 dimensions, or 2 without the batch");
  CHECK_ERROR(dropout3d(x, 2), "dropout3d: p is 2");
}
