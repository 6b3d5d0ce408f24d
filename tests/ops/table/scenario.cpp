#include "ops/table/scenario.h"

#include <reel/core/creation.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace reel::testing {
namespace {

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr std::array kSpecials{kNaN, kInf,  -kInf,  0.0,  -0.0,  1.0,  -1.0,  0.5,   -2.5,
                               3.0,  1e-30, -1e-30, 1e30, -1e30, 20.0, -20.0, 100.0, -100.0};

bool is_pointwise(const OpCase& op) { return op.family == Family::unary || op.family == Family::binary; }
bool is_integer(Scenario scenario) { return scenario >= Scenario::i64 && scenario <= Scenario::boolean; }
bool is_number(const Input& input) { return input.domain != Domain::index && input.domain != Domain::mask; }

std::int64_t resolve(std::int64_t size, Scenario scenario) {
  if (size >= 0) return size;
  using Extents = std::array<std::int64_t, 8>;  // N, C, K, H, W, R, D, L
  const auto extent = static_cast<std::size_t>(size - N);
  switch (scenario) {
    case Scenario::empty: return Extents{0, 3, 4, 5, 6, 0, 5, 0}[extent];
    case Scenario::aligned: return Extents{16, 8, 64, 16, 24, 256, 512, 1 << 19}[extent];
    case Scenario::odd: return Extents{7, 3, 5, 45, 37, 1031, 67, 100003}[extent];
    default: return Extents{2, 3, 4, 5, 6, 3, 5, 7}[extent];
  }
}

DType dtype_for(const Input& input, Scenario scenario) {
  if (!is_number(input)) return input.domain == Domain::mask ? DType::boolean : DType::i64;
  switch (scenario) {
    case Scenario::i64: return DType::i64;
    case Scenario::i32: return DType::i32;
    case Scenario::u8: return DType::u8;
    case Scenario::boolean: return DType::boolean;
    default: return scenario >= Scenario::specials ? DType::f32 : DType::f64;
  }
}

/// Values in (-2, 2), each near an odd multiple of 1/128. The first 256 take each multiple once.
class ValueStream {
 public:
  explicit ValueStream(std::uint64_t seed) : state_(seed) {
    std::iota(unused_.begin(), unused_.end(), 0);
    for (std::size_t i = unused_.size(); i > 1; --i) std::swap(unused_[i - 1], unused_[bits() % i]);
  }

  double next() {
    const std::uint64_t random = bits();
    auto cell = static_cast<int>(random % kCells);
    if (!unused_.empty()) {
      cell = unused_.back();
      unused_.pop_back();
    }
    // The jitter fills the mantissa, so that arithmetic in a narrower type shows.
    const double jitter = (static_cast<double>(random >> 11) * 0x1p-53 - 0.5) / 256;
    return (2 * cell - 255) / 128.0 + jitter;
  }

 private:
  static constexpr std::size_t kCells = 256;

  /// SplitMix64.
  std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  std::uint64_t state_;
  std::vector<int> unused_ = std::vector<int>(kCells);
};

double into_domain(double value, const Input& input, Scenario scenario) {
  switch (input.domain) {
    case Domain::mask: return value > 0 ? 1 : 0;
    case Domain::index: return std::floor((value + 2) / 4 * static_cast<double>(resolve(input.limit, scenario)));
    case Domain::positive: value = value / 2 + 1.25; break;
    case Domain::nonzero: value += std::copysign(0.5, value); break;
    case Domain::real: break;
  }
  if (!is_integer(scenario)) return value;
  if (scenario == Scenario::boolean) return value > 0 || input.domain == Domain::nonzero ? 1 : 0;
  return std::round(3 * (scenario == Scenario::u8 ? std::abs(value) : value));
}

void make_extreme(std::vector<double>& values, Scenario scenario) {
  if (scenario == Scenario::nan) values[1] = kNaN;
  if (scenario == Scenario::infinity) values[1] = kInf;
  if (scenario == Scenario::negative_infinity) values[1] = -kInf;
  if (scenario == Scenario::huge || scenario == Scenario::tiny) {
    for (double& value : values) value *= scenario == Scenario::huge ? 1e15 : 1e-15;
  }
}

/// Special values that vary along dimension `axis` alone.
void fill_with_specials(std::vector<double>& values, std::size_t axis) {
  std::size_t period = 1;
  for (std::size_t i = 0; i < axis; ++i) period *= kSpecials.size();
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = kSpecials[i / period % kSpecials.size()];
}

Shape shape_for(const OpCase& op, const Input& input, Scenario scenario) {
  if (scenario == Scenario::specials) {
    return Shape::filled(static_cast<std::size_t>(std::ranges::count_if(op.inputs, is_number)), kSpecials.size());
  }
  Shape shape = input.shape;
  for (std::int64_t& size : shape) size = resolve(size, scenario);
  return shape;
}

}  // namespace

std::string to_string(Scenario scenario) {
  constexpr std::array<const char*, kScenarioCount> kNames{
      "plain", "empty", "aligned", "odd", "i64", "i32", "u8", "bool", "specials", "nan", "inf", "-inf", "huge", "tiny"};
  return kNames[static_cast<std::size_t>(scenario)];
}

bool applies(const OpCase& op, Scenario scenario) {
  if ((op.traits & kRandom) != 0) return false;
  if (scenario == Scenario::plain) return true;
  if (scenario == Scenario::empty) {
    return std::ranges::any_of(op.inputs, [&](const Input& input) {
      return shape_for(op, input, Scenario::empty) != shape_for(op, input, Scenario::plain);
    });
  }
  if (scenario == Scenario::aligned || scenario == Scenario::odd) return (op.traits & kLarge) != 0;
  if (is_integer(scenario)) return (op.traits & kIntegers) != 0;
  return (op.traits & kExtreme) != 0 && is_pointwise(op) == (scenario == Scenario::specials);
}

std::vector<Tensor> make_inputs(const OpCase& op, Scenario scenario, std::uint64_t seed) {
  ValueStream stream{seed};
  std::vector<Tensor> tensors;
  std::size_t special_axis = 0;
  for (const Input& input : op.inputs) {
    const Shape shape = shape_for(op, input, scenario);
    std::vector<double> values(std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies{}));
    for (double& value : values) value = into_domain(stream.next(), input, scenario);
    if (scenario == Scenario::specials && is_number(input)) fill_with_specials(values, special_axis++);
    if (tensors.empty()) make_extreme(values, scenario);
    tensors.push_back(from_host(values.data(), DType::f64, shape, {dtype_for(input, scenario), Device::cpu}));
  }
  return tensors;
}

}  // namespace reel::testing
