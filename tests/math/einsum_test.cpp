#include <reel/core.h>

#include "support/testing.h"

namespace reel::testing {
namespace {

DEVICE_TEST("einsum joins the cheapest pair first") {
  const Tensor tall = ones({100'000, 2}), wide = ones({2, 100'000});
  // From the left, the first product would take 40 GB.
  CHECK_SAME(einsum("ij,jk,kl->il", {tall, wide, tall}), full({100'000, 2}, 200'000.F));
}

DEVICE_TEST("einsum takes more letters than a tensor has dimensions") {
  const Tensor x = randn({2, 2, 2, 2, 2, 2}), y = randn({2, 2, 2, 2, 2, 2});
  CHECK_CLOSE(einsum("abcdef,ghijkf->ag", {x, y}), matmul(sum(x, {1, 2, 3, 4}), sum(y, {1, 2, 3, 4}).t()));
}

TEST_CASE("einsum names what is wrong with an equation") {
  const Tensor x = ones({2, 3});
  CHECK_ERROR(einsum("ij,jk", {x}), "has 2 operands, but got 1");
  CHECK_ERROR(einsum("", {}), "but got 0");
  CHECK_ERROR(einsum("ijk", {x}), "names 3 dimensions");
  CHECK_ERROR(einsum("i1", {x}), "only letters");
  CHECK_ERROR(einsum("...i...", {x}), "one '...'");
  CHECK_ERROR(einsum("ij->i->j", {x}), "only letters");
  CHECK_ERROR(einsum("ij,jk", {x, x}), "'j' has size 2 in [2, 3], but 3");
  CHECK_ERROR(einsum("ii", {x}), "'i' has size 3");
  CHECK_ERROR(einsum("ij->k", {x}), "in no operand");
  CHECK_ERROR(einsum("ij->ii", {x}), "twice");
  CHECK_ERROR(einsum("ij,ij", {x, x.to(DType::f64)}), "f64");
}

}  // namespace
}  // namespace reel::testing
