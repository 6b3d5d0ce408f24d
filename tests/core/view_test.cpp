#include "support/testing.h"

using namespace reel;

namespace {

Tensor counting(const Shape& shape) { return arange(static_cast<double>(empty(shape).numel())).view(shape); }

}  // namespace

DEVICE_TEST("views share their values, and copies do not") {
  const Tensor x = zeros({2, 4});
  const std::vector views{x.view({8}),
                          x.reshape({4, 2}),
                          x.flatten(),
                          x.unflatten(1, {2, 2}),
                          x.unsqueeze(1),
                          x.t(),
                          x.permute({1, 0}),
                          x.expand({3, 2, 4}),
                          x.slice(1, 0, 4, 2),
                          x[1],
                          x.select(1, 2),
                          x.narrow(0, 1, 1),
                          x.t().reshape({2, 2, 2}),
                          detach(x)};
  const std::vector copies{x.clone(), x.t().contiguous(), x.t().reshape({8}), x.to(DType::f64), cat({x}),
                           x + 0,     pad(x, {0, 0})};
  x.fill_(1);
  for (const Tensor& view : views) CHECK_SAME(view, ones(view.shape()));
  for (const Tensor& copy : copies) CHECK_SAME(copy, zeros(copy.shape()));
}

DEVICE_TEST("a view outlives its base") {
  const Tensor row = counting({2, 3})[1];
  const Tensor newcomer = full({2, 3}, -1.0);
  CHECK_SAME(row, tensor({3, 4, 5}));
}

DEVICE_TEST("layout is strides, and pointwise ops keep it") {
  const Tensor image = counting({2, 3, 4, 5}).channels_last();
  CHECK(image.strides() == Strides{60, 1, 15, 3});
  CHECK_FALSE(image.is_contiguous());
  CHECK(relu(image + ones({3, 1, 1})).is_channels_last());
  CHECK(image.to(DType::bf16).is_channels_last());
  CHECK(index_select(image, 0, tensor({1, 0})).is_channels_last());
  CHECK(conv2d(image.contiguous(), ones({4, 3, 1, 1})).is_channels_last());
  CHECK(with_layout_of(image.contiguous(), image.spec()).strides() == image.strides());
  CHECK(with_layout_of(image, image.spec()).id() == image.id());
  CHECK_ERROR(image.view({2, 60}), "view");
}

MODE_TEST("in-place ops write through views and leave the rest alone") {
  const auto step = mode([](const Tensor& x) {
    x[0].add_(10).mul_(2);
    x.select(1, 1).zero_();
    x.t()[2] -= tensor({1.f, 2.f});
    x[1][0].div_(2);
    x.slice(1, 0, 3, 2).clamp_(2, 22);
  });
  for (int call = 0; call < testing::kCallsToReplay; ++call) {
    const Tensor x = counting({2, 3});
    step(x);
    CHECK_SAME(x, tensor({{20, 0, 22}, {2, 0, 3}}));
  }
}

DEVICE_TEST("copy_ broadcasts and converts") {
  const Tensor x = zeros({2, 2}, {DType::i32});
  x.copy_(tensor({1.5, -2.5}));
  CHECK(x.dtype() == DType::i32);
  CHECK_SAME(x, tensor({{1, -2}, {1, -2}}));
}

MODE_TEST("an in-place op reads its source before it writes an overlapping target") {
  // Large enough that blocks and tiles would race.
  constexpr std::int64_t kSize = 300;
  const auto step = mode([](const Tensor& square, const Tensor& line, const Tensor& rows) {
    square.add_(square.t());
    line.narrow(0, 1, kSize * kSize - 1).copy_(line.narrow(0, 0, kSize * kSize - 1));
    rows.sub_(rows[0]);
    rows.add_(rows);
  });
  const Tensor start = counting({kSize, kSize});
  for (int call = 0; call < testing::kCallsToReplay; ++call) {
    const Tensor square = start.clone();
    const Tensor line = start.clone().flatten();
    const Tensor rows = start.clone();
    step(square, line, rows);
    CHECK_SAME(square, start + start.t());
    CHECK_SAME(line, relu(start.flatten() - 1));
    CHECK_SAME(rows, 2 * (start - start[0]));
  }
}

DEVICE_TEST("a refused in-place op changes nothing") {
  const Tensor integers = tensor({1, 2});
  CHECK_ERROR(integers.add_(0.5), "add_");
  CHECK_ERROR(integers.div_(2), "div_");
  CHECK_ERROR(integers.mul_(tensor({1.f, 1.f})), "mul_");
  CHECK_ERROR(integers.normal_(), "normal_");
  CHECK_ERROR(integers.add_(tensor({{1, 1}, {1, 1}})), "[2, 2]");
  CHECK_ERROR(integers.copy_(tensor({1, 2, 3})), "[3]");
  CHECK_ERROR(integers.expand({3, 2}).add_(1), "add_");
  CHECK_ERROR(integers.expand({3, 2}).copy_(zeros({3, 2})), "copy_");
  CHECK_SAME(integers, tensor({1, 2}));
}

DEVICE_TEST("an in-place op keeps its target's dtype") {
  const Tensor x = ones({2}, {DType::bf16});
  x.add_(tensor({1.0, 2.0}, {DType::f64}));
  CHECK(x.dtype() == DType::bf16);
  CHECK_SAME(x, tensor({2, 3}));
}

DEVICE_TEST("batch norm moves running statistics that are strided views") {
  const Tensor both = tensor({{0.f, 1.f}, {0.f, 1.f}});
  batch_norm(tensor({{1.f, 0.f}, {3.f, 4.f}}), both.select(1, 0), both.select(1, 1), {}, {},
             {.training = true, .momentum = 1});
  CHECK_CLOSE(both, tensor({{2.f, 2.f}, {2.f, 8.f}}));
}
