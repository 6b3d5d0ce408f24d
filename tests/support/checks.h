#pragma once

#include <doctest/doctest.h>
#include <reel/core/tensor.h>

#include <functional>
#include <string>
#include <string_view>

namespace reel::testing {

/// Two values are close if |actual - expected| <= absolute + relative * |expected|, or if both are NaN.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

/// The gap between 1 and the next value of a floating `dtype`; 0 for the others.
double epsilon(DType dtype);

/// Empty if the shapes are the same and all values close; otherwise one line on the worst element. The tensors may
/// differ in device and dtype. The comparison runs on the host, so it depends on none of the ops under test.
std::string mismatch(const Tensor& actual, const Tensor& expected, Tolerance tolerance);
/// With `tolerance` as both the absolute and the relative one.
std::string mismatch(const Tensor& actual, const Tensor& expected, double tolerance);
/// With the tolerance of the coarser dtype: 1e-10 for f64, 1e-5 for f32, two epsilons for 16 bits, and 0 for integers.
std::string mismatch(const Tensor& actual, const Tensor& expected);

/// Empty if `action`, or the `synchronize` after it, throws a `reel::Error` whose message contains `part`.
std::string missing_error(const std::function<void()>& action, std::string_view part);

/// One doctest assertion, which fails with `problem` unless that is empty.
void check_no_problem(const char* file, int line, std::string_view subject, const std::string& problem);

}  // namespace reel::testing

/// CHECK_CLOSE(actual, expected): the same shape, and the same values up to the rounding of their dtypes.
#define CHECK_CLOSE(...) \
  ::reel::testing::check_no_problem(__FILE__, __LINE__, #__VA_ARGS__, ::reel::testing::mismatch(__VA_ARGS__))
/// CHECK_CLOSE_TOL(actual, expected, tolerance)
#define CHECK_CLOSE_TOL(actual, expected, ...) CHECK_CLOSE(actual, expected, __VA_ARGS__)
/// CHECK_SAME(actual, expected): the same shape and exactly the same values.
#define CHECK_SAME(...) CHECK_CLOSE(__VA_ARGS__, 0.0)

/// `expression` throws a `reel::Error` that mentions `part`, at once or when the device catches up.
#define CHECK_ERROR(expression, part)                                \
  ::reel::testing::check_no_problem(__FILE__, __LINE__, #expression, \
                                    ::reel::testing::missing_error([&] { static_cast<void>(expression); }, part))
