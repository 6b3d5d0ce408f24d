#include "support/checks.h"

#include <reel/core/error.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <sstream>

namespace reel::testing {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The error in units of the tolerance: above 1 is too much.
double excess(double actual, double expected, Tolerance tolerance) {
  if (actual == expected || (std::isnan(actual) && std::isnan(expected))) return 0;
  if (!std::isfinite(actual) || !std::isfinite(expected)) return kInfinity;
  const double allowed = tolerance.absolute + tolerance.relative * std::abs(expected);
  return allowed > 0 ? std::abs(actual - expected) / allowed : kInfinity;
}

Dims position_of(std::size_t flat, const Shape& shape) {
  Dims position = shape;
  auto rest = static_cast<std::int64_t>(flat);
  for (std::size_t dim = shape.size(); dim-- > 0; rest /= shape[dim]) position[dim] = rest % shape[dim];
  return position;
}

double default_tolerance(DType dtype) {
  if (dtype == DType::f64) return 1e-10;
  return dtype == DType::f32 ? 1e-5 : 2 * epsilon(dtype);
}

}  // namespace

double epsilon(DType dtype) {
  switch (dtype) {
    case DType::f64: return 0x1p-52;
    case DType::f32: return 0x1p-23;
    case DType::f16: return 0x1p-10;
    case DType::bf16: return 0x1p-7;
    default: return 0;
  }
}

std::string mismatch(const Tensor& actual, const Tensor& expected, Tolerance tolerance) {
  if (actual.shape() != expected.shape()) {
    return "shape " + to_string(actual.shape()) + ", expected " + to_string(expected.shape());
  }
  const auto got = actual.to_vector<double>();
  const auto wanted = expected.to_vector<double>();
  std::size_t wrong = 0;
  std::size_t worst = 0;
  double worst_excess = 1;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double error = excess(got[i], wanted[i], tolerance);
    if (error > 1) ++wrong;
    if (error > worst_excess) {
      worst_excess = error;
      worst = i;
    }
  }
  if (wrong == 0) return {};

  std::ostringstream text;
  text.precision(actual.dtype() == DType::f64 ? 15 : 9);
  text << wrong << " of " << actual.shape() << " differ; at " << position_of(worst, actual.shape()) << " got "
       << got[worst] << ", expected " << wanted[worst];
  text.precision(2);
  text << " +- " << tolerance.absolute + tolerance.relative * std::abs(wanted[worst]);
  return text.str();
}

std::string mismatch(const Tensor& actual, const Tensor& expected, double tolerance) {
  return mismatch(actual, expected, Tolerance{.absolute = tolerance, .relative = tolerance});
}

std::string mismatch(const Tensor& actual, const Tensor& expected) {
  return mismatch(actual, expected, std::max(default_tolerance(actual.dtype()), default_tolerance(expected.dtype())));
}

std::string missing_error(const std::function<void()>& action, std::string_view part) {
  const std::string wanted = "expected an error with \"" + std::string(part) + "\", got ";
  try {
    action();
    synchronize();
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(part) != std::string_view::npos) return {};
    return wanted + '"' + error.what() + '"';
  } catch (const std::exception& error) {
    return wanted + "one that is no reel::Error: \"" + error.what() + '"';
  }
  return wanted + "none";
}

void check_no_problem(const char* file, int line, std::string_view subject, const std::string& problem) {
  if (problem.empty()) {
    CHECK(problem.empty());  // Counts the assertion.
  } else {
    const std::string message = std::string(subject) + ": " + problem;
    ADD_FAIL_CHECK_AT(file, line, message);
  }
}

}  // namespace reel::testing
