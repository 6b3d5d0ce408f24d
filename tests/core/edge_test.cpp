#include <cmath>

#include "support/testing.h"

using namespace reel;

MODE_TEST("max pooling passes NaN on, wherever it lies in the window") {
  const auto pool = mode([](const Tensor& x) { return max_pool2d(x, 2); });
  for (const DType dtype : {DType::f32, DType::bf16}) {
    for (int position = 0; position < 4; ++position) {
      const Tensor x = ones({1, 1, 2, 2}, {dtype});
      x.flatten()[position].fill_(NAN);
      CHECK_SAME(pool(x), full({1, 1, 1, 1}, NAN));
    }
  }
  CHECK_SAME(pool(full({1, 1, 2, 2}, -INFINITY)), full({1, 1, 1, 1}, -INFINITY));
}

MODE_TEST("ceil mode makes no window outside the input") {
  const auto pool = mode([](const Tensor& x) {
    return cat(
        {max_pool2d(x, 1, {.stride = 2, .ceil_mode = true}), avg_pool2d(x, 1, {.stride = 2, .ceil_mode = true})});
  });
  for (int call = 0; call < testing::kCallsToReplay; ++call) {
    CHECK_SAME(pool(tensor({5.f, 7.f}).view({1, 1, 1, 2})), full({2, 1, 1, 1}, 5));
  }
}

DEVICE_TEST("batch norm keeps the running statistics of a channel that is not finite") {
  const Tensor mean = zeros({2});
  const Tensor variance = ones({2});
  batch_norm(tensor({{1.f, INFINITY}, {3.f, 0.f}}), mean, variance, ones({2}), zeros({2}),
             {.training = true, .momentum = 1});
  CHECK_CLOSE(mean, tensor({2.f, 0.f}));
  CHECK_CLOSE(variance, tensor({2.f, 1.f}));
}

DEVICE_TEST("batches beyond 65535 are computed to the end") {
  constexpr std::int64_t kBatch = 70001;
  const Tensor x =
      remainder(arange(static_cast<double>(kBatch)), 7).view({kBatch, 1, 1, 1}).expand({kBatch, 1, 2, 2}).contiguous();
  const Tensor corner = x.narrow(2, 0, 1).narrow(3, 0, 1);
  CHECK_CLOSE(conv2d(x, ones({1, 1, 2, 2})), 4 * corner);
  CHECK_CLOSE(max_pool2d(x, 2), corner);
  CHECK_CLOSE(avg_pool2d(x, 2), corner);
  CHECK_CLOSE(matmul(x, x), 2 * x * x);
  CHECK_CLOSE(softmax(x, -1), full(x.shape(), 0.5));
  CHECK_CLOSE(batch_norm(x, ones({1}), full({1}, 4.0), ones({1}), zeros({1}), {.eps = 1e-12}), (x - 1) / 2);
}

CUDA_TEST("ops reach past 2^31 elements") {
  constexpr std::int64_t kRows = (1 << 21) + 1;
  {
    const Tensor x = zeros({kRows, 1024}, {DType::bf16});
    CHECK_SAME(softmax(x, 1)[-1], full({1024}, 1.0 / 1024));
    CHECK_SAME(compile([&] { return softmax(x, 1); })()[-1], full({1024}, 1.0 / 1024));
    x[-1][-1].fill_(1);
    CHECK_SAME((x + 1)[-1][-1], tensor(2));
    CHECK_SAME(sum(x), tensor(1));
    CHECK_SAME(sum(x, 0)[-1], tensor(1));
    CHECK(argmax(x).item<std::int64_t>() == kRows * 1024 - 1);
    CHECK_SAME(index_select(x, 0, tensor({kRows - 1}))[0], x[-1]);
  }
  trim_memory();
}
