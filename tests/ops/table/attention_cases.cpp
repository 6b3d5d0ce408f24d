#include "ops/table/rows.h"

namespace reel::testing {

std::vector<OpCase> attention_cases() { return {}; }

}  // namespace reel::testing
