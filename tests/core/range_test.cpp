#include <cmath>
#include <cstdint>
#include <limits>

#include "support/testing.h"

namespace reel::testing {
namespace {

DEVICE_TEST("item refuses a value that its type cannot hold") {
  CHECK_ERROR(static_cast<void>(tensor(std::int64_t{1} << 31).item<int>()), "item: 2147483648 does not fit");
  CHECK_ERROR(static_cast<void>(tensor(-1).item<std::size_t>()), "does not fit in an unsigned integer");
  CHECK_ERROR(static_cast<void>(tensor(NAN).item<long>()), "item: nan");
  CHECK(tensor(-(std::int64_t{1} << 31)).item<int>() == std::numeric_limits<int>::min());
  CHECK(tensor(std::numeric_limits<std::int64_t>::max()).item<long>() == std::numeric_limits<long>::max());
  CHECK(tensor(-2.75).item<int>() == -2);
}

DEVICE_TEST("filling refuses a value that the dtype cannot hold, and changes nothing") {
  const Tensor bytes = full({2}, 255, {.dtype = DType::u8});
  CHECK_ERROR(bytes.fill_(256), "fill_: 256 is out of the range of u8");
  CHECK_ERROR(bytes.fill_(-1), "out of the range of u8");
  CHECK(bytes.to_vector<int>() == std::vector{255, 255});
  CHECK_ERROR(full({2}, NAN, {.dtype = DType::i32}), "out of the range of i32");
  CHECK_ERROR(full({2}, -1e9, {.dtype = DType::f16}), "out of the range of f16");
  CHECK(full({}, 65504, {.dtype = DType::f16}).item<double>() == 65504);
  CHECK(full({}, -INFINITY, {.dtype = DType::bf16}).item<double>() == -INFINITY);
}

DEVICE_TEST("max and min reduce over all elements") {
  const Tensor x = tensor({{1.f, -2.f}, {5.f, 0.f}});
  CHECK(max(x).item<float>() == 5);
  CHECK(min(x).item<float>() == -2);
}

}  // namespace
}  // namespace reel::testing
