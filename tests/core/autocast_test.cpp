#include <reel/autograd.h>

#include "support/testing.h"

using namespace reel;

DEVICE_TEST("autocast narrows products and widens what overflows") {
  const Tensor x = ones({2, 2});
  const Tensor image = ones({1, 2, 2, 2});
  for (const DType half : {DType::bf16, DType::f16}) {
    CAPTURE(half);
    const Autocast scope{half};
    const Tensor h = matmul(x, x);
    for (const Tensor& y : {h, linear(x, h, x[0]), conv2d(image, image, ones({1})), relu(h), h + h, h * 2}) {
      CHECK(y.dtype() == half);
    }
    for (const Tensor& y : {softmax(h, 1), log_softmax(h, 1), sum(h), exp(h), log(h), pow(h, 2), h + x, relu(x)}) {
      CHECK(y.dtype() == DType::f32);
    }
    CHECK(matmul(x.to(DType::f64), x.to(DType::f64)).dtype() == DType::f64);
    CHECK(sum(tensor({1, 2})).dtype() == DType::i64);
    CHECK(sum(h, {}, {.dtype = half}).dtype() == half);
  }
}

TEST_CASE("autocast scopes nest, and f32 turns it off") {
  const Tensor x = ones({2, 2});
  {
    const Autocast outer{DType::bf16};
    {
      const Autocast inner{DType::f32};
      CHECK(matmul(x, x).dtype() == DType::f32);
    }
    CHECK_ERROR(Autocast{DType::i32}, "i32");
    CHECK(Autocast::current() == DType::bf16);
  }
  CHECK(Autocast::current() == DType::f32);
}

DEVICE_TEST("backward follows the precision of the forward pass") {
  const Tensor x = randn({8, 8});
  const Parameter weight{randn({8, 8})};
  const auto gradient = [&](DType forward, DType backward) {
    Tape tape;
    const Autocast forward_scope{forward};
    const Tensor loss = sum(tanh(matmul(x, weight)));
    const Autocast backward_scope{backward};
    return tape.backward(loss)[weight];
  };
  CHECK(gradient(DType::bf16, DType::bf16).dtype() == DType::f32);
  CHECK_SAME(gradient(DType::bf16, DType::f32), gradient(DType::bf16, DType::bf16));
  CHECK_SAME(gradient(DType::f32, DType::bf16), gradient(DType::f32, DType::f32));
  CHECK_FALSE(equal(gradient(DType::f32, DType::f32), gradient(DType::bf16, DType::bf16)));
}

MODE_TEST("f32 products are true f32 unless TF32 is allowed") {
  // TF32 keeps ten bits, and would round this to 1.
  constexpr double kValue = 1 + 0x1p-12;
  const Tensor x = full({128, 128}, kValue);
  const auto step = mode([&] {
    return cat(
        {matmul(x, eye(128)).flatten(), conv2d(x.view({2, 128, 8, 8}), eye(128).view({128, 128, 1, 1})).flatten()});
  });
  CHECK_FALSE(allows_tf32());
  set_allow_tf32(true);
  CHECK(allows_tf32());
  for (int call = 0; call < testing::kCallsToReplay; ++call) CHECK_CLOSE_TOL(step(), ones({2 * x.numel()}), 1e-3);
  set_allow_tf32(false);
  CHECK_CLOSE(step(), full({2 * x.numel()}, kValue));
}
