#include <reel/autograd.h>

#include <cmath>
#include <random>

#include "support/kernels.h"
#include "support/testing.h"

namespace reel::testing {
namespace {

using Tensors = std::vector<Tensor>;
using Attend = std::function<Tensor(const Tensors&)>;

/// The output, and then the gradients of its product with `weights`.
Tensors outcome(const Attend& attend, const Tensors& inputs, const Tensor& weights) {
  LossScale scale{{.init_scale = 1}};
  Tape tape;
  for (const Tensor& input : inputs) tape.watch(input);
  Tensors results{attend(inputs)};
  const Gradients gradients = tape.backward(sum(results[0] * weights.to(results[0].device())), scale);
  for (const Tensor& input : inputs) results.push_back(gradients[input]);
  return results;
}

Tensors exact(Tensors tensors) {
  for (Tensor& tensor : tensors) tensor = tensor.to(Device::cpu, DType::f64);
  return tensors;
}

/// Within a few roundings of each tensor's largest value, or of 1.
void check_near(const Tensors& actual, const Tensors& expected) {
  for (std::size_t i = 0; i < actual.size(); ++i) {
    INFO("result ", i);
    const double roundings = is_half(actual[i].dtype()) ? 3 : 256;
    const double scale = std::max(amax(abs(expected[i])).item<double>(), 1.0);
    CHECK_CLOSE_TOL(actual[i], expected[i], Tolerance{.absolute = roundings * epsilon(actual[i].dtype()) * scale});
  }
}

Tensor by_definition(const Tensors& x, const Tensor& bias) {
  const Tensor scores = matmul(x[0], x[1].transpose(-2, -1)) / std::sqrt(x[0].size(-1));
  return matmul(softmax(scores + bias.to(scores.device(), scores.dtype()), -1), x[2]);
}

Attend with(const AttentionOptions& options) {
  return [=](const Tensors& x) { return scaled_dot_product_attention(x[0], x[1], x[2], options); };
}

Tensors random_inputs(const Shape& shape, DType dtype) {
  return {randn(shape, {.dtype = dtype}), randn(shape, {.dtype = dtype}), randn(shape, {.dtype = dtype})};
}

DEVICE_TEST("a query that sees no key gives zeros, and no gradient") {
  const VendorKernels vendor;
  for (const DType dtype : {DType::bf16, DType::f32}) {
    const Tensors inputs = random_inputs({2, 2, 160, 16}, dtype);
    const Tensor sees = (arange(160) % 3 != 0).unsqueeze(1);
    const Tensor mask = sees & (rand({160, 160}) > 0.3);
    const Tensor weights = randn({160, 16});
    const Attend masked_after = [&](const Tensors& x) {
      return by_definition(x, where(mask | ~sees, 0.0, -INFINITY)) * sees.to(x[0].device());
    };
    check_near(outcome(with({.attn_mask = mask}), inputs, weights), outcome(masked_after, exact(inputs), weights));
  }
}

DEVICE_TEST("attention follows its definition for random sizes, layouts and masks") {
  const VendorKernels vendor;
  std::mt19937 random{7};
  const auto pick = [&](std::initializer_list<std::int64_t> sizes) { return sizes.begin()[random() % sizes.size()]; };
  for (int trial = 0; trial < 36; ++trial) {
    const DType dtype = std::array{DType::bf16, DType::f16, DType::f32}[trial % 3];
    const std::int64_t batch = pick({1, 2});
    const std::int64_t heads = pick({1, 2});
    const std::int64_t group = pick({1, 1, 3});
    const std::int64_t queries = trial == 0 ? 1 : pick({1, 17, 64, 128, 300});
    const std::int64_t keys = trial == 0 ? 1 : pick({1, 9, 128, 192, 261});
    const std::int64_t width = pick({5, 32, 64, 100, 136, 264});
    const bool is_causal = pick({0, 1}) == 1;
    const bool is_masked = pick({0, 1}) == 1;
    const bool has_heads_inside = pick({0, 1}) == 1;
    INFO("trial ", trial, ": ", Shape({batch, heads, group, queries, keys, width}), is_causal, is_masked);

    const auto draw = [&](std::int64_t count, std::int64_t length) {
      return has_heads_inside ? randn({batch, length, 2, count, width}, {.dtype = dtype}).select(2, 1).transpose(1, 2)
                              : randn({batch, count, length, width}, {.dtype = dtype});
    };
    const Tensors inputs{draw(heads * group, queries), draw(heads, keys), draw(heads, keys)};
    const Tensor weights = randn(inputs[0].shape());
    const Tensor mask = is_masked ? randn({batch, 1, 1, keys}, {.dtype = dtype}) : Tensor{};
    Tensor bias = triu(full({queries, keys}, is_causal ? -INFINITY : 0.F), 1);
    if (is_masked) bias = bias + mask;

    const auto reference = [&](const Tensors& x) {
      const auto repeated = [&](const Tensor& y) { return repeat(y.unsqueeze(2), {1, 1, group, 1, 1}).flatten(1, 2); };
      return by_definition({x[0], repeated(x[1]), repeated(x[2])}, bias);
    };
    check_near(outcome(with({.attn_mask = mask, .is_causal = is_causal, .enable_gqa = true}), inputs, weights),
               outcome(reference, exact(inputs), weights));
  }
}

MODE_TEST("attention's gradients stay finite where every score is far below zero") {
  const Shape shape{1, 2, 192, 64};
  const Tensors inputs{(randn(shape) / 16 + 3.5).to(DType::bf16), (randn(shape) / 16 - 3.5).to(DType::bf16),
                       randn(shape, {.dtype = DType::bf16})};
  const Tensor weights = randn(shape);
  const Tensors expected =
      outcome([](const Tensors& x) { return by_definition(x, tensor(0.0)); }, exact(inputs), weights);
  for (const Tensor& mask : {Tensor{}, full({192, 192}, true)}) {
    const auto step = mode([&] { return outcome(with({.attn_mask = mask}), inputs, weights); });
    for (int call = 1; call < kCallsToReplay; ++call) step();
    check_near(step(), expected);
  }
}

DEVICE_TEST("a mask that lowers a whole row by a huge amount changes nothing") {
  for (const DType dtype : {DType::f32, DType::bf16, DType::f16}) {
    const Tensors inputs = random_inputs({1, 2, 16, 8}, dtype);
    const Tensor weights = randn(inputs[0].shape());
    check_near(outcome(with({.attn_mask = full({16, 16}, -1e30)}), inputs, weights),
               outcome(with({}), exact(inputs), weights));
  }
}

MODE_TEST("attention's dropout keeps the right share, and its backward pass uses the same mask") {
  for (const std::int64_t length : {128, 40}) {
    // With the identity for values, the output is the weights.
    const Tensor query = randn({2, 2, length, 32}, {.dtype = DType::bf16}) / 2;
    const Tensor key = randn(query.shape(), {.dtype = DType::bf16});
    const Tensor value = eye(length, {.dtype = DType::bf16}).expand({2, 2, length, length}).contiguous();
    const Tensor weights = randn(value.shape());
    const auto step = mode([&] { return outcome(with({.dropout_p = 0.25}), {query, key, value}, weights); });
    for (int call = 2; call < kCallsToReplay; ++call) step();
    const Tensors earlier = step();
    const Tensors actual = step();
    CHECK_FALSE(equal(earlier[0], actual[0]));

    const Tensor kept = (actual[0] != 0).to(Device::cpu, DType::f64);
    CHECK(mean(kept).item<double>() == doctest::Approx(0.75).epsilon(0.015));
    CHECK_FALSE(equal(kept[0][0], kept[1][1]));
    const auto reference = [&](const Tensors& x) { return matmul(attention_weights(x[0], x[1]) * kept / 0.75, x[2]); };
    check_near(actual, outcome(reference, exact({query, key, value}), weights));
  }
}

DEVICE_TEST("attention repeats bit for bit from a seed in deterministic mode") {
  const Tensors inputs = random_inputs({2, 4, 384, 64}, DType::bf16);
  const Tensor weights = randn(inputs[0].shape());
  set_deterministic(true);
  std::vector<Tensors> runs;
  for (int run = 0; run < 2; ++run) {
    manual_seed(3);
    runs.push_back(outcome(with({.dropout_p = 0.1, .is_causal = true}), inputs, weights));
  }
  set_deterministic(false);
  for (std::size_t i = 0; i < runs[0].size(); ++i) CHECK(equal(runs[0][i], runs[1][i]));
}

DEVICE_TEST("attention with dropout has second derivatives") {
  const Tensors inputs = random_inputs({1, 2, 16, 8}, DType::bf16);
  Tape outer;
  outer.watch(inputs[0]);
  const Tensor first = outcome(with({.dropout_p = 0.5}), inputs, ones({8}))[1];
  const Tensor second = outer.backward(sum(square(first)))[inputs[0]];
  CHECK(all(isfinite(second)).item<bool>());
  CHECK(any(second != 0).item<bool>());
}

CUDA_TEST("16-bit attention runs on cuDNN") {
  for (const DType dtype : {DType::bf16, DType::f16}) {
    for (const Shape& shape : {Shape{2, 4, 128, 64}, Shape{3, 2, 37, 20}}) {
      const Tensors inputs = random_inputs(shape, dtype);
      const Tensor mask = rand({shape[0], 1, 1, shape[2]}) > 0.2;
      for (const AttentionOptions& options :
           std::vector<AttentionOptions>{{},
                                         {.is_causal = true},
                                         {.attn_mask = mask},
                                         {.attn_mask = mask, .dropout_p = 0.1, .is_causal = true}}) {
        const auto kernels = kernels_launched_by([&] { outcome(with(options), inputs, ones({1})); });
        CHECK(kernels.contains("cudnn attention"));
        CHECK(kernels.contains("cudnn attention_backward"));
      }
    }
  }
}

DEVICE_TEST("attention names what is wrong with its arguments") {
  const Tensor x = ones({2, 4, 3, 8});
  const auto attend = [&](const Tensor& key, const Tensor& value, const AttentionOptions& options = {}) {
    return scaled_dot_product_attention(x, key, value, options);
  };
  const Tensor two_heads = ones({2, 2, 3, 8});
  CHECK_ERROR(attend(ones({8}), x), "must each be [..., length, width]");
  CHECK_ERROR(attend(x, {}), "value is an undefined tensor");
  CHECK_ERROR(attend(x.to(DType::f64), x), "key is f64");
  CHECK_ERROR(attend(ones({2, 4, 3, 7}), x), "has width 8, but key [2, 4, 3, 7] has 7");
  CHECK_ERROR(attend(x, ones({2, 4, 5, 8})), "has length 3, but value [2, 4, 5, 8] has 5");
  CHECK_ERROR(attend(two_heads, two_heads), "need enable_gqa");
  CHECK_ERROR(attend(ones({2, 3, 3, 8}), ones({2, 3, 3, 8}), {.enable_gqa = true}), "must divide");
  CHECK_ERROR(attend(x, x, {.attn_mask = ones({3, 4})}),
              "attn_mask [3, 4] does not broadcast to the scores [2, 4, 3, 3]");
  CHECK_ERROR(attend(x, x, {.attn_mask = ones({3, 3}, {.dtype = DType::i64})}), "must be bool or floating");
  CHECK_ERROR(attend(x, x, {.dropout_p = 1.5}), "dropout_p is 1.5");
  CHECK_ERROR(attend(x, x, {.scale = NAN}), "scale is nan");
}

}  // namespace
}  // namespace reel::testing
