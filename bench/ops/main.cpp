#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <regex>
#include <string>
#include <vector>

#include "common/command_line.h"
#include "measure.h"

using namespace reel;

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): CLI11 throws only for ill-formed flags.
  std::string pattern;
  std::vector<std::string> sizes(bench::kSizeNames.begin(), bench::kSizeNames.end());
  CLI::App app{"Times single eager ops, and prints a line of JSON for each. compare_ops.py reads these.",
               "reel_op_bench"};
  app.add_option("PATTERN", pattern, "A regular expression to find in FAMILY/CASE. By default, all are timed");
  app.add_option("--sizes", sizes, "By default, all")->check(CLI::IsMember(sizes));

  return examples::run_program(app, argc, argv, [&](const examples::Compute& compute) {
    const std::regex wanted{pattern};
    for (const testing::OpCase& op : testing::op_cases()) {
      const std::string name = fmt::format("{}/{}", to_string(op.family), op.name);
      if ((op.traits & testing::kTimed) == 0 || !std::regex_search(name, wanted)) continue;
      for (const std::string& size : sizes) {
        const auto index = std::ranges::find(bench::kSizeNames, size) - bench::kSizeNames.begin();
        fmt::print("{}\n", bench::measure(op, static_cast<bench::Size>(index), compute.precision));
        std::fflush(stdout);
      }
    }
  });
}
