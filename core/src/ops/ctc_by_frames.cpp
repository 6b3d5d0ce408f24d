#include <reel/core/creation.h>
#include <reel/core/indexing.h>
#include <reel/core/pad.h>
#include <reel/core/pointwise.h>
#include <reel/core/shape.h>
#include <reel/internal/map.h>

#include <cmath>

#include "ops/ctc.h"

namespace reel {
namespace {

/// Stands for the logarithm of zero, at which derivatives would be NaN.
constexpr double kNever = -1e30;

Tensor log_add(const Tensor& a, const Tensor& b, const Operand& c) {
  const auto math = [](X x, X y, X z, X top) { return top + log(exp(x - top) + exp(y - top) + exp(z - top)); };
  return map({"ctc_log_add"}, math, a, b, c, detach(maximum(maximum(a, b), c)));
}

}  // namespace

Tensor ops::ctc_by_frames(const Tensor& log_probs, const Tensor& samples, std::int64_t blank) {
  const std::int64_t frames = log_probs.size(0);
  const std::int64_t batch = log_probs.size(1);
  const std::int64_t capacity = samples.size(1) - element::kCtcHeader;
  const Tensor input_lengths = samples.narrow(1, 0, 1);
  const Tensor target_lengths = samples.narrow(1, 1, 1);
  // The labels of a bad sample were never written.
  const Tensor labels = where(input_lengths < 0, blank, samples.narrow(1, element::kCtcHeader, capacity));
  const Tensor skips = labels != pad(labels, {1, -1}, blank);
  const Tensor active = arange(frames, options_of(samples)).view({frames, 1, 1}) < input_lengths;
  const Tensor scores = maximum(where(active, log_probs, 0), kNever);
  const Tensor blank_scores = scores.narrow(2, blank, 1);
  const Tensor label_scores = gather(scores, 2, labels.expand({frames, batch, capacity}));

  // The log-probabilities of being on label i, and on the blank ahead of it.
  Tensor on_label = full({batch, capacity}, kNever, options_of(log_probs));
  Tensor on_blank = pad(on_label, {1, 0}, 0);
  const auto on_label_before = [&] { return pad(on_label, {1, 0}, kNever); };
  for (std::int64_t t = 0; t < frames; ++t) {
    const Tensor before = on_label_before();
    const Tensor skipping = where(skips, before.narrow(1, 0, capacity), kNever);
    on_label =
        where(active[t], log_add(on_label, on_blank.narrow(1, 0, capacity), skipping) + label_scores[t], on_label);
    on_blank = where(active[t], log_add(on_blank, before, kNever) + blank_scores[t], on_blank);
  }
  const Tensor total =
      log_add(gather(on_blank, 1, target_lengths), gather(on_label_before(), 1, target_lengths), kNever);
  return where(input_lengths < 0, NAN, where(total < kNever / 2, INFINITY, -total)).squeeze(1);
}

}  // namespace reel
