#pragma once

#include "cuda/device/lines.cuh"

namespace reel::element {

/// For data of 16 bits, the hardware's exponential is far more accurate than the data, and keeps up with memory.
template <class Data, class Wide>
inline Wide exp_for(Wide x) {
  if constexpr (kIsReal<Data>) {
    return ::exp(x);
  } else {
    return __expf(x);
  }
}

/// The largest element of a line, and the sum of the exponentials of the elements less that.
template <class Data, class Wide>
struct ExpSum {
  Wide top = -infinity();
  Wide total = 0;

  template <int kWidth, bool kAcross, class Line>
  ExpSum(const Seat<kWidth, kAcross>& seat, const Line& line) {
    line.each(
        [&](const auto& x, Spot) { unrolled<kWidth>([&](int i) { top = Larger()(top, convert<Wide>(x.lanes[i])); }); });
    top = seat.template merged<Larger>(top);
    line.each([&](const auto& x, Spot) { unrolled<kWidth>([&](int i) { total += term(x.lanes[i]); }); });
    total = seat.merged(total);
  }

  Wide term(Data x) const { return exp_for<Data>(convert<Wide>(x) - top); }
};

template <class T, class Wide, int kWidth, bool kAcross, int kHeld, bool kLog>
struct SoftmaxKernel {
  const T* input;  ///< x, or y in the backward pass.
  const T* dy;
  T* output;
  LineGrid grid;

  void forward() const {
    const Seat<kWidth, kAcross> seat(grid);
    const auto line = share_of<kHeld>(seat, [&](u32 position) { return seat.load(input, position); });
    const ExpSum<T, Wide> sum(seat, line);
    const Wide divisor = kLog ? ::log(sum.total) : 1 / sum.total;
    line.each([&](const auto& x, Spot spot) {
      seat.store(output, spot.position, [&](int i) {
        return kLog ? convert<Wide>(x.lanes[i]) - sum.top - divisor : sum.term(x.lanes[i]) * divisor;
      });
    });
  }

  void backward() const {
    const Seat<kWidth, kAcross> seat(grid);
    const auto line =
        share_of<kHeld>(seat, [&](u32 position) { return both(seat.load(input, position), seat.load(dy, position)); });
    Wide total = 0;
    line.each([&](const auto& packs, Spot) {
      unrolled<kWidth>(
          [&](int i) { total += convert<Wide>(packs.b.lanes[i]) * (kLog ? 1 : convert<Wide>(packs.a.lanes[i])); });
    });
    total = seat.merged(total);
    line.each([&](const auto& packs, Spot spot) {
      seat.store(output, spot.position, [&](int i) {
        const Wide y = convert<Wide>(packs.a.lanes[i]);
        const Wide gradient = convert<Wide>(packs.b.lanes[i]);
        return kLog ? gradient - exp_for<T>(y) * total : y * (gradient - total);
      });
    });
  }
};

}  // namespace reel::element
