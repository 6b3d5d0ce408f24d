#include "ops/table/rows.h"

namespace reel::testing {

std::vector<OpCase> indexing_cases() { return {}; }

}  // namespace reel::testing
