#include "ops/table/variant.h"

#include <reel/core/creation.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace reel::testing {
namespace {

/// `view` of a new buffer on `device`, holding the values of `x`. Only a dense copy runs on the device.
template <class View>
Tensor embed(const Tensor& x, const Shape& buffer_shape, Device device, View view) {
  const Tensor buffer = full(buffer_shape, is_floating(x.dtype()) ? std::nan("") : 99.0, options_of(x));
  view(buffer).copy_(x);
  return view(buffer.to(device));
}

Tensor in_layout(const Tensor& x, Layout layout, Device device) {
  if (layout == Layout::offset) {
    return embed(x, {x.numel() + 1}, device,
                 [&](const Tensor& t) { return t.narrow(0, 1, x.numel()).view(x.shape()); });
  }
  if (x.dim() == 0) return x.to(device);

  const std::int64_t width = x.size(-1);
  Shape buffer = x.shape();
  switch (layout) {
    case Layout::padded:
      buffer.back() += 3;
      return embed(x, buffer, device, [&](const Tensor& t) { return t.narrow(-1, 0, width); });
    case Layout::strided:
      buffer.back() *= 2;
      return embed(x, buffer, device, [&](const Tensor& t) { return t.slice(-1, 1, 2 * width, 2); });
    case Layout::transposed: {
      Dims order = x.shape();
      std::iota(order.begin(), order.end(), 0);
      std::ranges::reverse(order);
      return x.permute(order).contiguous().to(device).permute(order);
    }
    case Layout::channels_last: return x.dim() < 3 ? x.to(device) : x.channels_last().to(device);
    case Layout::expanded: return x.slice(-1, 0, 1).contiguous().to(device).expand(x.shape());
    default: return x.to(device);
  }
}

}  // namespace

std::string to_string(const Variant& variant) {
  constexpr std::array kLayouts{"", " offset", " padded", " strided", " transposed", " channels-last", " expanded"};
  return (variant.autocast ? "autocast " : "") + std::string(to_string(variant.dtype)) +
         kLayouts[static_cast<std::size_t>(variant.layout)];
}

std::vector<Tensor> arrange(const std::vector<Tensor>& values, const Variant& variant, Device device) {
  std::vector<Tensor> arranged;
  for (Tensor x : values) {
    if (is_floating(x.dtype())) x = x.to(variant.dtype).to(variant.autocast ? DType::f32 : variant.dtype);
    const bool stays = variant.layout == Layout::transposed && arranged.size() % 2 == 1;
    arranged.push_back(in_layout(x, stays ? Layout::contiguous : variant.layout, device));
  }
  return arranged;
}

std::vector<Tensor> exact_copies(const std::vector<Tensor>& tensors) {
  std::vector<Tensor> copies;
  for (const Tensor& x : tensors) {
    const DType dtype = is_floating(x.dtype()) ? DType::f64 : x.dtype();
    copies.push_back(from_host(x.to_vector<double>().data(), DType::f64, x.shape(), {dtype, Device::cpu}));
  }
  return copies;
}

}  // namespace reel::testing
