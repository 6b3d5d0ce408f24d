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

}  // namespace reel
