#pragma once

#include "cuda/device/lines.cuh"

// Layer and RMS norm, with a team for each row. An absent weight or bias is null.
namespace reel::element {

template <class T, class Wide, class Parameter, int kWidth, int kHeld, bool kCentred>
struct RowNormKernel {
  const T* x;
  const Parameter* weight;
  const Parameter* bias;
  T* y;
  Wide* inverse_deviations;
  Wide* means;
  f64 eps;
  LineGrid grid;

  void run() const {
    const Seat<kWidth, false> seat(grid);
    const auto row = share_of<kHeld>(seat, [&](u32 position) { return seat.load(x, position); });
    const auto average = [&](auto term) {
      Wide total = 0;
      row.each([&](const auto& pack, Spot) {
        unrolled<kWidth>([&](int i) { total += term(convert<Wide>(pack.lanes[i])); });
      });
      return seat.merged(total) / static_cast<Wide>(grid.length);
    };
    Wide mean = 0;
    if constexpr (kCentred) {
      // Measured from an element, the mean of a constant row is exact.
      const Wide pivot = convert<Wide>(x[seat.origin]);
      mean = pivot + average([&](Wide value) { return value - pivot; });
    }
    const Wide variance = average([&](Wide value) { return (value - mean) * (value - mean); });
    const Wide inverse_deviation = ::rsqrt(variance + static_cast<Wide>(eps));
    if (seat.leads()) {
      inverse_deviations[seat.line] = inverse_deviation;
      if constexpr (kCentred) means[seat.line] = mean;
    }
    row.each([&](const auto& pack, Spot spot) {
      const auto scale = load_pack_or<kWidth>(weight, spot.position, 1);
      const auto shift = load_pack_or<kWidth>(kCentred ? bias : nullptr, spot.position, 0);
      seat.store(y, spot.position, [&](int i) {
        return (convert<Wide>(pack.lanes[i]) - mean) * inverse_deviation * convert<Wide>(scale.lanes[i]) +
               convert<Wide>(shift.lanes[i]);
      });
    });
  }
};

/// One pass gives dx and the first `kSums` of dweight and dbias. A block takes many rows and keeps the sums of its
/// columns in registers; `finish_sums` then adds up the blocks.
template <class T, class Wide, class Parameter, int kWidth, int kHeld, bool kCentred, int kSums>
struct RowNormBackwardKernel {
  const T* dy;
  const T* x;
  const Parameter* weight;
  const Wide* inverse_deviations;
  const Wide* means;
  T* dx;
  Parameter* gradients[2];
  Wide* partials;  ///< [gridDim.x, kSums, length]
  i64 row_blocks;
  LineGrid grid;
  LineGrid partials_grid;

  using Sums = Wide[kSums > 0 ? kHeld : 1][2][kWidth];

  void run() const {
    Sums sums = {};
    for (u32 block = blockIdx.x; block < row_blocks; block += gridDim.x)
      take_row(Seat<kWidth, false>(grid, block), sums);
    if constexpr (kSums > 0) store_sums(sums);
  }

  void take_row(const Seat<kWidth, false>& seat, Sums& sums) const {
    const auto row =
        share_of<kHeld>(seat, [&](u32 position) { return both(seat.load(dy, position), seat.load(x, position)); });
    const Wide mean = kCentred ? means[seat.line] : 0;
    const Wide inverse_deviation = inverse_deviations[seat.line];
    const auto normalized = [&](T value) { return (convert<Wide>(value) - mean) * inverse_deviation; };

    Wide totals[kCentred ? 2 : 1] = {};
    row.each([&](const auto& packs, Spot spot) {
      const auto scale = load_pack_or<kWidth>(weight, spot.position, 1);
      unrolled<kWidth>([&](int i) {
        const Wide gradient = convert<Wide>(packs.a.lanes[i]);
        const Wide product = gradient * normalized(packs.b.lanes[i]);
        totals[0] += product * convert<Wide>(scale.lanes[i]);
        if constexpr (kCentred) totals[1] += gradient * convert<Wide>(scale.lanes[i]);
        if constexpr (kSums > 0) sums[spot.slot][0][i] += product;
        if constexpr (kSums > 1) sums[spot.slot][1][i] += gradient;
      });
    });
    seat.merge(totals);
    const Wide slope = totals[0] / static_cast<Wide>(grid.length);
    const Wide level = kCentred ? totals[kCentred] / static_cast<Wide>(grid.length) : 0;
    row.each([&](const auto& packs, Spot spot) {
      const auto scale = load_pack_or<kWidth>(weight, spot.position, 1);
      seat.store(dx, spot.position, [&](int i) {
        const Wide gradient = convert<Wide>(packs.a.lanes[i]) * convert<Wide>(scale.lanes[i]);
        return (gradient - level - normalized(packs.b.lanes[i]) * slope) * inverse_deviation;
      });
    });
  }

  void store_sums(Sums& sums) const {
    const u32 lanes = 1U << grid.lane_bits;
    unrolled<kHeld * kSums>([&](int each) {
      const int slot = each / kSums;
      const int which = each % kSums;
      merge_threads<Add>(sums[slot][which], lanes, kBlockThreads);
      const u32 position = (slot * lanes + threadIdx.x) * kWidth;
      if (threadIdx.x >= lanes || position >= grid.length) return;
      Pack<Wide, kWidth> pack;
      unrolled<kWidth>([&](int i) { pack.lanes[i] = sums[slot][which][i]; });
      *reinterpret_cast<Pack<Wide, kWidth>*>(partials + (blockIdx.x * kSums + which) * grid.length + position) = pack;
    });
  }

  void finish_sums() const {
    const Seat<1, true> seat(partials_grid);
    Wide total = 0;
    share_of(seat, [&](u32 position) { return seat.load(partials, position); }).each([&](const auto& pack, Spot) {
      total += pack.lanes[0];
    });
    total = seat.merged(total);
    const bool is_bias = seat.line >= grid.length;
    if (seat.leads()) gradients[is_bias][seat.line - (is_bias ? grid.length : 0)] = convert<Parameter>(total);
  }
};

}  // namespace reel::element
