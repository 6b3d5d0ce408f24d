#include <reel/internal/apply.h>
#include <reel/internal/class_loss.h>
#include <reel/internal/fail.h>

#include "loss_support.h"

namespace reel {
namespace {

void check_scores(const char* op, const Tensor& scores, const Tensor& weight) {
  require_floating(op, "the input", scores);
  if (scores.dim() == 0) fail("{}: the input has no dimensions, but must be [N, C, ...] or [C]", op);
  const std::int64_t count = scores.size(class_dim(scores.shape()));
  if (weight.defined() && weight.shape() != Shape{count}) {
    fail("{}: input {} has {} classes, but weight is {}", op, scores.shape(), count, weight.shape());
  }
}

Tensor checked_labels(const char* op, const Tensor& scores, const Tensor& labels) {
  Shape expected = scores.shape();
  expected.erase(class_dim(expected));
  if (labels.shape() != expected) {
    fail("{}: input {} needs labels {}, but got {}", op, scores.shape(), expected, labels.shape());
  }
  if (is_floating(labels.dtype()) || labels.dtype() == DType::boolean) {
    fail("{}: labels {} are {}, but an integer type is needed", op, labels.shape(), labels.dtype());
  }
  return labels.dtype() == DType::u8 ? labels.to(DType::i64) : labels;
}

}  // namespace

Tensor cross_entropy(const Tensor& logits, const Tensor& target, const CrossEntropyOptions& options) {
  check_scores("cross_entropy", logits, options.weight);
  const double smoothing = options.label_smoothing;
  if (!(smoothing >= 0 && smoothing <= 1)) {
    fail("cross_entropy: label_smoothing is {}, but must be from 0 to 1", smoothing);
  }
  const bool is_soft = is_floating(target.dtype()) && target.shape() == logits.shape();
  if (is_soft && options.ignore_index != CrossEntropyOptions().ignore_index) {
    fail("cross_entropy: ignore_index needs integer labels, but the target {} holds probabilities", target.shape());
  }
  return class_loss(logits, is_soft ? target : checked_labels("cross_entropy", logits, target), options.weight,
                    {true, options.reduction, detail::loss_type(logits.dtype()), options.ignore_index, smoothing});
}

Tensor nll_loss(const Tensor& log_probabilities, const Tensor& labels, const NllOptions& options) {
  check_scores("nll_loss", log_probabilities, options.weight);
  return class_loss(log_probabilities, checked_labels("nll_loss", log_probabilities, labels), options.weight,
                    {false, options.reduction, detail::loss_type(log_probabilities.dtype()), options.ignore_index});
}

}  // namespace reel
