#include <reel/core/autocast.h>
#include <reel/core/pointwise.h>
#include <reel/core/reduce.h>
#include <reel/core/softmax.h>
#include <reel/internal/apply.h>
#include <reel/internal/checked_index.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>
#include <reel/nn/loss.h>

namespace reel {
namespace {

Tensor reduced(const Tensor& losses, Reduction reduction) {
  if (reduction == Reduction::none) return losses;
  return reduction == Reduction::sum ? sum(losses) : mean(losses);
}

}  // namespace

Tensor cross_entropy(const Tensor& logits, const Tensor& labels, const CrossEntropyOptions& options) {
  require_floating("cross_entropy", "logits", logits);
  if (logits.dim() == 0) fail("cross_entropy: the logits have no dimensions, but must be [N, C, ...] or [C]");
  const int classes = logits.dim() == 1 ? 0 : 1;
  Shape expected = logits.shape();
  expected.erase(classes);
  if (labels.shape() != expected) {
    fail("cross_entropy: logits {} need labels {}, but got {}", logits.shape(), expected, labels.shape());
  }
  if (is_floating(labels.dtype()) || labels.dtype() == DType::boolean) {
    fail("cross_entropy: labels {} are {}, but an integer type is needed", labels.shape(), labels.dtype());
  }
  if (labels.device() != logits.device()) {
    fail("cross_entropy: logits {} are on {}, but labels {} are on {}: move one with .to(device)", logits.shape(),
         logits.device(), labels.shape(), labels.device());
  }
  const double smoothing = options.label_smoothing;
  if (!(smoothing >= 0 && smoothing <= 1))
    fail("cross_entropy: label_smoothing is {}, but must be from 0 to 1", smoothing);

  const Tensor log_probabilities = log_softmax(logits.to(widened(logits.dtype())), classes);
  const Tensor index = (labels.dtype() == DType::u8 ? labels.to(DType::i64) : labels).unsqueeze(classes);
  const Tensor picked =
      gather_checked(log_probabilities, classes, index, "cross_entropy: label {} is out of range for {} classes")
          .squeeze(classes);
  const auto blend = [](X label, X uniform, X share) { return (share - 1) * label - share * uniform; };
  const Tensor losses =
      smoothing == 0 ? -picked : map({"smooth_labels"}, blend, picked, mean(log_probabilities, classes), smoothing);
  const Tensor loss = reduced(losses, options.reduction);
  return Autocast::current() == DType::f32 ? loss.to(logits.dtype()) : loss;
}

}  // namespace reel
