#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace reel::data {

/// Throws an error that starts with `op` and names `path` if a label is not that of one of `classes` classes.
void check_labels(std::string_view op, const std::string& path, std::span<const std::uint8_t> labels,
                  std::size_t classes);

}  // namespace reel::data
