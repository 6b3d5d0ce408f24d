#include <reel/core/ctc.h>
#include <reel/internal/map.h>
#include <reel/nn/ctc_loss.h>

#include <cmath>

#include "loss_support.h"

namespace reel {

Tensor ctc_loss(const Tensor& log_probs, const Tensor& targets, const Tensor& input_lengths,
                const Tensor& target_lengths, const CtcOptions& options) {
  Tensor losses = ctc_negative_log_likelihood(log_probs, targets, input_lengths, target_lengths, options.blank);
  if (options.zero_infinity) {
    losses = map({"ctc_zero_infinity"}, [](X loss) { return where(loss == INFINITY, 0, loss); }, losses);
  }
  if (options.reduction == Reduction::mean) {
    losses = map(
        {"ctc_per_label"}, [](X loss, X length) { return loss / maximum(length, 1); }, losses,
        target_lengths.to(losses.device()));
  }
  return detail::as_loss_of(detail::reduced(losses, options.reduction), log_probs.dtype());
}

}  // namespace reel
