#include "ops/table/rows.h"

namespace reel::testing {

std::vector<OpCase> einsum_cases() { return {}; }

}  // namespace reel::testing
