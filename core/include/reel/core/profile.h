#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

namespace reel {

/// Where the time of one call of a compiled function went. The kernels are timed one at a time, so their sum may
/// differ from the time of a call, in which they overlap.
struct Profile {
  struct Kernel {
    /// The ops that it does.
    std::string name;
    /// Their operands, and the library or the kind of kernel that ran.
    std::string details;
    double seconds = 0;
    /// The size of what it reads and writes. A gather or a strided convolution may touch less.
    std::int64_t bytes = 0;
    /// Counted for products, convolutions and attention alone.
    double flops = 0;
    /// The time that the device's peak rates of memory and arithmetic allow, or 0 if those are not known. A kernel
    /// whose operands are in the cache can take less.
    double floor_seconds = 0;
  };

  std::vector<Kernel> kernels;

  [[nodiscard]] double seconds() const;
  /// Writes a timeline in Chrome's trace format, which Perfetto opens too.
  void save_trace(const std::string& path) const;
};

/// A table of the kernels in order, and then of their totals by name.
std::string to_string(const Profile& profile);
std::ostream& operator<<(std::ostream& stream, const Profile& profile);

}  // namespace reel
