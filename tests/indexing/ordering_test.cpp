#include <algorithm>
#include <numeric>

#include "support/dice.h"
#include "support/testing.h"

namespace reel::testing {
namespace {

/// Lengths on both sides of where the GPU's kernels change.
constexpr std::array kLengths{1, 2, 31, 33, 256, 257, 1000, 2048, 4097, 9000, 70'001};

Tensor stable_order(const Tensor& rows, bool descending) {
  const auto values = rows.to_vector<double>();
  const std::int64_t length = rows.size(1);
  std::vector<std::int64_t> order(values.size());
  for (std::int64_t start = 0; start < std::ssize(values); start += length) {
    const auto row = std::span(order).subspan(start, length);
    std::iota(row.begin(), row.end(), 0);
    std::ranges::sort(
        row, {}, [&](std::int64_t i) { return std::pair(descending ? -values[start + i] : values[start + i], i); });
  }
  return tensor(order).view(rows.shape());
}

DEVICE_TEST("sort and topk are stable at every length and type") {
  Dice dice(1);
  for (const std::int64_t length : kLengths) {
    CAPTURE(length);
    const DType dtype = dice.one_of({DType::f64, DType::f32, DType::bf16, DType::f16, DType::i64, DType::i32});
    const Tensor x = dice.relaid((30 * randn({dice.between(1, 5), length})).to(dtype));
    const bool descending = dice.coin();
    const Tensor order = stable_order(x, descending);
    const auto [values, indices] = sort(x, -1, {.descending = descending});
    CHECK_SAME(indices, order);
    CHECK_SAME(values, gather(x, 1, order));
    for (const std::int64_t k : {std::int64_t{1}, std::min<std::int64_t>(length, 40), dice.between(0, length)}) {
      CHECK_SAME(topk(x, k, -1, {.largest = descending}).indices, order.narrow(1, 0, k));
    }
  }
}

DEVICE_TEST("argmax and argmin give the first of equal extremes, and the first NaN, at any length") {
  for (const std::int64_t length : {7, 1000, 300'001}) {
    CAPTURE(length);
    const Tensor place = arange(length);
    const Tensor lowest = full({length}, -INFINITY);
    const Tensor tied = where(place >= length / 3, 1.F, lowest);
    const Tensor rows = stack({lowest, tied, where(place >= length / 2, NAN, tied)});
    const Tensor expected = tensor({0L, length / 3, length / 2});
    CHECK_SAME(argmax(rows, 1), expected);
    CHECK_SAME(argmin(-rows.t().contiguous(), 0), expected);
  }
}

DEVICE_TEST("cumsum is exact for integers at every length, along any dimension") {
  Dice dice(2);
  for (const std::int64_t length : kLengths) {
    CAPTURE(length);
    const Tensor x = randint(-1000, 1000, {dice.between(1, 3), length, dice.one_of({1, 1, 3, 8})});
    const Tensor sums = cumsum(dice.relaid(x), 1);
    CHECK_SAME(sums - pad(sums, {0, 0, 1, 0}).narrow(1, 0, length), x);
    CHECK_SAME(cumsum(x, 1, {.reverse = true}), sum(x, 1, {.keepdim = true}) - sums + x);
  }
}

DEVICE_TEST("multinomial draws in proportion to the weights") {
  constexpr std::int64_t kDraws = 40'000;
  const Tensor weights = tensor({1.F, 0.F, 2.F, 5.F});
  const Tensor rows = weights.expand({kDraws, 4});
  const auto shares = [](const Tensor& draws) { return mean(one_hot(draws.flatten(), 4), 0, {.dtype = DType::f32}); };
  const Tensor distinct = multinomial(rows, 3);
  for (const Tensor& draws :
       {multinomial(weights, kDraws, {.replacement = true}), multinomial(rows, 1), distinct.select(1, 0)}) {
    CHECK_CLOSE_TOL(shares(draws), weights / 8, Tolerance{.absolute = 0.01});
    CHECK_FALSE(any(draws == 1).item<bool>());
  }
  CHECK_SAME(sort(distinct).values, tensor({0, 2, 3}).expand({kDraws, 3}));
}

DEVICE_TEST("sorting, splitting and sampling name what is invalid") {
  CHECK_ERROR(topk(ones({3}), 4), "k is 4");
  CHECK_ERROR(sort(ones({3}), 1), "sort");
  CHECK_ERROR(split(ones({3}), {1, 1}), "split");
  CHECK_ERROR(chunk(ones({3}), 0), "chunk");
  CHECK_ERROR(multinomial(tensor({1.F, -1.F}), 1), "negative");
  CHECK_ERROR(multinomial(tensor({1.F, -1.F}), 4, {.replacement = true}), "negative");
  CHECK_ERROR(multinomial(tensor({1.F, 0.F}), 2), "too few positive");
}

}  // namespace
}  // namespace reel::testing
