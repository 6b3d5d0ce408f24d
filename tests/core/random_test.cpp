#include <algorithm>
#include <cmath>

#include "support/testing.h"

using namespace reel;

namespace {

constexpr std::int64_t kCount = 200000;

/// Whether the mean of `x` is within five standard errors of `expected`.
bool has_mean(const Tensor& x, double expected, double deviation) {
  return std::abs(mean(x.to(DType::f64)).item<double>() - expected) < 5 * deviation / std::sqrt(x.numel());
}

}  // namespace

DEVICE_TEST("rand is uniform in [0, 1) in every floating dtype") {
  for (const DType dtype : {DType::f64, DType::f32, DType::bf16, DType::f16}) {
    CAPTURE(dtype);
    const Tensor x = rand({kCount}, {dtype});
    CHECK(x.dtype() == dtype);
    CHECK(amin(x).item<double>() >= 0);
    CHECK(amax(x).item<double>() < 1);
    CHECK(has_mean(x < 0.25, 0.25, 0.44));
    CHECK(has_mean(x, 0.5, 0.29 + 100 * testing::epsilon(dtype)));
  }
}

DEVICE_TEST("randn has the moments of a normal, and no correlation") {
  for (const DType dtype : {DType::f64, DType::f32, DType::bf16}) {
    CAPTURE(dtype);
    const Tensor x = randn({kCount}, {dtype}).to(DType::f64);
    CHECK(has_mean(x, 0, 1));
    CHECK(has_mean(x * x, 1, std::sqrt(2)));
    CHECK(has_mean(pow(x, 4), 3, std::sqrt(96)));
    CHECK(has_mean(x.slice(0, 1, kCount) * x.slice(0, 0, -1), 0, 1));
    CHECK(has_mean(x * randn({kCount}, {dtype}), 0, 1));
  }
}

DEVICE_TEST("uniform_ and normal_ fill a view alone") {
  const Tensor x = zeros({kCount, 3});
  x.select(1, 0).uniform_(-3, -1);
  x.select(1, 2).normal_(5, 2);
  CHECK(has_mean(x.select(1, 0), -2, 0.58));
  CHECK(amin(x.select(1, 0)).item<float>() >= -3);
  CHECK_SAME(x.select(1, 1), zeros({kCount}));
  CHECK(has_mean(square(x.select(1, 2) - 5), 4, 4 * std::sqrt(2)));
}

DEVICE_TEST("randint covers its range evenly") {
  const Tensor x = randint(-2, 3, {kCount});
  CHECK(x.dtype() == DType::i64);
  CHECK(amin(x).item<int>() == -2);
  CHECK(amax(x).item<int>() == 2);
  for (int value = -2; value < 3; ++value) CHECK(has_mean(x == value, 0.2, 0.4));
  CHECK(amax(randint(256, {kCount}, {DType::u8})).item<int>() == 255);
  const Tensor wide = randint(std::int64_t{1} << 48, {kCount});
  CHECK(has_mean(wide % 2, 0.5, 0.5));
  CHECK(has_mean(wide >= std::int64_t{1} << 47, 0.5, 0.5));
  CHECK_ERROR(randint(3, 3, {1}), "randint");
  CHECK_ERROR(randint(INT64_MIN, INT64_MAX, {1}), "limit");
  CHECK_ERROR(randint(1000, {1}, {DType::u8}), "randint");
}

DEVICE_TEST("randperm permutes, and favours no order") {
  for (const std::int64_t count : {0, 1, 2, 7, 1000, 50001}) {
    auto values = randperm(count).to_vector<std::int64_t>();
    if (count > 2) CHECK_FALSE(std::ranges::is_sorted(values));
    std::ranges::sort(values);
    CHECK_SAME(tensor(values), arange(count));
  }
  std::vector<std::int64_t> orders(1200);
  for (std::int64_t& order : orders) {
    const auto values = randperm(3).to_vector<std::int64_t>();
    order = 3 * values[0] + values[1];
  }
  for (const int order : {1, 2, 3, 5, 6, 7}) CHECK(has_mean(tensor(orders) == order, 1.0 / 6, 0.38));
  CHECK_ERROR(randperm(-1), "randperm");
}

DEVICE_TEST("a seed repeats its draws, and draws differ from one another") {
  manual_seed(7);
  const Tensor first = randn({100});
  const Tensor second = randn({100});
  CHECK_FALSE(equal(first, second));
  manual_seed(7);
  CHECK_SAME(randn({100}), first);
  CHECK_SAME(randn({100}), second);
  manual_seed(7 + (std::uint64_t{1} << 32));
  CHECK_FALSE(equal(randn({100}), first));
}

DEVICE_TEST("a generator is a stream of its own, whose copy resumes it") {
  const Tensor undisturbed = rand({10});
  manual_seed(0);
  Generator generator{.seed = 5};
  const Tensor first = rand({10}, {.generator = &generator});
  CHECK_SAME(rand({10}), undisturbed);

  Generator copy = generator;
  const Tensor second = rand({10}, {.generator = &generator});
  CHECK_FALSE(equal(first, second));
  CHECK_SAME(rand({10}, {.generator = &copy}), second);
  CHECK(fork_generator().seed != fork_generator().seed);
}

CUDA_TEST("both devices draw the same numbers") {
  const auto draw = [](Device device) {
    manual_seed(3);
    return std::vector{rand({1001}, {.device = device}),        rand({1001}, {DType::f64, device}),
                       rand({1001}, {DType::bf16, device}),     randn({1001}, {.device = device}),
                       randint(10, {1001}, {.device = device}), randperm(1001, {.device = device})};
  };
  const auto on_cpu = draw(Device::cpu);
  const auto on_gpu = draw(Device::cuda);
  for (std::size_t i = 0; i < on_cpu.size(); ++i) {
    CAPTURE(i);
    CHECK_CLOSE(on_gpu[i], on_cpu[i]);
  }
}
