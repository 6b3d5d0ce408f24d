#include "ops/table/rows.h"

namespace reel::testing {

std::vector<OpCase> recurrent_cases() { return {}; }

}  // namespace reel::testing
