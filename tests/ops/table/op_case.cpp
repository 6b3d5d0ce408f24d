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
#define REEL_APPEND(family, ...) append(Family::family, family##_cases());
  REEL_FAMILIES(REEL_APPEND)
#undef REEL_APPEND
  return all;
}

}  // namespace

std::string_view to_string(Family family) {
#define REEL_NAME(family, ...) #family,
  constexpr std::array kNames{REEL_FAMILIES(REEL_NAME)};
#undef REEL_NAME
  return kNames[static_cast<std::size_t>(family)];
}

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
