#include <fmt/format.h>
#include <reel/core/profile.h>
#include <reel/internal/write_file.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <ostream>

namespace reel {
namespace {

std::string row_of(const Profile::Kernel& kernel) {
  const std::string share = kernel.floor_seconds > 0 && kernel.seconds > 0
                                ? fmt::format("{:.0f}%", 100 * kernel.floor_seconds / kernel.seconds)
                                : "";
  return fmt::format("{:>10.1f} {:>9.2f} {:>9.2f} {:>7}  {}  {}\n", 1e6 * kernel.seconds,
                     1e-6 * static_cast<double>(kernel.bytes), 1e-9 * kernel.flops, share, kernel.name, kernel.details);
}

std::vector<Profile::Kernel> totals_by_name(const Profile& profile) {
  std::map<std::string, std::vector<const Profile::Kernel*>> by_name;
  for (const Profile::Kernel& kernel : profile.kernels) by_name[kernel.name].push_back(&kernel);
  std::vector<Profile::Kernel> totals;
  for (const auto& [name, kernels] : by_name) {
    Profile::Kernel& total = totals.emplace_back(Profile::Kernel{name, fmt::format("x{}", kernels.size())});
    for (const Profile::Kernel* kernel : kernels) {
      total.seconds += kernel->seconds;
      total.bytes += kernel->bytes;
      total.flops += kernel->flops;
      total.floor_seconds += kernel->floor_seconds;
    }
  }
  std::ranges::sort(totals, std::greater(), &Profile::Kernel::seconds);
  return totals;
}

}  // namespace

double Profile::seconds() const {
  double total = 0;
  for (const Kernel& kernel : kernels) total += kernel.seconds;
  return total;
}

void Profile::save_trace(const std::string& path) const {
  nlohmann::json events = nlohmann::json::array();
  double start = 0;
  for (const Kernel& kernel : kernels) {
    events.push_back({{"name", kernel.name},
                      {"ph", "X"},
                      {"pid", 0},
                      {"tid", 0},
                      {"ts", 1e6 * start},
                      {"dur", 1e6 * kernel.seconds},
                      {"args", {{"details", kernel.details}, {"bytes", kernel.bytes}, {"flops", kernel.flops}}}});
    start += kernel.seconds;
  }
  const std::string text = nlohmann::json{{"traceEvents", events}}.dump();
  io::write_file("save_trace", path, std::as_bytes(std::span(text)));
}

std::string to_string(const Profile& profile) {
  std::string text = fmt::format("{:>10} {:>9} {:>9} {:>7}  kernel\n", "us", "MB", "GFLOP", "of peak");
  for (const Profile::Kernel& kernel : profile.kernels) text += row_of(kernel);
  text += fmt::format("\n{:>10.1f} in {} kernels, by name:\n", 1e6 * profile.seconds(), profile.kernels.size());
  for (const Profile::Kernel& total : totals_by_name(profile)) text += row_of(total);
  return text;
}

std::ostream& operator<<(std::ostream& stream, const Profile& profile) { return stream << to_string(profile); }

}  // namespace reel
