#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace reel::testing {

/// How a program ended.
struct Outcome {
  /// -1 if a signal ended it.
  int exit_code = -1;
  std::string out{};
  std::string err{};

  [[nodiscard]] std::string last_line() const;
  // These two require that it succeeded.
  [[nodiscard]] nlohmann::json json() const;
  /// The mean loss that the last progress line shows.
  [[nodiscard]] double last_loss() const;
};

/// Runs `command[0]`, a program that lies beside this one, in `dir` and on this thread's default device.
Outcome run_in(const std::string& dir, std::vector<std::string> command);

/// Checks for the exit code 1, and for one line on standard error that holds `reason`.
void check_refused(const Outcome& outcome, const std::string& reason);

}  // namespace reel::testing
