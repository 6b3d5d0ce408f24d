#include <reel/nn/loss.h>

#include <cmath>
#include <map>

#include "support/gradients.h"

namespace reel::testing {
namespace {

std::map<std::string, Function> centring_norms() {
  return {
      {"layer_norm", [](const Tensors& t) { return layer_norm(t[0], {16, 16, 16}); }},
      {"group_norm", [](const Tensors& t) { return group_norm(t[0], 4); }},
      {"instance_norm", [](const Tensors& t) { return instance_norm(t[0]); }},
      {"batch_norm", [](const Tensors& t) { return batch_norm(t[0], {}, {}, {}, {}, {.training = true}); }},
  };
}

// A variance taken as the mean of the squares less the square of the mean would be wrong by several percent.
DEVICE_TEST("norms stay accurate when the mean is far above the deviation") {
  const Tensor x = randn({8, 16, 16, 16}) + 1000;
  for (const auto& entry : centring_norms()) {
    CAPTURE(entry.first);
    for (const Tensor& input : {x, x.channels_last()}) check_against_f64(entry.second, {input}, 5e-4);
  }
}

DEVICE_TEST("norms stay accurate when the first element is an outlier") {
  const Tensor x = randn({8, 16, 16, 16});
  x.select(3, 0).select(2, 0).fill_(3000);
  for (const auto& entry : centring_norms()) {
    CAPTURE(entry.first);
    for (const Tensor& input : {x, x.channels_last()}) check_against_f64(entry.second, {input}, 1e-4);
  }
}

DEVICE_TEST("a constant input is normalized to zero") {
  const Tensor x = full({8, 16, 16, 16}, 100.1);
  for (const auto& entry : centring_norms()) {
    CAPTURE(entry.first);
    // A mean that is off by two roundings, over the square root of eps.
    for (const Tensor& input : {x, x.channels_last()}) CHECK_CLOSE_TOL(entry.second({input}), zeros_like(x), 5e-3);
  }
}

DEVICE_TEST("norms of f16 do not overflow in their squares") {
  const Tensor x = (randn({4, 256}) * 1000).to(DType::f16);
  CHECK_CLOSE(rms_norm(x, {256}), rms_norm(x.to(DType::f32), {256}));
  CHECK_CLOSE(layer_norm(x, {256}), layer_norm(x.to(DType::f32), {256}));
}

DEVICE_TEST("the default eps of RMS norm is that of the type it computes in") {
  for (const DType dtype : {DType::f64, DType::f32, DType::bf16}) {
    const Tensor x = full({1, 8}, std::sqrt(epsilon(widened(dtype))), {.dtype = dtype});
    CHECK_CLOSE(rms_norm(x, {8}), full_like(x, std::sqrt(0.5)));
  }
}

DEVICE_TEST("cross-entropy shares its gradient between huge equal logits") {
  const Tensor logits = tensor({{1e20f, 1e20f, 0.f}});
  const Tensors outcome =
      result_and_gradients([](const Tensors& t) { return cross_entropy(t[0], tensor({0})); }, {logits});
  CHECK_CLOSE(outcome[0], tensor(std::log(2.f)));
  CHECK_CLOSE(outcome[1], tensor({{0.25f, -0.25f, 0.f}}));  // The loss has the weight -1/2.
}

CUDA_TEST("softmax writes the last row of a tensor with more than 2^31 elements") {
  const Tensor y = softmax(zeros({(1 << 21) + 1, 1024}, {.dtype = DType::bf16}), 1);
  CHECK_SAME(y[-1], full({1024}, 1. / 1024));
  CHECK_SAME(y[0], y[-1]);
}

DEVICE_TEST("norms repeat bit for bit when deterministic") {
  const Tensors inputs{randn({8, 16, 16, 16}).channels_last(), randn({16}), randn({16})};
  const auto all = [](const Tensors& t) {
    const Tensor y = group_norm(layer_norm(t[0], {16}, t[1], t[2]), 4, t[1], t[2]);
    return batch_norm(instance_norm(y, {}, {}, t[1], t[2]), {}, {}, t[1], t[2], {.training = true});
  };
  set_deterministic(true);
  const Tensors first = result_and_gradients(all, inputs);
  for (int call = 0; call < 10; ++call) {  // Enough to be tuned, if that were on.
    const Tensors again = result_and_gradients(all, inputs);
    for (std::size_t i = 0; i < first.size(); ++i) CHECK_SAME(again[i], first[i]);
  }
  set_deterministic(false);
}

}  // namespace
}  // namespace reel::testing
