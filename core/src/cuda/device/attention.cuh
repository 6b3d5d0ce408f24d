#pragma once

#include "cuda/device/tensor_core.cuh"

namespace reel::element {

/// Attention in f32, without writing the scores to memory. A block owns some queries and streams the keys past them,
/// or the reverse, so that no sum is shared between blocks and the result is deterministic.
template <int kWidth, int kPack, bool kIsCausal, bool kHasBias>
struct AttentionKernel {
  static constexpr int kBlockRows = kBlockThreads / 32 * kWarpRows;
  /// What 48 KiB of shared memory holds.
  static constexpr int kTileRows = kWidth > 64 ? 16 : 32;
  using Rows = Fragment<kWidth>;
  using Scores = Fragment<kTileRows>;
  using SharedRows = Tile<kTileRows, kWidth>;

  /// A tensor [batch, heads, rows, columns].
  struct Heads {
    f32* data;
    i64 rows, columns;
    i64 strides[4];

    Matrix of(int batch, int head) const {
      return {data + batch * strides[0] + head * strides[1], int(rows), int(columns), strides[2], strides[3]};
    }
  };

  /// What the gradients of the keys and values need to know of a query. `level` is the mean gradient of its weights.
  struct alignas(16) Summary {
    f32 highest, inverse_total, level;
  };

  Heads query, key, value, bias, output;
  Heads of_output, of_query, of_key, of_value, of_scores;
  Summary* summaries;
  i64 batches, key_heads, group;
  f64 scale;

  void forward() const { by_queries<false>(); }
  void query_gradient() const { by_queries<true>(); }

  /// A softmax-weighted sum over the keys, with a running maximum: of the values, or for the gradient of the keys.
  template <bool kIsBackward>
  void by_queries() const {
    const int heads = key_heads * group;
    const int batch = blockIdx.x / heads % int(batches);
    const int head = blockIdx.x % heads;
    // Under a causal mask the last queries take longest, so they start first.
    const int block_start = (gridDim.x - 1 - blockIdx.x) / (heads * int(batches)) * kBlockRows;
    const int first = block_start + threadIdx.x / 32 * kWarpRows;
    const auto add = [](f32 a, f32 b) { return a + b; };

    Rows queries, gradients, sum;
    queries.load(query.of(batch, head), first);
    f32 levels[2] = {};
    if constexpr (kIsBackward) {
      Rows outputs;
      outputs.load(output.of(batch, head), first);
      gradients.load(of_output.of(batch, head), first);
      outputs.each_with(gradients, [&](f32 y, f32 dy, int half, int) { levels[half] += y * dy; });
      for (f32& level : levels) level = across_row(level, add);
    }

    constexpr f32 kLowest = -0x1.FFFFFEp127F;  // Not -inf, which would give NaN while every key so far is hidden.
    f32 highest[2] = {kLowest, kLowest};
    f32 totals[2] = {};
    const int keys = key.rows;
    const auto attend = [&](int start, SharedRows& key_tile, SharedRows& value_tile) {
      if (first >= query.rows || (kIsCausal && start >= first + kWarpRows)) return;
      Scores weights = scores(key_tile, queries, bias.of(batch, head), first, start);
      f32 before[2] = {highest[0], highest[1]};
      weights.each([&](f32& score, int half, int column) {
        if (start + column >= keys || (kIsCausal && start + column > first + Rows::row(half))) score = -infinity();
        highest[half] = fmaxf(highest[half], score);
      });
      f32 factors[2];
      for (int half = 0; half < 2; ++half) {
        highest[half] = across_row(highest[half], [](f32 a, f32 b) { return fmaxf(a, b); });
        factors[half] = __expf(before[half] - highest[half]);
        totals[half] *= factors[half];
      }
      sum.each([&](f32& element, int half, int) { element *= factors[half]; });
      weights.each([&](f32& weight, int half, int) { totals[half] += weight = __expf(weight - highest[half]); });
      if constexpr (kIsBackward) {
        Scores slopes = value_tile.dots(gradients);
        weights.each_with(slopes, [&](f32& weight, f32 slope, int half, int) { weight *= slope - levels[half]; });
      }
      (kIsBackward ? key_tile : value_tile).mix_into(sum, weights);
    };
    stream_tiles<kTileRows, kWidth, kPack>(key.of(batch, head / int(group)), value.of(batch, head / int(group)), 0,
                                           kIsCausal ? min(keys, block_start + kBlockRows) : keys, attend);

    for (int half = 0; half < 2; ++half) {
      const f32 total = across_row(totals[half], add);
      totals[half] = total == 0 ? 0 : 1 / total;
      const int row = first + Rows::row(half);
      if (kIsBackward && row < query.rows && threadIdx.x % 4 == 0) {
        summaries_of(batch, head)[row] = {highest[half], totals[half], levels[half]};
      }
    }
    sum.each([&](f32& element, int half, int) { element *= kIsBackward ? totals[half] * f32(scale) : totals[half]; });
    sum.store((kIsBackward ? of_query : output).of(batch, head), first);
  }

