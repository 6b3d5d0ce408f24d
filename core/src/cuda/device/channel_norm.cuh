#pragma once

#include "cuda/device/lines.cuh"

namespace reel::element {

/// Group, instance and batch norm, in three launches each way: two sums over each part of each channel, their merge
/// into groups, and a pointwise pass. A line is a channel of a sample, or of the whole batch if the channels are
/// innermost. An absent weight or bias is null.
template <class T, class Wide, class Parameter, int kWidth, bool kAcross>
struct ChannelNormKernel {
  using DataSeat = Seat<kWidth, kAcross>;
  using Pair = Pack<Wide, 2>;
  static constexpr int kLines = DataSeat::kLines;

  const T* x;
  const T* dy;
  T* output;  ///< y or dx.
  const Parameter* weight;
  const Parameter* bias;
  const Parameter* running_means;
  const Parameter* running_variances;
  Wide* inverse_deviations;
  Wide* means;
  Parameter* dweight;
  Parameter* dbias;
  /// One for each part of each line, ordered so that those of a statistic are neighbours.
  Pair* partials;
  /// For each statistic, the slope and the level that the backward pass takes away.
  Pair* trends;
  f64 eps;
  i64 channels, group_width, parts, count;
  /// The distances from one sample, and from one channel, to the next in `partials`.
  i64 sample_step, channel_step;
  /// From one sample to the next in the statistics, which is 0 in a batch norm.
  i64 statistic_step;
  LineGrid data_grid;
  /// Lines of partials: those of each statistic, and those of each channel.
  LineGrid group_grid, channel_grid;

  /// Where the values that go with one of a thread's lines are.
  struct Place {
    u32 channel, statistic;
    i64 partial;
  };

  Place place_of(const DataSeat& seat, int line) const {
    const u32 sample = seat.line / static_cast<u32>(channels);
    const u32 channel = seat.line - sample * static_cast<u32>(channels) + line;
    return {channel, sample * static_cast<u32>(statistic_step) + channel / static_cast<u32>(group_width),
            sample * sample_step + channel * channel_step + blockIdx.y};
  }

  static Wide value_or(const Parameter* values, u32 channel, Wide absent) {
    return values != nullptr ? convert<Wide>(values[channel]) : absent;
  }

  Wide length_of_part(u32 part) const {
    return ::min(data_grid.part_length, data_grid.length - part * data_grid.part_length);
  }

  auto inputs_of(const DataSeat& seat) const {
    return share_of(seat, [this, &seat](u32 position) { return seat.load(x, position); });
  }
  auto gradients_and_inputs_of(const DataSeat& seat) const {
    return share_of(seat,
                    [this, &seat](u32 position) { return both(seat.load(dy, position), seat.load(x, position)); });
  }

  /// The mean of each part, and its sum of squared distances from that. A thread measures from its own first element,
  /// so a large mean costs no precision, and an outlier spoils few terms.
  void measure_parts() const {
    const DataSeat seat(data_grid);
    const auto pivots = seat.load(x, blockIdx.y * data_grid.part_length);
    const auto firsts = seat.load(x, seat.first < seat.end ? seat.first : 0);
    Wide sums[kLines] = {}, squares[kLines] = {}, taken = 0;
    inputs_of(seat).each([&](const auto& pack, Spot) {
      taken += DataSeat::kSteps;
      unrolled<kWidth>([&](int i) {
        const Wide distance = convert<Wide>(pack.lanes[i]) - convert<Wide>(firsts.lanes[i % kLines]);
        sums[i % kLines] += distance;
        squares[i % kLines] += distance * distance;
      });
    });

    Wide centres[kLines];
    const auto first_from = [&](int i, Wide centre) { return taken > 0 ? convert<Wide>(firsts.lanes[i]) - centre : 0; };
    unrolled<kLines>([&](int i) { centres[i] = sums[i] + taken * first_from(i, convert<Wide>(pivots.lanes[i])); });
    seat.merge(centres);
    const Wide share = 1 / length_of_part(blockIdx.y);
    unrolled<kLines>([&](int i) {
      centres[i] = convert<Wide>(pivots.lanes[i]) + centres[i] * share;
      const Wide distance = first_from(i, centres[i]);
      squares[i] += distance * (2 * sums[i] + taken * distance);
    });
    seat.merge(squares);
    if (seat.leads())
      unrolled<kLines>([&](int i) { partials[place_of(seat, i).partial] = {{centres[i], squares[i]}}; });
  }

