#include <reel/core/creation.h>
#include <reel/core/indexing.h>
#include <reel/core/pointwise.h>
#include <reel/core/softmax.h>
#include <reel/internal/apply.h>
#include <reel/internal/checked_index.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>
#include <reel/internal/tensor_impl.h>

#include "loss_support.h"

namespace reel {
namespace {

int class_dim(const Shape& scores) { return scores.size() == 1 ? 0 : 1; }

/// `values` [C], shaped to broadcast along the classes of `scores`. A number does so already.
Tensor per_class(const Tensor& values, const Shape& scores) {
  if (is_number(values)) return values;
  Shape along = Shape::filled(scores.size() - class_dim(scores), 1);
  along[0] = values.size(0);
  return values.reshape(along);
}

/// The negative log-likelihood. Its results are the loss and the sum of the labels' weights, which a mean divides by.
struct Nll {
  /// The inputs. The last three may be numbers.
  static constexpr std::size_t kScores = 0, kLabels = 1, kIgnored = 2, kSmoothing = 3, kWeight = 4;

  Reduction reduction;
  bool smoothed;
  bool from_logits;

  [[nodiscard]] const char* name() const { return from_logits ? "cross_entropy" : "nll_loss"; }

  [[nodiscard]] ResultSpecs infer(Inputs inputs) const {
    const TensorSpec& scores = inputs[kScores].spec();
    return {dense_spec(reduction == Reduction::none ? inputs[kLabels].shape() : Shape{}, scores.dtype, scores.device),
            dense_spec({}, scores.dtype, scores.device)};
  }

  [[nodiscard]] Results decompose(Inputs inputs, Inputs /*targets*/) const {
    const Tensor& scores = inputs[kScores];
    const Tensor& labels = inputs[kLabels];
    const int classes = class_dim(scores.shape());
    const bool weighted = !is_number(inputs[kWeight]);
    const Tensor weight = per_class(inputs[kWeight], scores.shape());

    const Tensor index = map(
        {"unless_ignored"}, [](X label, X ignored) { return where(label == ignored, 0, label); }, labels,
        inputs[kIgnored]);
    const auto pick = [&](const Tensor& values) {
      return gather_checked(values, classes, index.unsqueeze(classes),
                            from_logits ? "cross_entropy: label {} is out of range for {} classes"
                                        : "nll_loss: label {} is out of range for {} classes")
          .squeeze(classes);
    };
    const Tensor counts = map_to(
        scores.dtype(), {"not_ignored"}, [](X label, X ignored) { return label != ignored; }, labels, inputs[kIgnored]);
    const Tensor label_weight = weighted ? pick(weight.expand(scores.shape())) : weight;
    const Tensor uniform = smoothed ? mean(weighted ? scores * weight : scores, classes) : number(0);
    const auto blend = [](X counted, X chosen, X factor, X all, X share) {
      return where(counted, (share - 1) * factor * chosen - share * all, 0);
    };
    const Tensor losses = map({"nll"}, blend, counts, pick(scores), label_weight, uniform, inputs[kSmoothing]);
    const Tensor total = sum(weighted ? counts * label_weight : counts);
    if (reduction == Reduction::none) return {losses, total};
    return {reduction == Reduction::sum ? sum(losses) : sum(losses) / total, total};
  }

  static Saved saves(Positions /*needed*/) {
    return {.inputs = {kLabels, kIgnored, kSmoothing, kWeight}, .results = {1}};
  }

