#include "ops/conv_ways.h"

#include <reel/internal/apply.h>

#include <map>

#include "support/dice.h"
#include "support/testing.h"

namespace reel::testing {
namespace {

using Form = ops::Conv::Form;

/// Small whole numbers, whose sums are exact in any order.
Tensor integers(const Shape& shape) { return randint(-2, 3, shape).to(DType::f32).channels_last(); }

DEVICE_TEST("every way to convolve gives what the plain one does") {
  Dice dice(7);
  std::map<std::string, int> uses;
  for (int trial = 0; trial < 40; ++trial) {
    CAPTURE(trial);
    const std::int64_t kernel = dice.between(1, 5);
    const std::int64_t stride = dice.between(1, 2);
    const Window window = Window::checked("test", 2, {std::min<std::int64_t>(kernel, 3), kernel}, stride,
                                          trial % 4 == 0 ? 0 : kernel / 2, 1);
    const Tensor x = integers({2, dice.between(1, 3), 5, 16});
    const Tensor w = integers({trial % 2 == 0 ? 8 : dice.between(2, 5), x.size(1), window.axes[0].kernel, kernel});
    const Tensor y = integers(joined({2, w.size(0)}, window.count("test", x.shape())));
    for (const auto& [form, a, b, result] :
         {std::tuple(Form::forward, x, w, y), {Form::input_gradient, y, w, x}, {Form::weight_gradient, x, y, w}}) {
      const ops::Conv conv{window, form, 1, extents_of(result.shape(), 2)};
      const std::array inputs{a, b};
      const ops::ConvShapes shapes = ops::ConvShapes::of(conv, inputs);
      const auto check = [&, expected = apply(conv, inputs)[0]](const Op& way) {
        CAPTURE(std::string(way.name()));
        CHECK_CLOSE_TOL(apply(way, inputs)[0], expected, 1e-4);
        ++uses[way.name()];
      };
      check(ops::ConvBy<ops::OneProduct>{conv});
      if (ops::PaddedChannels::suits(shapes)) check(ops::ConvBy<ops::PaddedChannels>{conv});
      if (ops::PackedPixels::suits(conv, shapes)) check(ops::ConvBy<ops::PackedPixels>{conv});
      if (ops::ShiftedViews::suits(conv, shapes)) check(ops::ConvBy<ops::ShiftedViews>{conv});
    }
  }
  CHECK(uses.size() == 4);
  for (const auto& [way, count] : uses) CHECK(count >= 10);
}

}  // namespace
}  // namespace reel::testing
