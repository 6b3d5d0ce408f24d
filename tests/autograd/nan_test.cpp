#include <reel/autograd.h>

#include <cmath>

#include "support/testing.h"

namespace reel::testing {
namespace {

MODE_TEST("with NaN detection, the first op to produce one throws") {
  const auto forward = mode([](const Tensor& x) { return sum(exp(log(x - 1))); });
  const Parameter zero{zeros({2})};
  const auto backward = mode([&] {
    Tape tape;
    tape.backward(sqrt(sum(square(zero))));
  });
  for (int call = 0; call < kCallsToReplay; ++call) CHECK(std::isnan(forward(tensor({0.F, 3.F})).item<float>()));

  set_detect_nan(true);
  CHECK_CLOSE(forward(tensor({1.F, 3.F})), tensor(2.F));
  CHECK_ERROR(forward(tensor({0.F, 3.F})), "log: produced a NaN from f32[2] from -1 to 2");
  CHECK_ERROR(forward(tensor({NAN, 3.F})), "sub: produced a NaN from f32[2] that has a NaN already, 1");
  CHECK_ERROR(backward(), "in the backward pass of square");
  CHECK_ERROR(zeros({1}).div_(0), "div: produced a NaN");
  CHECK_SAME(nan_to_num(tensor({NAN})), zeros({1}));
  set_detect_nan(false);
}

}  // namespace
}  // namespace reel::testing