  // One pass that compares each class with the label, where a scatter would need zeroed memory first.
  void vjp(Backward& pass) const {
    if (pass.needs(kWeight)) fail("{}: the class weights have no gradient: detach them", name());
    if (!pass.gradient(0).defined()) return;  // The sum of weights does not depend on the scores.
    const TensorSpec& scores = pass.input_spec(kScores);
    const int classes = class_dim(scores.shape);
    const std::int64_t count = scores.shape[classes];

    constexpr int kIgnoredRow = 2;
    const auto role_of = [](X label, X ignored, X each) { return where(label == ignored, kIgnoredRow, label == each); };
    const Tensor roles =
        map_to(DType::u8, {"class_roles"}, role_of, pass.input(kLabels).unsqueeze(classes), pass.input(kIgnored),
               per_class(arange(count, {.device = scores.device}), scores.shape));
    const auto math = [](X role, X dy, X divisor, X factor, X share, X class_count) {
      return where(role == kIgnoredRow, 0, -dy / divisor * factor * (role * (1 - share) + share / class_count));
    };
    pass.give(kScores, map({"nll_backward"}, math, roles,
                           reduction == Reduction::none ? pass.gradient(0).unsqueeze(classes) : pass.gradient(0),
                           reduction == Reduction::mean ? pass.result(1) : number(1),
                           per_class(pass.input(kWeight), scores.shape), pass.input(kSmoothing), count));
  }
};

/// Checks the scores against the class weights, and returns those in the scores' wide type, or the number 1.
Tensor class_weights(const char* op, const Tensor& scores, const Tensor& weight) {
  require_floating(op, "the input", scores);
  if (scores.dim() == 0) fail("{}: the input has no dimensions, but must be [N, C, ...] or [C]", op);
  if (!weight.defined()) return number(1);
  const std::int64_t count = scores.size(class_dim(scores.shape()));
  if (weight.shape() != Shape{count}) {
    fail("{}: input {} has {} classes, but weight is {}", op, scores.shape(), count, weight.shape());
  }
  return weight.to(widened(scores.dtype()));
}

Tensor label_loss(const Nll& op, const Tensor& scores, const Tensor& labels, std::int64_t ignored, double smoothing,
                  const Tensor& weight) {
  Shape expected = scores.shape();
  expected.erase(class_dim(expected));
  if (labels.shape() != expected) {
    fail("{}: input {} needs labels {}, but got {}", op.name(), scores.shape(), expected, labels.shape());
  }
  if (is_floating(labels.dtype()) || labels.dtype() == DType::boolean) {
    fail("{}: labels {} are {}, but an integer type is needed", op.name(), labels.shape(), labels.dtype());
  }
  return call(op, scores, labels.dtype() == DType::u8 ? labels.to(DType::i64) : labels, number(ignored),
              number(smoothing), weight);
}

Tensor probability_loss(const Tensor& scores, const Tensor& target, const Tensor& weight,
                        const CrossEntropyOptions& options) {
  if (options.ignore_index != CrossEntropyOptions().ignore_index) {
    fail("cross_entropy: ignore_index needs integer labels, but the target {} holds probabilities", target.shape());
  }
  const int classes = class_dim(scores.shape());
  const auto math = [](X score, X probability, X factor, X share, X count) {
    return -score * factor * (probability * (1 - share) + share / count);
  };
  const Tensor terms = map({"soft_cross_entropy"}, math, scores, target, per_class(weight, scores.shape()),
                           options.label_smoothing, scores.size(classes));
  return detail::reduced(sum(terms, classes), options.reduction);
}

}  // namespace

Tensor cross_entropy(const Tensor& logits, const Tensor& target, const CrossEntropyOptions& options) {
  const Tensor weight = class_weights("cross_entropy", logits, options.weight);
  const double smoothing = options.label_smoothing;
  if (!(smoothing >= 0 && smoothing <= 1))
    fail("cross_entropy: label_smoothing is {}, but must be from 0 to 1", smoothing);

  const Tensor scores = log_softmax(logits.to(widened(logits.dtype())), class_dim(logits.shape()));
  const bool soft = is_floating(target.dtype()) && target.shape() == logits.shape();
  const Tensor loss = soft ? probability_loss(scores, target, weight, options)
                           : label_loss({options.reduction, smoothing != 0, true}, scores, target, options.ignore_index,
                                        smoothing, weight);
  return detail::as_loss_of(loss, logits.dtype());
}

Tensor nll_loss(const Tensor& log_probabilities, const Tensor& labels, const NllOptions& options) {
  const Tensor weight = class_weights("nll_loss", log_probabilities, options.weight);
  const DType dtype = log_probabilities.dtype();
  return detail::as_loss_of(label_loss({options.reduction, false, false}, log_probabilities.to(widened(dtype)), labels,
                                       options.ignore_index, 0, weight),
                            dtype);
}

}  // namespace reel
