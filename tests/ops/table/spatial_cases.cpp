#include "ops/table/rows.h"

namespace reel::testing {

std::vector<OpCase> spatial_cases() { return {}; }

}  // namespace reel::testing
