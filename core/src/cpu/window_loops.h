#pragma once

#include "cpu/parallel.h"
#include "ops/window_layout.h"

// What the CPU's pooling, unfold and fold share.
namespace reel::cpu {

template <class T, int kWidth>
struct Channels {
  T lanes[kWidth];
};

/// Calls `function` with values of the element type and of the type of sums, and with a pack width of 8 or 1.
template <class Function>
auto with_channel_types(DType dtype, std::int64_t width, Function function) {
  using Wide = std::integral_constant<int, 8>;
  using Single = std::integral_constant<int, 1>;
  if (dtype == DType::f64) return width == 8 ? function(0.0, 0.0, Wide{}) : function(0.0, 0.0, Single{});
  if (dtype == DType::f32) return width == 8 ? function(0.0F, 0.0F, Wide{}) : function(0.0F, 0.0F, Single{});
  return dtype == DType::bf16 ? function(element::bf16{}, 0.0F, Single{}) : function(element::f16{}, 0.0F, Single{});
}

/// `Layout::of` with packs of 8 channels, or else of 1, which half types always have: converting them takes the time.
template <class Layout>
std::optional<Layout> window_layout(const Instruction& instruction) {
  const std::optional<Layout> wide = Layout::of(instruction, is_half(instruction.operands[0].dtype) ? 1 : 8);
  return wide && wide->width != 8 ? Layout::of(instruction, 1) : wide;
}

using Item = element::Item<std::int64_t>;
using Box = element::Box<std::int64_t>;

/// Calls `body` with the first item of each pixel of `images`.
template <class Body>
void each_pixel(const ops::WindowLayout& layout, const element::Images<std::int64_t, 3>& images, const Body& body) {
  const std::int64_t cost = layout.output_items() * layout.width * layout.taps();
  parallel_for(layout.batch * images.pixels(), cost, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t number = begin; number < end; ++number) {
      body(Item{images.pixel(number), 0, number * images.packs.value});
    }
  });
}

/// Calls `body` with each item of the output and its window, or with each of the input and the windows over it.
template <bool kOutput, class Body>
void each_item(const ops::WindowLayout& layout, const Body& body) {
  const auto& windows = layout.windows;
  each_pixel(layout, kOutput ? windows.output : windows.input, [&](Item item) {
    const Box box = kOutput ? windows.window_of(item.pixel) : windows.windows_over(item.pixel);
    for (; item.pack < windows.input.packs.value; ++item.pack, ++item.position) body(item, box);
  });
}

}  // namespace reel::cpu