  void measure_groups() const {
    const Seat<1, false> seat(group_grid);
    const auto entries = share_of(seat, [&](u32 position) { return partials[seat.origin + position]; });
    const auto average = [&](auto term) {
      Wide total = 0;
      entries.each([&](Pair pair, Spot spot) {
        total += term(pair.lanes[0], pair.lanes[1], length_of_part(spot.position % static_cast<u32>(parts)));
      });
      return seat.merged(total) / static_cast<Wide>(count);
    };
    const Wide pivot = partials[seat.origin].lanes[0];
    const Wide mean = pivot + average([&](Wide centre, Wide, Wide length) { return length * (centre - pivot); });
    const Wide variance = average(
        [&](Wide centre, Wide squares, Wide length) { return squares + length * (centre - mean) * (centre - mean); });
    if (!seat.leads()) return;
    means[seat.line] = mean;
    inverse_deviations[seat.line] = ::rsqrt(variance + static_cast<Wide>(eps));
  }

  template <bool kRunning>
  void normalize() const {
    const DataSeat seat(data_grid);
    Wide centres[kLines], scales[kLines], shifts[kLines];
    unrolled<kLines>([&](int i) {
      const Place place = place_of(seat, i);
      centres[i] = kRunning ? convert<Wide>(running_means[place.channel]) : means[place.statistic];
      scales[i] = value_or(weight, place.channel, 1) *
                  (kRunning ? ::rsqrt(convert<Wide>(running_variances[place.channel]) + static_cast<Wide>(eps))
                            : inverse_deviations[place.statistic]);
      shifts[i] = value_or(bias, place.channel, 0);
    });
    inputs_of(seat).each([&](const auto& pack, Spot spot) {
      seat.store(output, spot.position, [&](int i) {
        return (convert<Wide>(pack.lanes[i]) - centres[i % kLines]) * scales[i % kLines] + shifts[i % kLines];
      });
    });
  }

  /// For each part, the sums of dy times the normalized input, and of dy.
  void correlate_parts() const {
    const DataSeat seat(data_grid);
    Wide centres[kLines], products[kLines] = {}, sums[kLines] = {};
    unrolled<kLines>([&](int i) { centres[i] = means[place_of(seat, i).statistic]; });
    gradients_and_inputs_of(seat).each([&](const auto& packs, Spot) {
      unrolled<kWidth>([&](int i) {
        const Wide gradient = convert<Wide>(packs.a.lanes[i]);
        products[i % kLines] += gradient * (convert<Wide>(packs.b.lanes[i]) - centres[i % kLines]);
        sums[i % kLines] += gradient;
      });
    });
    seat.merge(products);
    seat.merge(sums);
    if (!seat.leads()) return;
    unrolled<kLines>([&](int i) {
      const Place place = place_of(seat, i);
      partials[place.partial] = {{products[i] * inverse_deviations[place.statistic], sums[i]}};
    });
  }

  /// blockIdx.y chooses between the trends and the gradients of the parameters.
  void correlate_groups() const {
    const bool by_channel = blockIdx.y == 1;
    const Seat<1, false> seat(by_channel ? channel_grid : group_grid, blockIdx.x, 0);
    const u32 first_channel = seat.line % static_cast<u32>(channels / group_width) * group_width;
    const auto load = [&](u32 position) {
      const u32 line = position / static_cast<u32>(parts);
      if (by_channel)
        return both(partials[line * sample_step + seat.line * channel_step + position - line * parts], Wide{1});
      return both(partials[seat.origin + position], value_or(weight, first_channel + (group_width > 1 ? line : 0), 1));
    };
    Wide totals[2] = {};
    share_of(seat, load).each([&](const auto& entry, Spot) {
      unrolled<2>([&](int i) { totals[i] += entry.a.lanes[i] * entry.b; });
    });
    seat.merge(totals);
    if (!seat.leads()) return;
    if (by_channel) {
      dweight[seat.line] = convert<Parameter>(totals[0]);
      dbias[seat.line] = convert<Parameter>(totals[1]);
    } else {
      trends[seat.line] = {{totals[0] / static_cast<Wide>(count), totals[1] / static_cast<Wide>(count)}};
    }
  }

  void propagate() const {
    const DataSeat seat(data_grid);
    Wide centres[kLines], scales[kLines], slopes[kLines], levels[kLines];
    unrolled<kLines>([&](int i) {
      const Place place = place_of(seat, i);
      const Wide inverse_deviation = inverse_deviations[place.statistic];
      const Pair trend = trends[place.statistic];
      centres[i] = means[place.statistic];
      scales[i] = value_or(weight, place.channel, 1) * inverse_deviation;
      slopes[i] = trend.lanes[0] * inverse_deviation * inverse_deviation;
      levels[i] = trend.lanes[1] * inverse_deviation;
    });
    gradients_and_inputs_of(seat).each([&](const auto& packs, Spot spot) {
      seat.store(output, spot.position, [&](int i) {
        const int line = i % kLines;
        return convert<Wide>(packs.a.lanes[i]) * scales[line] - levels[line] -
               (convert<Wide>(packs.b.lanes[i]) - centres[line]) * slopes[line];
      });
    });
  }
};

}  // namespace reel::element
