#include "support/testing.h"

using namespace reel;
using enum DType;

namespace {

using Row = std::array<DType, 8>;
constexpr Row kDTypes{f64, f32, bf16, f16, i64, i32, u8, boolean};

// torch.result_type of two tensors with dimensions, for rows and columns in the order of kDTypes.
constexpr std::array kTensorWithTensor{
    Row{f64, f64, f64, f64, f64, f64, f64, f64},      Row{f64, f32, f32, f32, f32, f32, f32, f32},
    Row{f64, f32, bf16, f32, bf16, bf16, bf16, bf16}, Row{f64, f32, f32, f16, f16, f16, f16, f16},
    Row{f64, f32, bf16, f16, i64, i64, i64, i64},     Row{f64, f32, bf16, f16, i64, i32, i32, i32},
    Row{f64, f32, bf16, f16, i64, i32, u8, u8},       Row{f64, f32, bf16, f16, i64, i32, u8, boolean}};

// The same where the column's tensor has no dimensions.
constexpr std::array kTensorWithZeroDim{Row{f64, f64, f64, f64, f64, f64, f64, f64},
                                        Row{f32, f32, f32, f32, f32, f32, f32, f32},
                                        Row{bf16, bf16, bf16, bf16, bf16, bf16, bf16, bf16},
                                        Row{f16, f16, f16, f16, f16, f16, f16, f16},
                                        Row{f64, f32, bf16, f16, i64, i64, i64, i64},
                                        Row{f64, f32, bf16, f16, i32, i32, i32, i32},
                                        Row{f64, f32, bf16, f16, u8, u8, u8, u8},
                                        Row{f64, f32, bf16, f16, i64, i32, u8, boolean}};

constexpr Row kWithInteger{f64, f32, bf16, f16, i64, i32, u8, i64};
constexpr Row kWithReal{f64, f32, bf16, f16, f32, f32, f32, f32};

}  // namespace

TEST_CASE("two tensors promote as in PyTorch") {
  for (std::size_t i = 0; i < kDTypes.size(); ++i) {
    for (std::size_t j = 0; j < kDTypes.size(); ++j) {
      INFO(kDTypes[i], " with ", kDTypes[j]);
      const Tensor a = ones({2}, {kDTypes[i]});
      const Tensor b = ones({2}, {kDTypes[j]});
      CHECK((a * b).dtype() == kTensorWithTensor[i][j]);
      CHECK((a[0] * b[0]).dtype() == kTensorWithTensor[i][j]);
      CHECK(cat({a, b}).dtype() == kTensorWithTensor[i][j]);
      CHECK((a * b[0]).dtype() == kTensorWithZeroDim[i][j]);
      CHECK((b[0] * a).dtype() == kTensorWithZeroDim[i][j]);
      CHECK((a < b).dtype() == boolean);
    }
  }
}

TEST_CASE("a number changes a tensor's kind but not its width") {
  for (std::size_t i = 0; i < kDTypes.size(); ++i) {
    for (const Shape& shape : {Shape{}, Shape{2}}) {
      INFO(kDTypes[i], " ", shape);
      const Tensor x = ones(shape, {kDTypes[i]});
      CHECK((x * true).dtype() == kDTypes[i]);
      CHECK((x * 2).dtype() == kWithInteger[i]);
      CHECK((2.0 * x).dtype() == kWithReal[i]);
      CHECK((x / 2).dtype() == kWithReal[i]);
      CHECK(exp(x).dtype() == kWithReal[i]);
    }
  }
}

DEVICE_TEST("mixed dtypes compute in the promoted one") {
  CHECK_SAME(tensor({200}, {u8}) + tensor({100}, {i32}), tensor({300}));
  CHECK_SAME(tensor({200}, {u8}) + 100, tensor({44}));
  CHECK_SAME(tensor({256}, {bf16}) + tensor({1}, {f16}), tensor({257}));
  CHECK_SAME(tensor({3}) * 0.5, tensor({1.5}));
  CHECK_SAME(tensor({1, 2}) < 1.5, tensor({true, false}));
  CHECK_SAME(tensor({0.1f}) == 0.1, tensor({true}));
  CHECK_SAME(where(tensor({true, false}), 1, 2.5), tensor({1.0, 2.5}));
  CHECK_CLOSE(tensor({1e-3}, {f16}) * 1e6, tensor({1000.0}, {f16}));  // 1e6 itself is not an f16.
}

DEVICE_TEST("sums accumulate in a wide type") {
  CHECK_SAME(sum(ones({4096}, {bf16})), tensor(4096));
  CHECK_SAME(mean(full({4096}, 1000, {f16})), tensor(1000));
  CHECK_SAME(sum(full({3}, 200, {u8})), tensor(600));
  CHECK_SAME(sum(full({100}, 1000, {f16}), {}, {.dtype = f32}), tensor(100000));
  CHECK_SAME(mean(tensor({1, 2}), {}, {.dtype = f64}), tensor(1.5));
  CHECK_SAME(sum_to_size(ones({257, 1}, {bf16}), {1}, f32), tensor({257}));
  CHECK_ERROR(mean(tensor({1, 2})), "mean");
}

DEVICE_TEST("long f32 sums and offset variances keep their accuracy") {
  CHECK_CLOSE(mean(full({1}, 0.1).expand({1 << 25})), tensor(0.1));
  CHECK_CLOSE(mean(full({1 << 20, 2}, 0.1), 0), full({2}, 0.1));
  CHECK_CLOSE(var(tensor({-1.f, 0.f, 1.f}) + 1e6), tensor(1.0));
}
