#include "ops/table/rows.h"

namespace reel::testing {

constexpr int kAnyValue = kExtreme | kIntegers;

std::vector<OpCase> unary_cases() {
  const Input x = real({R, D});
  const Input p = positive({R, D});
  return {
      {"neg", FN(-a), {x}, kAnyValue},
      {"abs", FN(abs(a)), {x}, kAnyValue},
      {"sign", FN(sign(a)), {x}, kAnyValue},
      {"square", FN(square(a)), {x}, kAnyValue},
      {"reciprocal", FN(reciprocal(a)), {nonzero({R, D})}, kAnyValue},
      {"sqrt", FN(sqrt(a)), {p}, kAnyValue},
      {"rsqrt", FN(rsqrt(a)), {p}, kExtreme},
      {"exp", FN(exp(a)), {x}, kAnyValue | kLarge},
      {"exp 0-d", FN(exp(a)), {real({})}},
      {"expm1", FN(expm1(a)), {x}, kExtreme},
      {"log", FN(log(a)), {p}, kAnyValue},
      {"log1p", FN(log1p(a)), {p}, kExtreme},
      {"sin", FN(sin(a)), {x}, kExtreme},
      {"cos", FN(cos(a)), {x}, kExtreme},
      {"erf", FN(erf(a)), {x}, kExtreme},
      {"floor", FN(floor(a)), {x}, kAnyValue},
      {"ceil", FN(ceil(a)), {x}, kAnyValue},
      {"round", FN(round(a)), {x}, kAnyValue},
      {"logical_not", FN(logical_not(a)), {x}, kAnyValue},
      {"isnan", FN(isnan(a)), {x}, kAnyValue},
      {"isfinite", FN(isfinite(a)), {x}, kAnyValue},
      {"relu", FN(relu(a)), {x}, kAnyValue},
      {"relu image", FN(relu(a)), {real({N, C, H, W})}, kLarge},
      {"leaky_relu", FN(leaky_relu(a)), {x}, kExtreme},
      {"leaky_relu steep", FN(leaky_relu(a, 1.5)), {x}},
      {"sigmoid", FN(sigmoid(a)), {x}, kAnyValue},
      {"tanh", FN(tanh(a)), {x}, kExtreme},
      {"silu", FN(silu(a)), {x}, kExtreme},
      {"gelu", FN(gelu(a)), {real({L})}, kExtreme | kLarge},
      {"gelu tanh", FN(gelu(a, GeluApproximation::tanh)), {x}, kExtreme},
      {"softplus", FN(softplus(a)), {x}, kExtreme},
  };
}

std::vector<OpCase> binary_cases() {
  const Input x = real({R, D});
  const Input p = positive({R, D});
  const Input divisor = nonzero({R, D});
  return {
      {"add", FN(a + b), {x, x}, kAnyValue | kLarge},
      {"add row", FN(a + b), {x, real({D})}, kLarge},
      {"add channel", FN(a + b), {real({N, C, H, W}), real({C, 1, 1})}, kLarge},
      {"add integer", FN(a + 3), {x}, kIntegers},
      {"sub", FN(a - b), {x, x}, kAnyValue},
      {"sub from number", FN(0.3 - a), {x}, kIntegers},
      {"mul", FN(a * b), {x, x}, kAnyValue},
      {"mul itself", FN(a * a), {x}},
      {"mul column", FN(a * b), {x, real({R, 1})}, kLarge},
      {"mul outer", FN(a * b), {real({R, 1}), real({1, D})}, kLarge},
      {"mul transposed", FN(a * b.t()), {x, real({D, R})}, kLarge},
      {"mul 0-d", FN(a * b), {p, real({})}, kLarge},
      {"mul rank 8", FN(a * b), {real({2, 1, 2, 1, 2, 1, 2, 1}), real({2, 1, 2, 1, 2, 1, 2})}},
      {"mul mask", FN(a * b), {x, mask({R, D})}, kIntegers},
      {"mul number", FN(a * 0.1), {x}, kIntegers},
      {"div", FN(a / b), {x, divisor}, kAnyValue},
      {"div by number", FN(a / 3), {x}, kIntegers},
      {"div of number", FN(2 / a), {divisor}},
      {"floor_divide", FN(floor_divide(a, b)), {constant(x), constant(divisor)}, kAnyValue},
      {"floor_divide by number", FN(floor_divide(a, 3)), {constant(x)}, kIntegers},
      {"remainder", FN(a % b), {x, divisor}, kAnyValue},
      {"remainder by number", FN(a % 3), {x}, kIntegers},
      {"pow", FN(pow(a, b)), {p, x}, kAnyValue},
      {"pow 0", FN(pow(a, 0)), {x}, kExtreme},
      {"pow 2", FN(pow(a, 2)), {x}, kAnyValue},
      {"pow 3", FN(pow(a, 3)), {x}, kAnyValue},
      {"pow -1.5", FN(pow(a, -1.5)), {p}, kIntegers},
      {"pow of number", FN(pow(2.5, a)), {x}, kExtreme},
      {"maximum", FN(maximum(a, b)), {x, x}, kAnyValue},
      {"maximum tie", FN(maximum(a, detach(a)) + minimum(detach(b), b)), {x, x}, kKinked},
      {"minimum", FN(minimum(a, b)), {x, x}, kAnyValue},
      {"minimum number", FN(minimum(a, 0.5)), {x}},
      // No input lies on a bound, where PyTorch's gradient depends on whether the bound is a number or a tensor.
      {"clamp", FN(clamp(a, -0.5, 1.5)), {x}, kAnyValue},
      {"clamp tensors", FN(clamp(a, b, c)), {x, x, positive({D})}, kIntegers},
      {"where", FN(where(a, b, c)), {mask({R, D}), x, x}, kAnyValue | kLarge},
      {"where broadcast", FN(where(a, b, c)), {mask({R, 1}), real({D}), real({})}},
      {"where number", FN(where(a > 0, a, 2)), {x}, kIntegers},
      {"eq", FN(a == b), {x, x}, kAnyValue},
      {"ne", FN(a != b), {x, x}, kAnyValue},
      {"lt", FN(a < b), {x, x}, kAnyValue | kLarge},
      {"le", FN(a <= b), {x, x}, kAnyValue},
      {"gt", FN(a > b), {x, x}, kAnyValue},
      {"ge", FN(a >= b), {x, x}, kAnyValue},
      {"ge number", FN(a >= 0.5), {x}, kIntegers},
      {"logical_and", FN(logical_and(a, b)), {x, x}, kAnyValue},
      {"logical_or", FN(logical_or(a, b)), {x, x}, kAnyValue},
  };
}

}  // namespace reel::testing
