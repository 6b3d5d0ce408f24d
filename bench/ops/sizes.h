#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "ops/table/op_case.h"

// The inputs that the cases of the tests' table are timed on.
namespace reel::bench {

/// `odd` is near `large`, in sizes that no pack or tile divides.
enum class Size : std::uint8_t { small, large, odd };
constexpr std::array<std::string_view, 3> kSizeNames{"small", "large", "odd"};

/// `input` with its extents filled in.
testing::Input at_size(testing::Input input, testing::Family family, Size size);

/// Whether `input` is an image or a filter, which PyTorch too is fastest on when it is stored channels-last.
bool is_image(const testing::Input& input, testing::Family family);

}  // namespace reel::bench
