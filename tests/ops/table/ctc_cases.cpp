#include "ops/table/rows.h"

namespace reel::testing {

std::vector<OpCase> ctc_cases() { return {}; }

}  // namespace reel::testing
