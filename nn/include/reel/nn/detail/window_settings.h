#pragma once

#include <reel/core/conv.h>
#include <reel/core/per_axis.h>
#include <reel/nn/detail/kind.h>

namespace reel::nn::detail {

template <>
inline constexpr bool kSetting<PerAxis> = true;
template <>
inline constexpr bool kSetting<Padding> = true;

}  // namespace reel::nn::detail
