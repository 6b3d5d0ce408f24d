#include <cmath>
#include <limits>
#include <sstream>

#include "support/testing.h"

using namespace reel;

namespace {

constexpr std::array kDTypes{DType::f64, DType::f32, DType::bf16, DType::f16,
                             DType::i64, DType::i32, DType::u8,   DType::boolean};

}  // namespace

DEVICE_TEST("a tensor takes its dtype from its values and lands on the default device") {
  CHECK(tensor({1.f}).dtype() == DType::f32);
  CHECK(tensor({1.0}).dtype() == DType::f32);
  CHECK(tensor({1}).dtype() == DType::i64);
  CHECK(tensor({true}).dtype() == DType::boolean);
  CHECK(tensor({std::uint8_t{1}}).dtype() == DType::u8);
  CHECK(full({1}, 1).dtype() == DType::i64);
  CHECK(full({1}, 1.0).dtype() == DType::f32);
  CHECK(full({1}, true).dtype() == DType::boolean);
  CHECK(zeros({1}).dtype() == DType::f32);
  CHECK(zeros({1}).device() == default_device());
  CHECK(zeros({1}, {.device = Device::cpu}).device() == Device::cpu);
}

DEVICE_TEST("values come back as they went in") {
  const Tensor matrix = tensor({{1, 2, 3}, {4, 5, 6}});
  CHECK(matrix.shape() == Shape{2, 3});
  CHECK(matrix.strides() == Strides{3, 1});
  CHECK(matrix.t().to_vector<int>() == std::vector{1, 4, 2, 5, 3, 6});
  CHECK(tensor(2.5).dim() == 0);
  CHECK(tensor(2.5).item<float>() == 2.5f);
  CHECK(tensor({0.1}, {.dtype = DType::f64}).item<double>() == 0.1);
  CHECK(tensor({true, false}).to_vector<bool>() == std::vector{true, false});
  CHECK(tensor(std::vector<float>{}).shape() == Shape{0});
}

DEVICE_TEST("64-bit integers never pass through a double") {
  constexpr std::int64_t kOdd = (std::int64_t{1} << 62) + 1;
  CHECK(tensor({kOdd}).item<std::int64_t>() == kOdd);
  CHECK(full({1}, kOdd).item<std::int64_t>() == kOdd);
  CHECK((tensor({2}) + kOdd).item<std::int64_t>() == kOdd + 2);
  CHECK(sum(tensor({kOdd, std::int64_t{2}})).item<std::int64_t>() == kOdd + 2);
  CHECK(argmax(tensor({kOdd - 1, kOdd})).item<int>() == 1);
  CHECK(floor_divide(tensor({kOdd}), 1).item<std::int64_t>() == kOdd);
  CHECK(arange(kOdd, kOdd + 2).to_vector<std::int64_t>() == std::vector{kOdd, kOdd + 1});
}

DEVICE_TEST("constants are filled in every dtype") {
  for (const DType dtype : kDTypes) {
    CAPTURE(dtype);
    CHECK(ones({3}, {dtype}).dtype() == dtype);
    CHECK_SAME(ones({3}, {dtype}), tensor({1, 1, 1}));
    CHECK_SAME(zeros({3}, {dtype}), tensor({0, 0, 0}));
    CHECK_SAME(eye(2, {dtype}), tensor({{1, 0}, {0, 1}}));
  }
}

DEVICE_TEST("the _like functions keep shape, dtype and layout") {
  const Tensor x = empty({2, 3, 4, 5}, {DType::bf16}).channels_last();
  for (const Tensor& like :
       {empty_like(x), zeros_like(x), ones_like(x), full_like(x, 2), rand_like(x), randn_like(x)}) {
    CHECK(like.shape() == x.shape());
    CHECK(like.strides() == x.strides());
    CHECK(like.dtype() == DType::bf16);
  }
  CHECK_SAME(full_like(x, 2, {DType::i32}), full(x.shape(), 2));
  CHECK(zeros_like(ones({1}).expand({4})).is_contiguous());
}

DEVICE_TEST("arange counts in either direction") {
  CHECK(arange(3).dtype() == DType::i64);
  CHECK(arange(3.0).dtype() == DType::f32);
  CHECK_SAME(arange(3), tensor({0, 1, 2}));
  CHECK_SAME(arange(5, 0, -2), tensor({5, 3, 1}));
  CHECK_SAME(arange(0, 1, 0.25), tensor({0.0, 0.25, 0.5, 0.75}));
  CHECK(arange(2, 2).numel() == 0);
  CHECK_ERROR(arange(0, 1, 0), "arange");
  CHECK_ERROR(arange(0, INFINITY), "arange");
}

DEVICE_TEST("every dtype converts to every other") {
  for (const DType from : kDTypes) {
    for (const DType to : kDTypes) {
      INFO(from, " to ", to);
      const Tensor x = tensor({0, 1, 100}, {from}).to(to);
      CHECK(x.dtype() == to);
      CHECK_SAME(x, tensor({0, 1, from == DType::boolean || to == DType::boolean ? 1 : 100}));
    }
  }
}

