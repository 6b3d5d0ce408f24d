#include "cpu/kernels.h"
#include "cpu/window_loops.h"

namespace reel::cpu {
namespace {

template <class T, class Real, int kWidth>
void move_patches(const ops::PatchLayout& layout, Arguments arguments) {
  using Values = Channels<T, kWidth>;
  const element::Patcher<Channels, T, Real, std::int64_t, kWidth, 3> patcher{
      static_cast<const Values*>(arguments[0].data), static_cast<Values*>(arguments[1].data), layout.windows,
      layout.strides};
  if (layout.backward) {
    each_item<false>(layout, [&](const Item& item, const Box& over) { patcher.fold(item, over); });
  } else {
    const auto& output = layout.windows.output;
    each_pixel(layout, output, [&](const Item& first) { patcher.unfold(first, output.packs.value); });
  }
}

}  // namespace

KernelPtr patch_kernel(const Instruction& instruction) {
  const std::optional layout = window_layout<ops::PatchLayout>(instruction);
  if (!layout) return nullptr;
  const auto function = with_channel_types(
      instruction.operands[0].dtype, layout->width,
      []<class T, class Real, class Width>(T, Real, Width) { return &move_patches<T, Real, Width::value>; });
  return make_kernel(
      instruction.op.name(), 0,
      [layout = *layout, function](Arguments arguments, std::byte* /*workspace*/) { function(layout, arguments); });
}

}  // namespace reel::cpu
