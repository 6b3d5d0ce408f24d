#pragma once

#include "cuda/device/softmax.cuh"

namespace reel::element {

/// Cross-entropy and the negative log-likelihood, with a team for each sample. A sample's loss is the sum, over the
/// classes, of a share times minus the log-probability. The label has one share, and with `kSpread` (smoothing, or
/// a target of probabilities) every class has one.
template <class T, class Wide, class Target, class Loss, int kWidth, bool kAcross, int kHeld, bool kFromLogits,
          bool kSpread>
struct ClassLossKernel {
  using LineSeat = Seat<kWidth, kAcross>;
  static constexpr bool kSoft = kIsFloating<Target>;

  const T* scores;
  const Target* target;
  const Wide* weights;  ///< Null if all are 1.
  Loss* loss;           ///< Its gradient in the backward pass.
  Wide* divisor;        ///< Null unless the loss is a mean.
  T* dscores;
  Pack<Wide, 2>* partials;  ///< The loss and the weight of each block.
  Argument ignored, smoothing;
  i64 is_reduced, blocks;
  FaultSlot* fault_slot;
  u64 message;
  LineGrid grid;

  struct Label {
    bool counts = true;
    bool is_valid = true;
    i64 given = 0;
    u32 position = 0;
    Wide weight = 1;
    Wide share = 0;
  };

  Label label_of(const LineSeat& seat) const {
    Label label;
    if constexpr (!kSoft) {
      label.given = target[seat.line];
      label.counts = label.given != ignored.number<i64>();
      label.is_valid = label.given >= 0 && label.given < grid.length;
      label.position = label.is_valid ? label.given : 0;
      label.weight = !label.is_valid ? not_a_number() : weights != nullptr ? weights[label.position] : 1;
      label.share = kSpread ? label.weight * static_cast<Wide>(1 - smoothing.number<f64>()) : label.weight;
    }
    return label;
  }

  /// A function that gives the shares of the classes in a pack.
  auto spread_shares(const LineSeat& seat) const {
    const Wide kept = 1 - smoothing.number<f64>();
    const Wide uniform = static_cast<Wide>(smoothing.number<f64>()) / static_cast<Wide>(grid.length);
    return [this, &seat, kept, uniform](u32 position) {
      Pack<Wide, kWidth> shares = {};
      if constexpr (kSpread) {
        shares = load_pack_or<kWidth>(weights, position, 1);
        Pack<Target, kWidth> probabilities = {};
        if constexpr (kSoft) probabilities = seat.load(target, position);
        unrolled<kWidth>([&](int i) { shares.lanes[i] *= convert<Wide>(probabilities.lanes[i]) * kept + uniform; });
      }
      return shares;
    };
  }

  auto scores_of(const LineSeat& seat) const {
    return share_of<kHeld>(seat, [this, &seat](u32 position) { return seat.load(scores, position); });
  }

  Wide sample_loss(const LineSeat& seat, const Label& label) const {
    const Wide chosen = convert<Wide>(scores[seat.origin + label.position * seat.stride]);
    if constexpr (kFromLogits) {
      const auto line = scores_of(seat);
      const ExpSum<T, Wide> sum(seat, line);
      const Wide log_total = ::log(sum.total);
      Wide spread = 0;
      if constexpr (kSpread) {
        const auto shares_at = spread_shares(seat);
        line.each([&](const auto& x, Spot spot) {
          const auto shares = shares_at(spot.position);
          unrolled<kWidth>(
              [&](int i) { spread += shares.lanes[i] * (sum.top - convert<Wide>(x.lanes[i]) + log_total); });
        });
        spread = seat.merged(spread);
      }
      return kSoft ? spread : spread + label.share * (sum.top - chosen + log_total);
    } else {
      return -label.share * chosen;
    }
  }

  void forward() const {
    const LineSeat seat(grid);
    const Label label = label_of(seat);
    const Wide value = sample_loss(seat, label);
    const bool counts = seat.leads() && label.counts;
    if (counts && !label.is_valid) raise(fault_slot, {message, label.given, grid.length});
    if (!is_reduced) {
      if (seat.leads()) loss[seat.line] = convert<Loss>(counts ? value : 0);
      return;
    }
    Wide totals[] = {counts ? value : 0, counts ? label.weight : 0};
    merge_threads<Add>(totals, 1, kBlockThreads);
    if (blocks == 1) {
      store_loss(totals);
    } else if (threadIdx.x == 0) {
      partials[blockIdx.x] = {{totals[0], totals[1]}};
    }
  }

  /// One block.
  void finish_blocks() const {
    Wide totals[2] = {};
#pragma unroll 4
    for (i64 block = threadIdx.x; block < blocks; block += kBlockThreads) {
      const Pack<Wide, 2> partial = partials[block];
      unrolled<2>([&](int i) { totals[i] += partial.lanes[i]; });
    }
    merge_threads<Add>(totals, 1, kBlockThreads);
    store_loss(totals);
  }

  void store_loss(const Wide (&totals)[2]) const {
    if (threadIdx.x != 0) return;
    *loss = convert<Loss>(divisor != nullptr ? totals[0] / totals[1] : totals[0]);
    if (divisor != nullptr) *divisor = totals[1];
  }

  void backward() const {
    const LineSeat seat(grid);
    const Label label = label_of(seat);
    const Wide scale = convert<Wide>(loss[is_reduced ? 0 : seat.line]) / (divisor != nullptr ? *divisor : 1);
    const auto store = [&](u32 position, auto without_label) {
      seat.store(dscores, position, [&](int i) {
        return label.counts ? scale * (without_label(i) - (position + i == label.position ? label.share : 0)) : 0;
      });
    };
    if constexpr (kFromLogits) {
      const auto line = scores_of(seat);
      const ExpSum<T, Wide> sum(seat, line);
      const auto shares_at = spread_shares(seat);
      Wide spread = 0;
      if constexpr (kSpread) {
        share_of(seat, shares_at).each([&](const auto& shares, Spot) {
          unrolled<kWidth>([&](int i) { spread += shares.lanes[i]; });
        });
        spread = seat.merged(spread);
      }
      const Wide factor = (label.share + spread) / sum.total;
      line.each([&](const auto& x, Spot spot) {
        const auto shares = shares_at(spot.position);
        store(spot.position, [&](int i) { return sum.term(x.lanes[i]) * factor - shares.lanes[i]; });
      });
    } else {
      for (u32 position = seat.first; position < seat.end; position += seat.step)
        store(position, [](int) { return Wide{0}; });
    }
  }
};

}  // namespace reel::element
