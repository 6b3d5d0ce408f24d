#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ops/table/evaluate.h"
#include "ops/table/scenario.h"
#include "support/testing.h"

namespace reel::testing {

/// Runs checks on the cases of one family, reporting each failure in one line.
class FamilyRun {
 public:
  explicit FamilyRun(Family family) : family_(family) {}

  /// `find_problem` returns what is wrong with a case, or nothing. An exception fails that case alone.
  /// Cases that `scenario` does not apply to are left out.
  void each_case(Scenario scenario, const std::string& variant,
                 const std::function<std::string(const OpCase&)>& find_problem);

 private:
  Family family_;
  int failures_ = 0;
};

/// How far a tensor may be from the exact one, as a share of that one's largest magnitude, or of `least_scale`.
/// Sums cancel, so an element's own magnitude says little about its rounding error.
struct Accuracy {
  double share = 0;
  double least_scale = 0;
};

/// 16-bit types round a few times, as they accumulate in f32. The others also round at each step of a sum.
Accuracy accuracy_of(DType dtype, Scenario scenario = Scenario::plain);

std::string mismatch(const Tensor& actual, const Tensor& exact, Accuracy accuracy);

/// The first of the result and the gradients that is off.
std::string mismatch(const Outcome& actual, const Outcome& exact, Accuracy accuracy);

/// `problem` with `subject` in front, or nothing.
std::string about(const std::string& subject, const std::string& problem);

}  // namespace reel::testing

#define REEL_FAMILY_CASE(family, cases, name, body) \
  cases(#family ": " name, ::reel::testing::FamilyRun run{::reel::testing::Family::family}; body(run))

#define REEL_FAMILY_CASES(cases, name, body)         \
  static void body(::reel::testing::FamilyRun& run); \
  REEL_FAMILIES(REEL_FAMILY_CASE, cases, name, body) \
  static void body(::reel::testing::FamilyRun& run)

/// Registers "FAMILY: name [DEVICE]" for each family and device. The body sees a `FamilyRun& run`.
#define OP_TEST(name) REEL_FAMILY_CASES(REEL_DEVICE_CASES, name, DOCTEST_ANONYMOUS(op_test_))
#define CPU_OP_TEST(name) REEL_FAMILY_CASES(REEL_CPU_CASE, name, DOCTEST_ANONYMOUS(op_test_))
