#include "ops/table/rows.h"

namespace reel::testing {

std::vector<OpCase> ordering_cases() { return {}; }

}  // namespace reel::testing
