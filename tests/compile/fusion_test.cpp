// What fuses into one loop, and that the loop is right whatever its shape.
#include <reel/autograd.h>

#include "planned.h"

namespace reel::testing {
namespace {

/// Small whole numbers, whose sums are exact in any order.
Tensor integers(const Shape& shape, DType dtype = DType::f32) { return randint(-4, 5, shape).to(dtype); }

/// Rows and columns that are few and many, whole packs and ragged, narrower and wider than a tile.
constexpr std::pair<std::int64_t, std::int64_t> kTables[] = {{2, 2},     {7, 3},   {600, 21},  {33, 40},
                                                             {1030, 64}, {9, 385}, {530, 264}, {3, 2056}};

DEVICE_TEST("a chain of formulas, casts and views is one kernel") {
  const Tensor x = randn({6, 40});
  const Tensor bias = randn({8});
  const Planned plan([&]() -> Tensors { return {tanh((x * 2).view({6, 5, 8}) + bias).to(DType::f64).flatten()}; },
                     1e-6);
  CHECK(plan.kernels() == "mul+add+tanh+copy");
  CHECK(plan.bytes() == 240 * 4 + 8 * 4 + 240 * 8);
}

DEVICE_TEST("a fused loop rounds each value to its type") {
  const Tensor x = randn({300}) * 1000;
  const Tensor large = randint(1 << 30, {300}) * 1024;
  const Planned plan(
      [&]() -> Tensors {
        return {x - x.to(DType::bf16).to(DType::f32), (x * 100).to(DType::f16).to(DType::f32),
                (x.to(DType::i64) + large) % 1000};
      },
      0.0);
  CHECK_FALSE(mentions(plan.kernels(), ","));
}

DEVICE_TEST("sums down columns fuse with what comes before and after them") {
  for (const auto& [rows, columns] : kTables) {
    for (const DType dtype : {DType::f32, DType::bf16}) {
      CAPTURE(rows);
      CAPTURE(columns);
      const Tensor x = integers({rows, columns}, dtype);
      const Tensor shift = integers({columns}, dtype);
      const Planned plan(
          [&]() -> Tensors {
            const Tensor y = relu(x + shift);
            return {y, sum(y.to(DType::f32), 0) * 2 + shift, amax(y, 0)};
          },
          0.0);
      CHECK_FALSE(mentions(plan.kernels(), ","));
    }
  }
}

DEVICE_TEST("reductions along rows feed the rest of their loop") {
  for (const auto& [rows, columns] : kTables) {
    CAPTURE(rows);
    CAPTURE(columns);
    const Tensor x = integers({rows, columns});
    const Tensor weight = integers({columns});
    const Planned plan(
        [&]() -> Tensors {
          const Tensor top = amax(x * weight, 1, {.keepdim = true});
          const Tensor y = x - (top + 1) + sum(x, 1, {.keepdim = true});
          return {y, top, sum(y, 0)};
        },
        0.0);
    CHECK_FALSE(mentions(plan.kernels(), ","));
  }
}

DEVICE_TEST("a reduction to one value fuses with its terms") {
  for (const std::int64_t count : {5, 4096, 70'001}) {
    const Tensor a = integers({count});
    const Tensor b = integers({count});
    CHECK(Planned([&]() -> Tensors { return {-sum(abs(a - b))}; }, 0.0).kernels() == "sub+abs+sum+neg");
  }
}

DEVICE_TEST("fused loops take slices, unaligned operands and values of each sample") {
  const Tensor wide = integers({4, 9, 50}, DType::bf16);
  const Tensor per_sample = integers({4, 1, 24}, DType::bf16);
  const Tensor per_row = integers({4, 9, 1}, DType::bf16);
  const Planned plan(
      [&]() -> Tensors { return {(wide.narrow(2, 1, 24) * per_sample + per_row) - wide.narrow(2, 26, 24)}; }, 0.0);
  CHECK(plan.kernels() == "mul+add+sub");
}

DEVICE_TEST("dropout draws the same mask in every loop that it is fused into") {
  for (const std::int64_t columns : {7, 6, 64}) {
    const Tensor x = rand({33, columns}, {.dtype = DType::bf16}) + 1;
    const Planned plan(
        [&]() -> Tensors {
          Tape tape;
          tape.watch(x);
          const Tensor y = dropout(x * 2, 0.5);
          return {y, sum((y != 0).to(DType::f32), 1), tape.backward(sum(y))[x]};
        },
        0.0);
    CHECK(mentions(plan.kernels(), "mul+generate+dropout"));
  }
}

DEVICE_TEST("a layer norm fuses with its residual, forward and backward") {
  const Tensor x = randn({70, 96});
  const Tensor skip = randn({70, 96});
  const Parameter weight{randn({96})};
  const Tensor dy = randn({70, 96}) / 8;
  const Planned plan([&]() -> Tensors {
    Tape tape;
    tape.watch(x);
    const Tensor y = layer_norm(x + skip, {96}, weight);
    const Gradients gradients = tape.backward(sum(y * dy));
    return {y, gradients[x], gradients[weight]};
  });
  CHECK(mentions(plan.kernels(), "add+var+inverse_deviation+normalized"));
  CHECK_FALSE(mentions(plan.kernels(), "layer_norm"));
}

DEVICE_TEST("fused statistics stay accurate when the mean dwarfs the deviation") {
  for (const DType dtype : {DType::f16, DType::f32}) {
    const double centre = dtype == DType::f16 ? 1000 : 1e5;
    const Tensor x = (randn({64, 16, 8, 8}) + centre).to(dtype).channels_last();
    const auto [variance, mean] = var_mean(x.to(DType::f64), {0, 2, 3});
    const Tensor running_mean = zeros({16});
    const Tensor running_var = ones({16});
    const auto step = compile(
        [&] { return relu(batch_norm(x, running_mean, running_var, {}, {}, {.training = true, .momentum = 1})); });
    for (int call = 0; call < kCallsToReplay; ++call) step();
    CHECK(mentions(step.plan(), "var+inverse_deviation+running_statistics"));
    CHECK_CLOSE_TOL(running_mean, mean, 1e-6);
    CHECK_CLOSE_TOL(running_var, variance, 2e-3);
  }
}

DEVICE_TEST("the backward pass of a batch norm and a ReLU reads two tensors, twice") {
  const Tensor x = randn({8, 16, 6, 6}).channels_last();
  const Tensor filters = randn({16, 16, 1, 1}) / 4;
  const auto forward = [&] { return conv2d(relu(batch_norm(x, {}, {}, {}, {}, {.training = true})), filters); };
  const Tensor dy = randn_like(x);
  const auto step = compile([&] {
    Tape tape;
    tape.watch(x);
    return tape.backward(sum(forward() * dy))[x];
  });
  const Profile profile = step.profile();
  const std::int64_t tensor_bytes = x.numel() * 4;
  CHECK(profile.kernels.end()[-2].bytes / tensor_bytes == 2);
  CHECK(profile.kernels.back().bytes / tensor_bytes == 3);
}

DEVICE_TEST("a ReLU after a residual saves one bit for each element") {
  const Tensor x = integers({2056, 264}, DType::bf16);
  const Tensor skip = integers({2056, 264}, DType::bf16);
  const Tensor mixer = randint(-1, 2, {8, 264}).to(DType::bf16);
  const auto step = [&]() -> Tensors {
    Tape tape;
    tape.watch(x);
    const Tensor y = linear(relu(x + skip), mixer);
    const Tensor dx = tape.backward(sum(y))[x];
    return {y, dx, amax(dx, 0)};
  };
  CHECK(Planned(step, 0.0).kernels().starts_with("add+relu"));
  const Profile profile = compile(step).profile();
  CHECK(profile.kernels.back().bytes == x.numel() * 4 + x.numel() / 8 + 264 * 2);
}

}  // namespace
}  // namespace reel::testing
