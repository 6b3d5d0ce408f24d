#include <reel/data.h>

#include <limits>

#include "support/testing.h"

namespace reel::testing {
namespace {

data::Batch whole(const data::Dataset& set) { return *data::Loader{set, {.batch_size = set.size()}}.begin(); }

Tensor normalized(const Tensor& inputs, const data::Normalization& normalization) {
  return whole({inputs, zeros({inputs.size(0)}), {.normalization = normalization}}).inputs;
}

DEVICE_TEST("a data set of a user's tensors keeps their dtypes, shapes and values") {
  for (const DType dtype :
       {DType::f64, DType::f32, DType::bf16, DType::f16, DType::i64, DType::i32, DType::u8, DType::boolean}) {
    for (const Shape& shape : {Shape{5}, Shape{5, 3}, Shape{5, 2, 3, 4}, Shape{5, 2, 1, 3, 2}, Shape{5, 0}}) {
      CAPTURE(dtype);
      CAPTURE(shape);
      const Tensor values = randint(100, shape, {.device = Device::cpu}).to(dtype);
      const auto [inputs, targets] = whole({values, values});
      CHECK(inputs.dtype() == dtype);
      CHECK(targets.dtype() == dtype);
      CHECK_SAME(inputs, values);
      CHECK_SAME(targets, values);
    }
  }
}

DEVICE_TEST("a data set may be made of views") {
  const Tensor table = randn({6, 9});
  const Tensor features = table.slice(1, 1, 9, 2).t();
  const Tensor constant = ones({1}).expand({4});
  const auto [inputs, targets] = whole({features, constant});
  CHECK_SAME(inputs, features);
  CHECK_SAME(targets, constant);
  CHECK(inputs.is_contiguous());
}

DEVICE_TEST("normalization scales bytes to the unit range and works along dimension 1") {
  const Tensor table = tensor({{0, 51}, {255, 102}});
  CHECK_CLOSE(normalized(table.to(DType::u8), {}), tensor({{0.0, 0.2}, {1.0, 0.4}}));
  CHECK_CLOSE(normalized(table.to(DType::u8), {.mean = {0.5, 0.2}, .deviation = {0.5, 0.1}}),
              tensor({{-1.0, 0.0}, {1.0, 2.0}}));
  CHECK_CLOSE(normalized(table, {.mean = {5, 1}, .deviation = {2}}), tensor({{-2.5, 25.0}, {125.0, 50.5}}));
  CHECK_CLOSE(normalized(tensor({1.0, 5.0}), {.mean = {3}, .deviation = {2}}), tensor({-1.0, 1.0}));
  CHECK_CLOSE(normalized(tensor({true, false}), {.mean = {0.5}, .deviation = {0.5}}), tensor({1.0, -1.0}));
  CHECK(normalized(table.to(DType::bf16), {}).dtype() == DType::f32);
  CHECK(normalized(table.to(DType::f64), {}).dtype() == DType::f64);
}

TEST_CASE("a data set refuses tensors and normalizations that do not fit") {
  CHECK_ERROR(data::Dataset(zeros({4, 2}), zeros({3})), "inputs [4, 2] hold 4 samples, but targets [3] hold 3");
  CHECK_ERROR(data::Dataset(zeros({}), zeros({3})), "the inputs have no dimensions");
  CHECK_ERROR(data::Dataset(zeros({3}), Tensor{}), "the targets are an undefined tensor");

  const Tensor images = zeros({2, 3, 4, 4});
  CHECK_ERROR(normalized(images, {.mean = {0, 0}}), "has 2 means, but inputs [2, 3, 4, 4] need one, or one for each");
  CHECK_ERROR(normalized(images, {.deviation = {}}), "has 0 deviations");
  CHECK_ERROR(normalized(images, {.deviation = {1, 0, 1}}), "a deviation of 0");
  CHECK_ERROR(normalized(images, {.mean = {std::numeric_limits<double>::quiet_NaN()}}), "a mean of nan");
}

}  // namespace
}  // namespace reel::testing