DEVICE_TEST("conversions round to nearest even, and truncate to integers") {
  const float nan = std::numeric_limits<float>::quiet_NaN();
  CHECK_SAME(tensor({257.f, 259.f, 257.1f, 3.4e38f, nan}).to(DType::bf16),
             tensor({256.f, 260.f, 258.f, INFINITY, nan}));
  CHECK_SAME(tensor({2049.f, 2051.f, 65519.f, 65520.f, nan}).to(DType::f16),
             tensor({2048.f, 2052.f, 65504.f, INFINITY, nan}));
  CHECK_SAME(tensor({0x1p-24f, 0x1p-25f, 0x3p-25f, -0x1p-15f}).to(DType::f16),
             tensor({0x1p-24f, 0.f, 0x1p-23f, -0x1p-15f}));
  CHECK_SAME(tensor({1.9f, -1.9f}).to(DType::i32), tensor({1, -1}));
  CHECK_SAME(tensor({0.5f, -0.f, nan}).to(DType::boolean), tensor({true, false, true}));
  CHECK_SAME(tensor({256, 257, -1}).to(DType::u8), tensor({0, 1, 255}));
  CHECK_SAME(tensor({256}).to(DType::boolean), tensor({true}));
}

DEVICE_TEST("a conversion that changes nothing returns the same tensor") {
  const Tensor x = ones({2, 3});
  CHECK(x.to(DType::f32).id() == x.id());
  CHECK(x.to(default_device(), DType::f32).id() == x.id());
  CHECK(x.contiguous().id() == x.id());
  CHECK(x.clone().id() != x.id());
}

CUDA_TEST("views move between devices") {
  const Tensor host = arange(24.0, {.device = Device::cpu}).view({2, 3, 4});
  for (const Tensor& view :
       {host.permute({2, 0, 1}), host.slice(2, 1, 4, 2), host[1][2].expand({3, 4}), host[1][1][1]}) {
    CHECK(view.to(Device::cuda).device() == Device::cuda);
    CHECK_SAME(view.to(Device::cuda), view);
    CHECK_SAME(view.to(Device::cuda, DType::bf16).to(Device::cpu), view);
  }
  const Tensor target = zeros({4, 3});
  target.t().copy_(host[1]);
  CHECK_SAME(target.t(), host[1]);
}

MODE_TEST("host memory may be reused while its upload waits in the queue") {
  const Tensor ballast = ones(default_device() == Device::cuda ? Shape{4096, 4096} : Shape{8, 8});
  std::vector<float> host(1 << 16);
  const auto upload = mode([&](float value) {
    host.assign(host.size(), value);
    return from_host(host.data(), DType::f32, {1 << 16});
  });
  for (int i = 0; i < 4; ++i) matmul(ballast, ballast);
  std::vector<Tensor> batches(80);
  for (std::size_t i = 0; i < batches.size(); ++i) batches[i] = upload(static_cast<float>(i));
  for (std::size_t i = 0; i < batches.size(); ++i) CHECK_SAME(batches[i], full({1 << 16}, i, {.device = Device::cpu}));
}

DEVICE_TEST("equal and allclose compare shapes and values") {
  const Tensor x = tensor({1.f, 2.f});
  CHECK(equal(x, x.clone()));
  CHECK_FALSE(equal(x, x + 1e-6));
  CHECK_FALSE(equal(x, x.unsqueeze(0)));
  CHECK(allclose(x, x + 1e-6));
  CHECK_FALSE(allclose(x, x + 1e-3));
  CHECK(allclose(x, x + 1e-3, 0, 2e-3));
  CHECK(allclose(tensor({INFINITY}), tensor({INFINITY})));
  CHECK_FALSE(allclose(x, full({2}, INFINITY)));
  CHECK_FALSE(allclose(tensor({NAN}), tensor({NAN})));
}

DEVICE_TEST("printing lines up the values, and names shape, dtype and device") {
  const std::string device{to_string(default_device())};
  CHECK(to_string(tensor({{1, 20}, {-3, 4}})) ==
        "tensor([[ 1, 20],\n        [-3,  4]], shape=[2, 2], i64, " + device + ")");
  CHECK(to_string(tensor({0.5f, NAN, -INFINITY})).starts_with("tensor([0.5000,    nan,   -inf], shape=[3], f32"));
  CHECK(to_string(tensor({1e-6f, 1.f})).starts_with("tensor([1.0000e-06, 1.0000e+00],"));
  CHECK(to_string(tensor(2.0)).starts_with("tensor(2., shape=[]"));
  CHECK(to_string(tensor({true, false})).starts_with("tensor([ true, false],"));
  CHECK(to_string(zeros({0, 3})).starts_with("tensor([], shape=[0, 3]"));
  CHECK(to_string(arange(5000)).starts_with("tensor([   0,    1,    2, ..., 4997, 4998, 4999], shape=[5000]"));
  CHECK(to_string(ones({1}).expand({100000, 100000})).size() < 400);
  std::ostringstream stream;
  stream << Tensor{};
  CHECK(stream.str() == "tensor(undefined)");
}

TEST_CASE("device names are read in any letter case") {
  CHECK(parse_device("CPU") == Device::cpu);
  CHECK(parse_device("auto") == default_device());
  CHECK_ERROR(parse_device("tpu"), "tpu");
}