  /// Follows `query_gradient`. Wide heads have registers for only one of the two sums at a time.
  template <bool kOfKeys, bool kOfValues>
  void key_gradients() const {
    const int batch = blockIdx.x / int(key_heads) % int(batches);
    const int key_head = blockIdx.x % int(key_heads);
    const int block_start = blockIdx.x / int(key_heads * batches) * kBlockRows;
    const int first = block_start + threadIdx.x / 32 * kWarpRows;
    const int queries = query.rows;

    Rows keys, values, key_sum, value_sum;
    keys.load(key.of(batch, key_head), first);
    if constexpr (kOfKeys) values.load(value.of(batch, key_head), first);
    for (int head = key_head * group; head < (key_head + 1) * group; ++head) {
      const Summary* const rows = summaries_of(batch, head);
      const auto attend = [&](int start, SharedRows& query_tile, SharedRows& gradient_tile) {
        if (first >= key.rows || (kIsCausal && start + kTileRows <= first)) return;
        Scores weights = scores(query_tile, keys, bias.of(batch, head).transposed(), first, start);
        Scores slopes;
        if constexpr (kOfKeys) slopes = gradient_tile.dots(values);
        weights.each_with(slopes, [&](f32& weight, f32& slope, int half, int column) {
          const Summary row = rows[min(start + column, queries - 1)];
          const bool is_seen = start + column < queries && !(kIsCausal && start + column < first + Rows::row(half));
          weight = is_seen ? __expf(weight - row.highest) * row.inverse_total : 0;
          slope = weight * (slope - row.level);
        });
        if constexpr (kOfValues) gradient_tile.mix_into(value_sum, weights);
        if constexpr (kOfKeys) query_tile.mix_into(key_sum, slopes);
        if (kOfKeys && kHasBias && of_scores.data) slopes.store(of_scores.of(batch, head).transposed(), first, start);
      };
      stream_tiles<kTileRows, kWidth, kPack>(query.of(batch, head), of_output.of(batch, head),
                                             kIsCausal ? block_start : 0, queries, attend);
    }
    key_sum.each([&](f32& element, int, int) { element *= f32(scale); });
    if constexpr (kOfKeys) key_sum.store(of_key.of(batch, key_head), first);
    if constexpr (kOfValues) value_sum.store(of_value.of(batch, key_head), first);
  }

 private:
  Summary* summaries_of(int batch, int head) const {
    return summaries + (batch * key_heads * group + head) * query.rows;
  }

  Scores scores(SharedRows& tile, const Rows& own, const Matrix& added, int first_row, int first_column) const {
    Scores result = tile.dots(own);
    // Scores outside the matrix are dropped later, so any entry will do for them.
    const auto offset = [](int index, int count, i64 stride) {
      return min(index, count - 1) * static_cast<u32>(stride);
    };
    const f32* const rows[] = {added.data + offset(first_row + Rows::row(0), added.rows, added.row_stride),
                               added.data + offset(first_row + Rows::row(1), added.rows, added.row_stride)};
    result.each([&](f32& score, int half, int column) {
      score *= f32(scale);
      if constexpr (kHasBias)
        score += __ldg(rows[half] + offset(first_column + column, added.columns, added.column_stride));
    });
    return result;
  }
};

}  // namespace reel::element
