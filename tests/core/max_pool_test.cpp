#include <reel/autograd.h>

#include <cmath>
#include <limits>
#include <random>

#include "support/testing.h"

namespace reel::testing {
namespace {

/// The pooled values and the gradient of their weighted sum, end to end.
Tensor pooled_and_gradient(const Tensor& x, Size2 kernel, const MaxPoolOptions& options) {
  Tape tape;
  tape.watch(x);
  const Tensor y = max_pool2d(x, kernel, options);
  const Tensor weights = (arange(y.numel(), {.device = x.device()}) % 3 + 1).view(y.shape());
  return cat({y.flatten(), tape.backward(sum(y * weights))[x].flatten()});
}

MODE_TEST("max pooling tells -inf from the lowest number, and gives such a window's gradient to its first element") {
  const auto pool = mode([](const Tensor& x) { return pooled_and_gradient(x, {1, 2}, {.padding = Size2{0, 1}}); });
  for (const DType dtype : {DType::f32, DType::f64}) {
    const double lowest =
        dtype == DType::f32 ? std::numeric_limits<float>::lowest() : std::numeric_limits<double>::lowest();
    const double none = -std::numeric_limits<double>::infinity();
    for (int call = 0; call < kCallsToReplay; ++call) {
      const Tensor x = tensor({none, none, lowest, none, none}, {.dtype = dtype}).view({1, 1, 1, 5});
      CHECK(pool(x).to_vector<double>() == std::vector<double>{none, lowest, none, 1, 0, 2, 3, 0});
    }
  }
}

CUDA_TEST("max pooling with many ties agrees with the CPU for random windows, eager and compiled") {
  std::mt19937 random(4);
  const auto from = [&](std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(random() % (high - low + 1));
  };
  for (int round = 0; round < 40; ++round) {
    const Size2 kernel{from(1, 4), from(1, 4)};
    const MaxPoolOptions options{.stride = round % 3 == 0 ? kernel : Size2{from(1, 4), from(1, 4)},
                                 .padding = Size2{from(0, kernel.h / 2), from(0, kernel.w / 2)},
                                 .ceil_mode = round % 4 == 1};
    const Shape shape{from(1, 3), round % 2 == 0 ? 8 * from(1, 8) : from(1, 7), from(4, 12), from(4, 12)};
    const Tensor x = randint(3, shape, {.dtype = round % 5 < 2 ? DType::bf16 : DType::f32});
    const Tensor expected = pooled_and_gradient(x.to(Device::cpu), kernel, options);
    const auto step = compile([&](const Tensor& input) { return pooled_and_gradient(input, kernel, options); });
    INFO("round ", round);
    for (int call = 0; call < kCallsToReplay; ++call) CHECK_CLOSE_TOL(step(x), expected, 0);
  }
}

}  // namespace
}  // namespace reel::testing
