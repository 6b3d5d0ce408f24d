#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace reel::io {

/// Puts all of `content` at `path`, or else leaves what was there and throws an error that starts with `op`.
void write_file(const char* op, const std::string& path, std::span<const std::byte> content);

}  // namespace reel::io
