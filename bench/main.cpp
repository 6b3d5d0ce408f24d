#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

#include "common/command_line.h"
#include "measure.h"
#include "workloads.h"

using namespace reel;

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): CLI11 throws only for ill-formed flags.
  std::vector<std::string> known;
  for (const bench::Workload& workload : bench::workloads()) known.emplace_back(workload.name);

  std::vector<std::string> names;
  std::int64_t steps = 0;
  CLI::App app{"Times one step of each workload, and prints a line of JSON for each.", "reel_bench"};
  app.add_option("WORKLOAD", names, fmt::format("Any of: {}", fmt::join(known, ", ")))
      ->required()
      ->check(CLI::IsMember(known))
      ->option_text("...");
  app.add_option("--steps", steps, "Run just N steps and do not time them, for a profiler")
      ->transform(examples::count_from(1))
      ->option_text("N");
  bool profiles = false;
  app.add_flag("--profile", profiles, "Print the time of each kernel instead, and write WORKLOAD.trace.json");

  return examples::run_program(app, argc, argv, [&](const examples::Compute& compute) {
    for (const std::string& name : names) {
      const bench::Workload& workload = *std::ranges::find(bench::workloads(), name, &bench::Workload::name);
      manual_seed(0);
      if (profiles) {
        const Profile profile = bench::profile(workload, compute);
        fmt::print("{}\n", to_string(profile));
        profile.save_trace(name + ".trace.json");
        continue;
      }
      const bool first = &name == names.data();
      fmt::print("{}\n",
                 steps > 0 ? bench::run_untimed(workload, compute, steps) : bench::measure(workload, compute, first));
      std::fflush(stdout);
    }
  });
}
