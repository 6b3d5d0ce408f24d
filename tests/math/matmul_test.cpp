#include "support/gradients.h"

namespace reel::testing {
namespace {

// Once they are hot, a GPU may run these on padded copies.
DEVICE_TEST("large 16-bit products of odd sizes match f64") {
  const RandomOptions half{.dtype = DType::bf16};
  check_against_f64([](const Tensors& t) { return linear(t[0], t[1], t[2]); },
                    {randn({1027, 515}, half), randn({771, 515}, half), randn({771}, half)}, epsilon(DType::bf16));
  check_against_f64([](const Tensors& t) { return matmul(t[0].transpose(1, 2), t[1]); },
                    {randn({3, 259, 513}, half), randn({3, 259, 387}, half)}, epsilon(DType::bf16));
}

}  // namespace
}  // namespace reel::testing
