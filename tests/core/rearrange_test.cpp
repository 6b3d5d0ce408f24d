#include <cmath>

#include "support/testing.h"

namespace reel::testing {
namespace {

DEVICE_TEST("rearranging always copies, even where nothing moves") {
  const Tensor x = ones({1, 1});
  for (const Tensor& copy : {flip(x, 0), roll(x, 0, 0), repeat(x, {1, 1}), repeat(x, {3, 1}), flip(x[0][0], {})})
    copy.zero_();
  CHECK(x.item<float>() == 1);
}

DEVICE_TEST("operands that lie across each other meet rightly, at the edges of tiles too") {
  for (const Shape& shape : {Shape{2, 64, 3, 288}, Shape{1, 33, 1, 257}, Shape{3, 131, 2, 301}}) {
    const std::int64_t count = shape[0] * shape[1] * shape[2] * shape[3];
    const Tensor x = arange(count).reshape(shape).transpose(1, 3).contiguous().transpose(1, 3);
    const Tensor row = arange(shape[3]);
    const Tensor sum = zeros(shape, {.dtype = DType::i64});
    sum.copy_(x);
    CHECK_SAME(sum.flatten(), arange(count));
    sum.add_(x - row);
    CHECK_SAME(sum + row, 2 * arange(count).reshape(shape));
  }
}

DEVICE_TEST("cat joins views, and more parts than one launch takes") {
  const Tensor x = arange(6 * 96).reshape({6, 96}).to(DType::f16);
  CHECK_SAME(cat(split(x, 8, 1), 1), x);
  CHECK_SAME(cat(split(x, 5, 1), 1), x);
  CHECK_SAME(stack(unbind(x, 1)), x.t());
  CHECK_SAME(stack(unbind(x, 0), 1), x.t());
  CHECK_SAME(cat({x[0].expand({2, 96}), x.narrow(0, 1, 0), x[0].unsqueeze(0)}), x[0].expand({3, 96}));
}

DEVICE_TEST("flipping is right where threads share out a tensor in the middle of a row") {
  const Tensor x = arange(3 * 7 * 61 * 71).reshape({3, 7, 61, 71});
  for (const Tensor& stored : {x, x.channels_last()}) {
    CHECK_SAME(flip(stored, {2, 3}), index_select(index_select(x, 2, 60 - arange(61)), 3, 70 - arange(71)));
  }
}

DEVICE_TEST("masking replaces NaN and infinity too") {
  const Tensor x = tensor({{1.f, NAN}, {INFINITY, 2.f}});
  CHECK(tril(triu(x)).to_vector<float>() == std::vector{1.f, 0.f, 0.f, 2.f});
  CHECK(masked_fill(x, logical_not(isfinite(x)), 7).to_vector<float>() == std::vector{1.f, 7.f, 7.f, 2.f});
}

DEVICE_TEST("rearranging ops name what does not fit") {
  const Tensor x = ones({2, 3});
  CHECK_ERROR(flip(x, {1, -1}), "flip: dimension 1 appears twice");
  CHECK_ERROR(roll(x, 1, 2), "roll: dimension 2 is out of range");
  CHECK_ERROR(repeat(x, {2}), "repeat: the counts [2] are fewer");
  CHECK_ERROR(repeat(x, {2, -1}), "repeat: ");
  CHECK_ERROR(tril(x[0]), "tril: input [3] needs at least two dimensions");
  CHECK_ERROR(masked_fill(x[0], x > 0, 0), "must be bool and broadcast to [3]");
  CHECK_ERROR(masked_fill(x.to(DType::f16), x > 0, -1e9), "out of the range of f16");
  CHECK_ERROR(one_hot(tensor({3}), 3), "one_hot: label 3 is out of range for 3 classes");
  CHECK_ERROR(max(x, 2), "max: dimension 2 is out of range");
}

}  // namespace
}  // namespace reel::testing
