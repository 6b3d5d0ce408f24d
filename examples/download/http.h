#pragma once

#include <cstddef>
#include <string>

namespace reel::examples {

/// The body at an http or https address, after any redirects. A body of more than `max_bytes` is an error, and so is
/// a server that is silent for `stall_seconds`.
std::string http_get(const std::string& url, std::size_t max_bytes, long stall_seconds);

}  // namespace reel::examples
