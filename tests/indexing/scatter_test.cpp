#include "support/dice.h"
#include "support/gradients.h"

namespace reel::testing {
namespace {

MODE_TEST("of several values for one place, the last wins and alone gets the gradient") {
  constexpr std::int64_t kCount = 5000;
  const Parameter x{zeros({3, 8})}, rows{arange(kCount, {.dtype = DType::f32}).unsqueeze(1).expand({-1, 8})};
  const Tensor places = arange(kCount) % 2;
  const auto step = mode([&] {
    Tape tape;
    const Tensor y = index_copy(x, 0, places, rows);
    return std::pair(y, tape.backward(sum(y)));
  });
  for (int call = 0; call < kCallsToReplay; ++call) {
    const auto [y, gradients] = step();
    CHECK_SAME(y, tensor({{kCount - 2.F}, {kCount - 1.F}, {0.F}}).expand({3, 8}));
    CHECK_SAME(gradients[x], tensor({{0.F}, {0.F}, {1.F}}).expand({3, 8}));
    CHECK_SAME(gradients[rows], (rows >= kCount - 2).to(DType::f32));
  }
}

MODE_TEST("index_put_ writes what index_put returns, in any layout") {
  const auto put = mode([](const Tensor& x, const Tensors& indices, const Tensor& values, bool accumulate) {
    index_put_(x, indices, values, {.accumulate = accumulate});
  });
  for (int seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const TensorOptions type{dice.one_of({DType::f32, DType::bf16, DType::i64, DType::u8})};
    const Tensor x = dice.relaid(randint(9, {4, 5, 8}, {type.dtype}));
    const Tensors indices =
        std::array<Tensors, 3>{Tensors{randint(-4, 4, {6})}, Tensors{{}, randint(5, {6}), randint(8, {6})},
                               Tensors{randint(4, {6}), {}, randint(8, {1})}}[seed % 3];
    const Tensor values = randint(9, index(x, indices).shape(), {type.dtype});
    const bool accumulate = dice.coin();
    const Tensor expected = index_put(x, indices, values, {.accumulate = accumulate});
    put(x, indices, values, accumulate);
    CHECK_SAME(x, expected);
  }
}

DEVICE_TEST("index_put_ reads values that overlap its target first, and takes masks") {
  const Tensor x = arange(4);
  CHECK_SAME(index_put_(x, {tensor({1, 2, 3})}, x.narrow(0, 0, 3)), tensor({0, 0, 1, 2}));
  CHECK_SAME(index_put_(x, {x == 0}, 7), tensor({7, 7, 1, 2}));
  CHECK_SAME(index_put_(x, {x < 7}, tensor({5, 6})), tensor({7, 7, 5, 6}));
}

DEVICE_TEST("index_put_ is refused where a tape would lose a gradient, and noticed where it saved the target") {
  const Parameter weight{ones({2})};
  const Tensor x = ones({2});
  Tape tape;
  CHECK_ERROR(index_put_(x, {tensor({0, 1})}, weight), "index_put(");
  CHECK_ERROR(index_put_(weight, {tensor({0})}, 1), "index_put(");
  const Tensor loss = sum(weight * x);
  index_put_(x, {tensor({0})}, 3);
  CHECK_ERROR(tape.backward(loss), "modified in place");
}

DEVICE_TEST("gathers and scatters of random shapes and strides match f64") {
  for (int seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const DType dtype = dice.one_of({DType::f64, DType::f32, DType::bf16, DType::f16});
    Shape shape;
    for (std::int64_t rank = dice.between(1, 4); rank > 0; --rank) shape.push_back(dice.one_of({1, 2, 5, 8, 16}));
    const auto dim = static_cast<int>(dice.between(0, std::ssize(shape) - 1));
    Shape moved = shape;
    moved[dim] = dice.between(1, 20);
    const Tensor places = dice.relaid(randint(shape[dim], moved, {dice.one_of({DType::i64, DType::i32})}));
    const Tensor slices = randint(shape[dim], {moved[dim]});
    const auto function = [&](const Tensors& t) {
      const Tensor each = places.to(t[0].device()), whole = slices.to(t[0].device());
      return cat({gather(t[0], dim, each), index_select(t[0], dim, whole), scatter(t[0], dim, each, t[1]),
                  scatter_add(t[0], dim, each, t[1]), scatter_reduce(t[0], dim, each, t[1], ScatterReduction::amax),
                  index_copy(t[0], dim, whole, t[1]), index_add(t[0], dim, whole, t[1])},
                 dim);
    };
    const Tensor x = dice.relaid(randn(shape, {dtype}));
    check_against_f64(function, {x, dice.relaid(randn(moved, {dtype}))}, 16 * epsilon(dtype));
  }
}

DEVICE_TEST("deterministic sums repeat bit for bit") {
  set_deterministic(true);
  const Tensor values = randn({4000, 32}), places = randint(3, {4000});
  CHECK_SAME(index_add(zeros({3, 32}), 0, places, values), index_add(zeros({3, 32}), 0, places, values));
  set_deterministic(false);
}

DEVICE_TEST("an index out of range is an error, and is never taken for another place") {
  const Tensor x = zeros({2, 3});
  CHECK_ERROR(scatter(x, 1, tensor({{3}}), 1), "index 3 is out of range");
  CHECK_ERROR(scatter_add(x, 1, tensor({{-1}}), 1), "index -1 is out of range");
  CHECK_ERROR(index_add(x, 0, tensor({2}), ones({1, 3})), "index_add: index 2");
  CHECK_ERROR(index(x, {tensor({-3})}), "index -3 is out of range");
  CHECK_ERROR(index(x, {tensor({0}), tensor({3})}), "index 3 is out of range for a dimension of size 3");
  CHECK_ERROR(index_put_(x, {tensor({0}), tensor({3})}, 1), "index 3 is out of range");
  CHECK_SAME(x, zeros({2, 3}));
}

TEST_CASE("indexing names invalid shapes and types") {
  const Tensor x = zeros({2, 3});
  CHECK_ERROR(scatter(x, 1, zeros({2, 1}), 1), "i64 or i32");
  CHECK_ERROR(scatter(x, 1, tensor({0}), 1), "same number of dimensions");
  CHECK_ERROR(scatter(x, 1, tensor({{0, 1}}), ones({1, 1})), "larger than the source");
  CHECK_ERROR(scatter(x.to(DType::i64), 1, tensor({{0}}), 0.5), "cannot hold");
  CHECK_ERROR(index_copy(x, 0, tensor({0}), ones({1, 2})), "must be [1, 3]");
  CHECK_ERROR(index(x, {tensor({0}), tensor({0}), tensor({0})}), "more indices than dimensions");
  CHECK_ERROR(index(x, {tensor({0, 1}), tensor({0, 1, 2})}), "do not broadcast");
  CHECK_ERROR(index(x, {tensor({true, false, true})}), "does not match");
  CHECK_ERROR(index_put(x, {tensor({0})}, ones({2})), "do not broadcast");
  CHECK_ERROR(index_put_(ones({1}).expand({2}), {tensor({0})}, 1), "expanded");
  CHECK_ERROR(masked_select(x, x), "must be bool");
}

}  // namespace
}  // namespace reel::testing
