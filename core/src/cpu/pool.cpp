#include "cpu/kernels.h"
#include "cpu/window_loops.h"

namespace reel::cpu {
namespace {

using Mode = ops::Pooling::Mode;
constexpr bool kOutput = true;
constexpr bool kInput = false;

template <bool kValues, bool kPlaces, class Pooler>
void find_maxima(const ops::PoolLayout& layout, const Pooler& pooler) {
  each_item<kOutput>(layout, [&](const Item& item, const Box& window) {
    pooler.template store<kValues, kPlaces>(item, pooler.template reduce<typename Pooler::Maximum>(item, window));
  });
}

template <class Pooler>
void forward(const ops::PoolLayout& layout, const Pooler& pooler) {
  if (layout.pooling.mode == Mode::max) {
    find_maxima<true, false>(layout, pooler);
  } else if (layout.pooling.mode == Mode::max_with_indices) {
    find_maxima<true, true>(layout, pooler);
  } else if (layout.pooling.mode == Mode::sample) {
    each_item<kOutput>(layout, [&](const Item& item, const Box& window) { pooler.sample(item, window); });
  } else {
    each_item<kOutput>(layout, [&](const Item& item, const Box& window) {
      pooler.store_average(item, pooler.template reduce<typename Pooler::Sum>(item, window));
    });
  }
}

template <class Pooler>
void backward(const ops::PoolLayout& layout, const Pooler& pooler) {
  const ops::Pooling& pooling = layout.pooling;
  if (pooling.averages()) {
    each_item<kInput>(layout, [&](const Item& item, const Box& over) { pooler.collect_shares(item, over); });
  } else if (pooling.mode == Mode::max && !pooling.overlaps()) {
    each_item<kOutput>(layout,
                       [&](const Item& item, const Box& window) { pooler.template fill_cell<false>(item, window); });
  } else if (layout.fills_cells_from_indices) {
    each_item<kOutput>(layout,
                       [&](const Item& item, const Box& window) { pooler.template fill_cell<true>(item, window); });
  } else {
    if (pooling.mode == Mode::max) find_maxima<false, true>(layout, pooler);
    each_item<kInput>(layout, [&](const Item& item, const Box& over) { pooler.collect_chosen(item, over); });
  }
}

template <class T, class Real, class Place, int kWidth>
void pool(const ops::PoolLayout& layout, const element::PoolOperands& operands) {
  const element::Pooler<Channels, T, Real, Place, std::int64_t, kWidth, 3> pooler{
      operands, layout.windows, layout.divisor, layout.counts_padding};
  layout.backward ? backward(layout, pooler) : forward(layout, pooler);
}

}  // namespace

KernelPtr pool_kernel(const Instruction& instruction) {
  const std::optional layout = window_layout<ops::PoolLayout>(instruction);
  if (!layout) return nullptr;
  const auto function = with_channel_types(
      instruction.operands[0].dtype, layout->width, [&]<class T, class Real, class Width>(T, Real, Width) {
        return layout->has_byte_indices ? &pool<T, Real, element::u8, Width::value>
                                        : &pool<T, Real, std::int64_t, Width::value>;
      });
  const bool finds_places = layout->backward && layout->pooling.mode == Mode::max && layout->pooling.overlaps();
  const std::int64_t bytes = finds_places ? layout->output_items() * layout->width * size_of(DType::i64) : 0;
  return make_kernel(instruction.op.name(), bytes,
                     [layout = *layout, function](Arguments arguments, std::byte* workspace) {
                       function(layout, layout.operands(arguments, workspace));
                     });
}

}  // namespace reel::cpu
