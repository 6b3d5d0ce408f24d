#pragma once

#include "kernels/element.h"

// Connectionist temporal classification (Graves, Fernandez, Gomez and Schmidhuber, 2006), in logarithms.
// A target of L labels has 2L + 1 states: the odd ones are its labels, and the even ones the blanks around them.
// The structs that are passed to GPU kernels have only fields of eight bytes.
namespace reel::element {

/// A sample is packed into one row of i32: its number of frames, its number of labels, and the labels.
constexpr int kCtcHeader = 2;

/// An integer tensor of one or two dimensions.
struct Integers {
  const void* data;
  i64 bytes;
  i64 strides[2];

  [[nodiscard]] i64 at(i64 row, i64 column = 0) const {
    const i64 offset = row * strides[0] + column * strides[1];
    if (bytes == sizeof(i64)) return static_cast<const i64*>(data)[offset];
    return bytes == sizeof(i32) ? static_cast<const i32*>(data)[offset] : static_cast<const u8*>(data)[offset];
  }
};

/// Checks the user's targets and lengths, and packs them.
struct CtcPacking {
  /// Concatenated targets have a row stride of zero.
  Integers targets;
  Integers input_lengths;
  Integers target_lengths;
  i32* samples;
  i64 batch, frames, classes, blank, capacity, width, concatenated;
  u64 bad_input_length, bad_target_length, bad_total_length, bad_label, blank_label;

  /// How far a sample moves the start of the next one's labels.
  [[nodiscard]] i64 extent(i64 n) const {
    const i64 length = target_lengths.at(n);
    return concatenated != 0 && length >= 0 && length <= width ? length : 0;
  }

  /// Does the share of `lane` among `lanes`, and returns the fault that it met, if any.
  [[nodiscard]] Fault pack_labels(i64 n, i64 start, int lane, int lanes) const {
    const i64 length = target_lengths.at(n);
    if (input_lengths.at(n) < 0 || input_lengths.at(n) > frames) return {bad_input_length, input_lengths.at(n), frames};
    if (length < 0 || length > width) return {bad_target_length, length, width};
    if (start + length > width || (concatenated != 0 && n == batch - 1 && start + length < width)) {
      return {bad_total_length, start + length, width};
    }
    for (i64 i = lane; i < length || i < capacity; i += lanes) {
      const i64 label = i < length ? targets.at(n, start + i) : blank;
      if (label < 0 || label >= classes) return {bad_label, label, classes};
      if (i < length && label == blank) return {blank_label, label, n};
      if (i < capacity) row(n)[kCtcHeader + i] = static_cast<i32>(label);
    }
    return {};
  }

  /// A target beyond the capacity is longer than any input, so it stays infeasible as a shorter one with no frames.
  /// A bad sample gets -1 frames.
  void pack_header(i64 n, bool valid) const {
    const i64 length = valid ? target_lengths.at(n) : 0;
    row(n)[0] = static_cast<i32>(!valid ? -1 : length > capacity ? 0 : input_lengths.at(n));
    row(n)[1] = static_cast<i32>(length > capacity ? capacity : length);
  }

  [[nodiscard]] i32* row(i64 n) const { return samples + n * (kCtcHeader + capacity); }
};

template <class Real>
inline Real log_add(Real a, Real b, Real c) {
  const Real largest = ::fmax(a, ::fmax(b, c));
  if (largest == -infinity()) return a + b + c;  // `fmax` drops a NaN, and this keeps it.
  return largest + ::log(::exp(a - largest) + ::exp(b - largest) + ::exp(c - largest));
}

/// A state in a sweep over the frames. The sweep backwards is the sweep forwards over the reversed frames and labels.
struct CtcState {
  i32 label;
  /// Whether a path may come from two states back, past a blank, which equal neighbours cannot do without.
  bool skips;

  /// The log-probability of arriving in this state, number `s`, from the frame before.
  template <class Real>
  Real arrival(const Real* before, int s) const {
    const Real never = -infinity();
    return log_add(before[s], s > 0 ? before[s - 1] : never, skips ? before[s - 2] : never);
  }
};

/// Numbers are clamped as they are read, since kernels are also timed on arbitrary bytes.
struct CtcSample {
  const i32* labels;
  int frames, length, classes, blank;

  static int clamped(i32 value, i64 low, i64 high) {
    return static_cast<int>(value < low ? low : value > high ? high : value);
  }

  [[nodiscard]] int states() const { return 2 * length + 1; }
  [[nodiscard]] int label(int i) const { return clamped(labels[i], 0, classes - 1); }

  [[nodiscard]] CtcState state(int s, bool reversed) const {
    if (s % 2 == 0) return {blank, false};
    const int i = reversed ? length - 1 - s / 2 : s / 2;
    return {label(i), s > 1 && label(reversed ? i + 1 : i - 1) != label(i)};
  }

  /// The log-probabilities of the states ahead of the first frame.
  template <class Real>
  static Real initial(int s) {
    return s == 0 ? 0 : -infinity();
  }

  /// From the log-probabilities of the states after the last frame.
  template <class Real>
  Real loss(const Real* last) const {
    const Real never = -infinity();
    if (frames < 0) return not_a_number();
    return 0 - log_add(last[states() - 1], length > 0 ? last[states() - 2] : never, never);
  }
};

/// A tensor [T, N, C].
template <class T>
struct CtcScores {
  T* data;
  i64 strides[3];

  [[nodiscard]] T& at(i64 t, i64 n, i64 label) const {
    return data[t * strides[0] + n * strides[1] + label * strides[2]];
  }
};

template <class Real>
struct CtcProblem {
  CtcScores<const Real> log_probs;
  const i32* samples;
  Real* losses;
  /// Its data is null if only the losses are wanted.
  CtcScores<Real> gradient;
  i64 frames, batch, classes, blank, capacity;

  [[nodiscard]] i64 max_states() const { return 2 * capacity + 1; }

  [[nodiscard]] CtcSample sample(i64 n) const {
    const i32* row = samples + n * (kCtcHeader + capacity);
    return {row + kCtcHeader, CtcSample::clamped(row[0], -1, frames), CtcSample::clamped(row[1], 0, capacity),
            static_cast<int>(classes), static_cast<int>(blank)};
  }
};

}  // namespace reel::element
