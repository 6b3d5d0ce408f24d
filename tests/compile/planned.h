#pragma once

#include <reel/core.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "support/testing.h"

namespace reel::testing {

using Tensors = std::vector<Tensor>;

/// A compiled function that has been called until it replays, and has given what `function` gives at each call.
class Planned {
 public:
  /// Without a tolerance, that of each result's type.
  explicit Planned(const std::function<Tensors()>& function, std::optional<double> tolerance = {}) : step_(function) {
    for (int call = 0; call < kCallsToReplay; ++call) {
      manual_seed(call);
      const Tensors expected = function();
      manual_seed(call);
      const Tensors actual = step_();
      for (std::size_t i = 0; i < expected.size(); ++i) {
        CAPTURE(i);
        CHECK(actual[i].dtype() == expected[i].dtype());
        const std::string problem =
            tolerance ? mismatch(actual[i], expected[i], *tolerance) : mismatch(actual[i], expected[i]);
        CHECK_MESSAGE(problem.empty(), problem, "\n", step_.plan());
      }
    }
  }

  [[nodiscard]] std::string text() const { return step_.plan(); }

  /// The names of the kernels that run at each call.
  [[nodiscard]] std::string kernels() const {
    std::string names;
    for (const Profile::Kernel& kernel : step_.profile().kernels) names += (names.empty() ? "" : ", ") + kernel.name;
    return names;
  }

  /// What all of them read and write.
  [[nodiscard]] std::int64_t bytes() const {
    std::int64_t total = 0;
    for (const Profile::Kernel& kernel : step_.profile().kernels) total += kernel.bytes;
    return total;
  }

  [[nodiscard]] double scratch_mebibytes() const { return std::stod(text().substr(text().find("with ") + 5)); }

 private:
  Compiled<std::function<Tensors()>> step_;
};

inline bool mentions(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

}  // namespace reel::testing
