#include <reel/internal/fail.h>
#include <reel/internal/layout.h>
#include <reel/internal/window.h>

#include <algorithm>
#include <span>

namespace reel {
namespace {

constexpr std::int64_t kLargestOption = 1 << 30;

}  // namespace

Extents extents_of(const Shape& shape, std::size_t rank) { return Extents(std::span(shape.end() - rank, rank)); }

void check_image_shape(const char* op, const char* argument, const Shape& shape, std::size_t rank) {
  if (shape.size() == rank + 1 || shape.size() == rank + 2) return;
  constexpr std::array kAxes{"L", "H, W", "D, H, W"};
  fail("{0}: {1} {2} must be [N, C, {3}] or [C, {3}]", op, argument, shape, kAxes[rank - 1]);
}

Extents checked_extents(const char* op, const char* name, const PerAxis& option, std::size_t rank, std::int64_t least) {
  const Extents& given = option.values();
  if (given.size() != 1 && given.size() != rank) {
    fail("{}: {} is {}, but must be one number, or one for each axis of a {}-d window", op, name, Dims(given), rank);
  }
  const Extents extents = given.size() == rank ? given : Extents::filled(rank, given[0]);
  if (std::ranges::min(extents) < least || std::ranges::max(extents) > kLargestOption) {
    fail("{}: {} is {}, but must be from {} to 2^30", op, name, Dims(extents), least);
  }
  return extents;
}

Window Window::checked(const char* op, std::size_t rank, const PerAxis& kernel, const PerAxis& stride,
                       const PerAxis& padding, const PerAxis& dilation) {
  Window window{.rank = static_cast<std::uint32_t>(rank)};
  const auto set = [&](std::int32_t Axis::* member, const char* name, const PerAxis& option, std::int64_t least) {
    const Extents extents = checked_extents(op, name, option, rank, least);
    for (std::size_t i = 0; i < rank; ++i) window.axes[i].*member = static_cast<std::int32_t>(extents[i]);
  };
  set(&Axis::kernel, "kernel_size", kernel, 1);
  set(&Axis::stride, "stride", stride, 1);
  set(&Axis::padding, "padding", padding, 0);
  set(&Axis::dilation, "dilation", dilation, 1);
  return window;
}

Extents Window::all(std::int32_t Axis::* member) const {
  Extents extents;
  for (std::size_t i = 0; i < rank; ++i) extents.push_back(axes[i].*member);
  return extents;
}

bool Window::overlaps() const {
  return std::ranges::any_of(axes, [](const Axis& axis) { return axis.reach() > axis.stride; });
}

Extents Window::count(const char* op, const Shape& shape, const Extents& after, bool ceil_mode) const {
  Extents counts = extents_of(shape, rank);
  for (std::size_t i = 0; i < rank; ++i) {
    const Axis& axis = axes[i];
    const std::int64_t size = counts[i];
    const std::int64_t room = axis.padding + size + after[i] - axis.reach() + (ceil_mode ? axis.stride - 1 : 0);
    if (size == 0) fail("{}: the images of input {} are empty", op, shape);
    if (room < 0) {
      fail("{}: input {} with padding {} is smaller than the kernel {}, which spans {} in dimension {}", op, shape,
           Dims(all(&Axis::padding)), Dims(all(&Axis::kernel)), axis.reach(), shape.size() - rank + i);
    }
    const std::int64_t last = room / axis.stride;
    counts[i] = ceil_mode && last * axis.stride >= axis.padding + size ? last : last + 1;
  }
  return counts;
}

Window pool_window(const char* op, std::size_t rank, const PerAxis& kernel, const MaxPoolOptions& options) {
  const PerAxis& stride = options.stride.values().empty() ? kernel : options.stride;
  const Window window = Window::checked(op, rank, kernel, stride, options.padding, options.dilation);
  if (std::ranges::any_of(window.axes, [](const Window::Axis& axis) { return axis.padding > axis.kernel / 2; })) {
    fail("{}: padding is {}, but must be at most half of kernel_size {}", op, Dims(window.all(&Window::Axis::padding)),
         Dims(window.all(&Window::Axis::kernel)));
  }
  return window;
}

Window pool_window(const char* op, std::size_t rank, const PerAxis& kernel, const AvgPoolOptions& options) {
  const std::int64_t divisor = options.divisor_override.value_or(1);
  if (divisor == 0 || divisor < -kLargestOption || divisor > kLargestOption) {
    fail("{}: divisor_override is {}, but must be from -2^30 to 2^30, and not 0", op, divisor);
  }
  return pool_window(op, rank, kernel, MaxPoolOptions{.stride = options.stride, .padding = options.padding});
}

Window conv_window(const char* op, std::size_t rank, const PerAxis& kernel, const ConvOptions& options) {
  const Window window = Window::checked(op, rank, kernel, options.stride, options.padding.before(), options.dilation);
  checked_extents(op, "padding", options.padding.after(), rank, 0);
  if (options.groups < 1) fail("{}: groups is {}, but must be at least 1", op, options.groups);
  return window;
}

Window conv_window(const char* op, std::size_t rank, const PerAxis& kernel, const ConvTransposeOptions& options) {
  const Window window =
      conv_window(op, rank, kernel, ConvOptions{options.stride, options.padding, options.dilation, options.groups});
  const Extents extra = checked_extents(op, "output_padding", options.output_padding, rank, 0);
  for (std::size_t i = 0; i < rank; ++i) {
    if (extra[i] >= std::max(window.axes[i].stride, window.axes[i].dilation)) {
      fail("{}: output_padding is {}, but must be less than stride {} or dilation {}", op, Dims(extra),
           Dims(window.all(&Window::Axis::stride)), Dims(window.all(&Window::Axis::dilation)));
    }
    if (extra[i] != 0 && options.padding.is_same()) {
      fail("{}: output_padding is {}, but must be 0 where padding is \"same\"", op, Dims(extra));
    }
  }
  return window;
}

Extents transposed_size(const char* op, const Shape& shape, const Window& window, const Padding& padding) {
  const Extents after = checked_extents(op, "padding", padding.after(), window.rank, 0);
  Extents sizes = extents_of(shape, window.rank);
  for (std::size_t i = 0; i < window.rank; ++i) {
    const Window::Axis& axis = window.axes[i];
    if (sizes[i] == 0) fail("{}: the images of input {} are empty", op, shape);
    check_shape(op, {sizes[i], axis.stride});
    sizes[i] = padding.is_same() ? sizes[i] * axis.stride : axis.span(sizes[i]) - axis.padding - after[i];
  }
  return sizes;
}

Padding Padding::uneven(const PerAxis& before, const PerAxis& after) {
  Padding padding(before);
  padding.after_ = after;
  return padding;
}

Padding Padding::named(std::string_view name) {
  if (name != "same" && name != "valid") fail(R"(Padding: got "{}", but the names are "same" and "valid")", name);
  Padding padding;
  padding.same_ = name == "same";
  return padding;
}

}  // namespace reel
