#include "ops/table/op_case.h"

#include <algorithm>

#include "ops/table/rows.h"

namespace reel::testing {
namespace {

std::vector<OpCase> all_families() {
  std::vector<OpCase> all;
  const auto append = [&](Family family, std::vector<OpCase> cases) {
    for (OpCase& op : cases) {
      op.family = family;
      all.push_back(std::move(op));
    }
  };
  append(Family::unary, unary_cases());
  append(Family::binary, binary_cases());
  append(Family::reduce, reduce_cases());
  append(Family::shape, shape_cases());
  append(Family::matmul, matmul_cases());
  append(Family::conv, conv_cases());
  append(Family::pool, pool_cases());
  append(Family::norm, norm_cases());
  append(Family::loss, loss_cases());
  return all;
}

}  // namespace

Tensor OpCase::operator()(const std::vector<Tensor>& tensors) const {
  Arguments arguments;
  std::ranges::copy(tensors, arguments.begin());
  return function(arguments);
}

const std::vector<OpCase>& op_cases() {
  static const std::vector<OpCase> cases = all_families();
  return cases;
}

}  // namespace reel::testing
