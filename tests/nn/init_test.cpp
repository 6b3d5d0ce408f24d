#include <reel/autograd.h>
#include <reel/nn/init.h>

#include <cmath>
#include <numbers>

#include "support/testing.h"

namespace reel::testing {
namespace {

namespace init = nn::init;

double deviation_of(const Tensor& x) { return std::sqrt(var(x).item<double>()); }
doctest::Approx near(double value) { return doctest::Approx(value).epsilon(0.01).scale(0); }

DEVICE_TEST("Xavier's and He's initializers scale with the fans, inside a tape too") {
  const Parameter weight{empty({200, 50, 3, 3}).channels_last()};
  const Tape tape;
  init::xavier_normal_(weight, 2);
  CHECK(deviation_of(weight) == near(2 * std::sqrt(2.0 / (450 + 1800))));
  init::xavier_uniform_(weight);
  CHECK(max(abs(weight)).item<double>() == near(std::sqrt(6.0 / (450 + 1800))));
  init::kaiming_normal_(weight, {.mode = init::Fan::out, .nonlinearity = init::Nonlinearity::tanh});
  CHECK(deviation_of(weight) == near(5.0 / 3 / std::sqrt(1800)));
  init::kaiming_uniform_(weight, {.a = std::sqrt(5)});
  CHECK(max(abs(weight)).item<double>() == near(1 / std::sqrt(450)));
  init::ones_(weight);
  CHECK(all(weight == 1).item<bool>());
}

DEVICE_TEST("a truncated normal value lies at the quantile that was drawn") {
  const auto cdf = [](const Operand& x) { return erf((x - 1.0) / (0.5 * std::numbers::sqrt2)); };
  for (const auto& [low, high] : {std::pair{0.0, 1.5}, {2.5, 4.0}, {-100.0, 100.0}}) {
    const Tensor x = empty({10000}, {.dtype = DType::f64});
    manual_seed(5);
    init::trunc_normal_(x, 1, 0.5, low, high);
    manual_seed(5);
    const Tensor first = cdf(full_like(x, low));
    CHECK(allclose((cdf(x) - first) / (cdf(full_like(x, high)) - first), rand_like(x), 0, 1e-7));
  }
}

DEVICE_TEST("orthogonal weights have orthonormal rows or columns") {
  for (const Shape& shape : {Shape{7, 7}, Shape{5, 3, 2, 2}, Shape{33, 4}, Shape{1, 3}, Shape{130, 130}}) {
    const Tensor weight = empty(shape, {.dtype = DType::f64});
    init::orthogonal_(weight, 3);
    const Tensor matrix = weight.flatten(1);
    const Tensor lines = matrix.size(0) <= matrix.size(1) ? matrix : matrix.t();
    CHECK(allclose(matmul(lines, lines.t()), 9 * eye(lines.size(0), options_of(lines)), 0, 1e-10));
  }
}

DEVICE_TEST("Dirac filters pass each group's channels on") {
  const Tensor weight = ones({6, 2, 3, 3}).channels_last();
  init::dirac_(weight, 2);
  const Tensor x = randn({1, 4, 5, 5});
  const Tensor nothing = zeros({1, 1, 5, 5});
  CHECK_CLOSE(conv2d(x, weight, {}, {.padding = 1, .groups = 2}),
              cat({x.narrow(1, 0, 2), nothing, x.narrow(1, 2, 2), nothing}, 1));
}

TEST_CASE("initializers name what they cannot do") {
  CHECK_ERROR(init::xavier_normal_(ones({3})), "xavier_normal_: the weight [3] needs at least 2 dimensions");
  CHECK_ERROR(init::dirac_(ones({3, 1, 3}), 2), "cannot be split into 2 groups");
  CHECK_ERROR(init::trunc_normal_(ones({3}), 0, 0.02, 1, 2), "holds next to nothing");
  CHECK_ERROR(init::zeros_(arange(3)), "a floating type is needed");
}

}  // namespace
}  // namespace reel::testing
