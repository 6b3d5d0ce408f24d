#include <reel/core.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>
#include <reel/nn/init.h>

#include <cmath>
#include <numbers>

namespace reel::nn::init {
namespace {

using std::numbers::sqrt2;
using std::numbers::sqrt3;

void require_weight(const char* op, const Tensor& weight, int least_dims) {
  require_floating(op, "the weight", weight);
  if (weight.dim() < least_dims) fail("{}: the weight {} needs at least {} dimensions", op, weight.shape(), least_dims);
}

/// At least 1, so that an empty weight is no special case.
double fan_of(const char* op, const Tensor& weight, Fan fan) {
  require_weight(op, weight, 2);
  if (weight.numel() == 0) return 1;
  return static_cast<double>(weight.numel()) / static_cast<double>(weight.size(fan == Fan::in ? 0 : 1));
}

double xavier_deviation(const char* op, const Tensor& weight, double gain) {
  return gain * std::sqrt(2 / (fan_of(op, weight, Fan::in) + fan_of(op, weight, Fan::out)));
}

double kaiming_deviation(const char* op, const Tensor& weight, const KaimingOptions& options) {
  return calculate_gain(options.nonlinearity, options.a) / std::sqrt(fan_of(op, weight, options.mode));
}

void centred_uniform(const Tensor& weight, double deviation) {
  uniform_(weight, -sqrt3 * deviation, sqrt3 * deviation);
}

/// Winitzki's approximation, good to 0.2%, and then Newton's method.
expr::Expr inverse_erf(X y) {
  constexpr double kShape = 0.147;
  const expr::Expr logarithm = log1p(-y * y);
  const expr::Expr half = 2 / (std::numbers::pi * kShape) + 0.5 * logarithm;
  expr::Expr x = sign(y) * sqrt(maximum(sqrt(half * half - logarithm / kShape) - half, 0));
  for (int step = 0; step < 2; ++step) x = x - (erf(x) - y) * exp(x * x) * (0.5 / std::numbers::inv_sqrtpi);
  return x;
}

/// Gram-Schmidt by halves, so that nearly all the work is matrix products. Projecting twice removes rounding's share.
void orthonormalize(const Tensor& rows) {
  const std::int64_t half = rows.size(0) / 2;
  if (half == 0) {
    rows.div_(sqrt(sum(square(rows))));
    return;
  }
  const Tensor done = rows.narrow(0, 0, half);
  const Tensor rest = rows.slice(0, half, rows.size(0));
  orthonormalize(done);
  for (int pass = 0; pass < 2; ++pass) rest.sub_(matmul(linear(rest, done), done));
  orthonormalize(rest);
}

}  // namespace

double calculate_gain(Nonlinearity nonlinearity, double negative_slope) {
  switch (nonlinearity) {
    case Nonlinearity::tanh: return 5.0 / 3;
    case Nonlinearity::relu: return sqrt2;
    case Nonlinearity::leaky_relu: return std::sqrt(2 / (1 + negative_slope * negative_slope));
    case Nonlinearity::linear:
    case Nonlinearity::sigmoid: break;
  }
  return 1;
}

void constant_(const Tensor& x, double value) {
  require_floating("constant_", "the target", x);
  const Untaped untaped;
  x.fill_(value);
}

void uniform_(const Tensor& x, double low, double high) {
  const Untaped untaped;
  x.uniform_(low, high);
}

void normal_(const Tensor& x, double mean, double deviation) {
  const Untaped untaped;
  x.normal_(mean, deviation);
}

void trunc_normal_(const Tensor& x, double mean, double deviation, double low, double high) {
  require_floating("trunc_normal_", "the target", x);
  const auto erf_at = [&](double bound) { return std::erf((bound - mean) / (sqrt2 * deviation)); };
  // Further out, doubles no longer tell the values of the distribution function apart.
  constexpr double kLeastShare = 1e-9;
  if (!(deviation > 0 && erf_at(high) - erf_at(low) > 2 * kLeastShare)) {
    fail("trunc_normal_: [{}, {}] holds next to nothing of a normal distribution with mean {} and deviation {}", low,
         high, mean, deviation);
  }
  const auto math = [](X draw, X first, X last, X centre, X scale, X least, X most) {
    constexpr double kBelowOne = 1 - 0x1p-52;
    const expr::Expr y = minimum(maximum(first + draw * (last - first), -kBelowOne), kBelowOne);
    return minimum(maximum(centre + scale * inverse_erf(y), least), most);
  };
  const Untaped untaped;
  x.copy_(map_to(x.dtype(), {"trunc_normal"}, math, rand(x.shape(), {.dtype = DType::f64, .device = x.device()}),
                 erf_at(low), erf_at(high), mean, sqrt2 * deviation, low, high));
}

void xavier_uniform_(const Tensor& weight, double gain) {
  centred_uniform(weight, xavier_deviation("xavier_uniform_", weight, gain));
}

void xavier_normal_(const Tensor& weight, double gain) {
  normal_(weight, 0, xavier_deviation("xavier_normal_", weight, gain));
}

void kaiming_uniform_(const Tensor& weight, const KaimingOptions& options) {
  centred_uniform(weight, kaiming_deviation("kaiming_uniform_", weight, options));
}

void kaiming_normal_(const Tensor& weight, const KaimingOptions& options) {
  normal_(weight, 0, kaiming_deviation("kaiming_normal_", weight, options));
}

void orthogonal_(const Tensor& weight, double gain) {
  require_weight("orthogonal_", weight, 2);
  if (weight.numel() == 0) return;
  const Untaped untaped;
  const std::int64_t rows = weight.size(0);
  const std::int64_t columns = weight.numel() / rows;
  // On the CPU, where the many small products cost no launch and no tuning.
  const Tensor basis =
      randn({std::min(rows, columns), std::max(rows, columns)}, {.dtype = DType::f64, .device = Device::cpu});
  orthonormalize(basis);
  weight.copy_((rows <= columns ? basis : basis.t()).reshape(weight.shape()) * gain);
}

void dirac_(const Tensor& weight, std::int64_t groups) {
  require_weight("dirac_", weight, 3);
  if (groups < 1 || weight.size(0) % groups != 0) {
    fail("dirac_: the filters of weight {} cannot be split into {} groups", weight.shape(), groups);
  }
  if (weight.numel() == 0) return;
  const Untaped untaped;
  Tensor centres = weight.zero_();
  while (centres.dim() > 2) centres = centres.select(2, centres.size(2) / 2);
  const TensorOptions beside{.device = weight.device()};
  centres.copy_((arange(weight.size(0), beside) % (weight.size(0) / groups)).unsqueeze(1) ==
                arange(weight.size(1), beside));
}

}  // namespace reel::nn::init
