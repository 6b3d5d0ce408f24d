#pragma once

#include <cstdlib>
#include <string_view>

namespace reel {

/// Empty if the variable is not set.
inline std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

inline bool environment_flag(const char* name) { return !environment(name).empty() && environment(name) != "0"; }

/// Whether the user has ruled out Reel's kernels wherever a library has one.
inline bool uses_only_vendor_kernels() { return environment("REEL_KERNELS") == "vendor"; }

}  // namespace reel
