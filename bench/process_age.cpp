#include "process_age.h"

#include <unistd.h>

#include <ctime>
#include <fstream>
#include <sstream>
#include <string>

namespace reel::bench {
namespace {

double seconds_on(clockid_t clock) noexcept {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

/// Before static initialization, one thread loads libraries. This misses only the time that it waited for the disk.
const double kEstimatedStart = seconds_on(CLOCK_BOOTTIME) - seconds_on(CLOCK_PROCESS_CPUTIME_ID);

/// In seconds since boot, or 0 where the kernel does not say, as in some sandboxes.
double recorded_start() {
  constexpr int kFieldAfterName = 3, kStartField = 22;
  std::ifstream file{"/proc/self/stat"};
  std::string text;
  std::getline(file, text);
  std::istringstream fields{text.substr(text.rfind(')') + 1)};  // The name may hold spaces.
  for (int field = kFieldAfterName; field < kStartField; ++field) fields >> text;
  double ticks = 0;
  fields >> ticks;
  return ticks / static_cast<double>(sysconf(_SC_CLK_TCK));
}

}  // namespace

double process_age() {
  const double start = recorded_start();
  return seconds_on(CLOCK_BOOTTIME) - (start > 0 ? start : kEstimatedStart);
}

}  // namespace reel::bench
