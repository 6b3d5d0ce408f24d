#include "ops/class_loss.h"

#include <reel/core/creation.h>
#include <reel/core/pointwise.h>
#include <reel/core/reduce.h>
#include <reel/core/shape.h>
#include <reel/core/softmax.h>
#include <reel/internal/apply.h>
#include <reel/internal/checked_index.h>
#include <reel/internal/class_loss.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>
#include <reel/internal/map_sum.h>
#include <reel/internal/tensor_impl.h>

namespace reel {
namespace ops {
namespace {

Shape without_classes(Shape scores) {
  scores.erase(class_dim(scores));
  return scores;
}

/// `values` [C], shaped to broadcast along the classes of `scores`. A number does so already.
Tensor per_class(const Tensor& values, const Shape& scores) {
  if (is_number(values)) return values;
  Shape along = Shape::filled(scores.size() - class_dim(scores), 1);
  along[0] = values.size(0);
  return values.reshape(along);
}

/// The part of a sample's loss that falls to a class with the given probability.
expr::Expr share_of(X probability, X weight, X smoothing, X classes) {
  return weight * (probability * (1 - smoothing) + smoothing / classes);
}

/// The loss of each sample, and the sum of the samples' weights.
struct SampleLosses {
  Tensor losses;
  Tensor total_weight;
};

SampleLosses against_labels(const ClassLoss& op, const Tensor& scores, Inputs inputs) {
  const Tensor& labels = inputs[ClassLoss::kTarget];
  const Tensor& ignored = inputs[ClassLoss::kIgnored];
  const int classes = class_dim(scores.shape());
  const bool weighted = !is_number(inputs[ClassLoss::kWeight]);
  const Tensor weight = per_class(inputs[ClassLoss::kWeight], scores.shape());

  const Tensor index =
      map({"unless_ignored"}, [](X label, X skipped) { return where(label == skipped, 0, label); }, labels, ignored);
  const auto pick = [&](const Tensor& values) {
    return gather_checked(values, classes, index.unsqueeze(classes), op.bad_label_message()).squeeze(classes);
  };
  const Tensor counts =
      map_to(scores.dtype(), {"not_ignored"}, [](X label, X skipped) { return label != skipped; }, labels, ignored);
  const Tensor label_weight = weighted ? pick(weight.expand(scores.shape())) : weight;
  const Tensor uniform = op.smoothed ? mean(weighted ? scores * weight : scores, classes) : number(0);
  const auto blend = [](X counted, X chosen, X factor, X all, X share) {
    return where(counted, (share - 1) * factor * chosen - share * all, 0);
  };
  return {map({"nll"}, blend, counts, pick(scores), label_weight, uniform, inputs[ClassLoss::kSmoothing]),
          sum(weighted ? counts * label_weight : counts)};
}

SampleLosses against_probabilities(const Tensor& scores, Inputs inputs) {
  const int classes = class_dim(scores.shape());
  const auto math = [](X score, X probability, X weight, X smoothing, X count) {
    return -score * share_of(probability, weight, smoothing, count);
  };
  const Tensor losses = map_sum({"soft_cross_entropy"}, math, SumOver{classes}, scores, inputs[ClassLoss::kTarget],
                                per_class(inputs[ClassLoss::kWeight], scores.shape()), inputs[ClassLoss::kSmoothing],
                                scores.size(classes));
  return {losses, full({}, losses.numel(), options_of(scores))};
}

}  // namespace

ResultSpecs ClassLoss::infer(Inputs inputs) const {
  const TensorSpec& scores = inputs[kScores].spec();
  ResultSpecs specs{
      dense_spec(reduction == Reduction::none ? without_classes(scores.shape) : Shape{}, dtype, scores.device)};
  if (reduction == Reduction::mean) specs.push_back(dense_spec({}, widened(scores.dtype), scores.device));
  return specs;
}

Results ClassLoss::decompose(Inputs inputs, Inputs /*targets*/) const {
  Tensor scores = inputs[kScores].to(widened(inputs[kScores].dtype()));
  if (from_logits) scores = log_softmax(scores, class_dim(scores.shape()));
  const auto [losses, total_weight] = is_floating(inputs[kTarget].dtype()) ? against_probabilities(scores, inputs)
                                                                           : against_labels(*this, scores, inputs);
  if (reduction == Reduction::mean) return {(sum(losses) / total_weight).to(dtype), total_weight};
  return {(reduction == Reduction::sum ? sum(losses) : losses).to(dtype)};
}

Saved ClassLoss::saves(Positions /*needed*/) const {
  Saved saved{.inputs = {kScores, kTarget, kIgnored, kSmoothing, kWeight}};
  saved.results.add(1, reduction == Reduction::mean);
  return saved;
}

void ClassLoss::vjp(Backward& pass) const {
  if (pass.needs(kWeight)) fail("{}: the class weights have no gradient: detach them", name());
  if (!pass.gradient(0).defined()) return;  // The divisor does not depend on the scores.
  pass.give(kScores, call(ClassLossBackward{*this}, pass.input(kScores), pass.input(kTarget), pass.input(kIgnored),
                          pass.input(kSmoothing), pass.input(kWeight), pass.gradient(0).contiguous(),
                          reduction == Reduction::mean ? pass.result(1) : number(1)));
}

ResultSpecs ClassLossBackward::infer(Inputs inputs) { return {dense_like(inputs[ClassLoss::kScores].spec())}; }

Results ClassLossBackward::decompose(Inputs inputs, Inputs /*targets*/) const {
  const Tensor& scores = inputs[ClassLoss::kScores];
  const DType wide = widened(scores.dtype());
  const int classes = class_dim(scores.shape());
  const std::int64_t count = scores.size(classes);
  Tensor probabilities = inputs[ClassLoss::kTarget];
  Tensor counted = number(1);
  if (!is_floating(probabilities.dtype())) {
    // One pass that compares each class with the label, where a scatter would need zeroed memory first.
    const Tensor labels = probabilities.unsqueeze(classes);
    counted = labels != inputs[ClassLoss::kIgnored];
    probabilities = labels == per_class(arange(count, {.device = scores.device()}), scores.shape());
  }
  const Tensor& dy = inputs[kGradient];
  const auto pull_of = [](X probability, X weight, X smoothing, X class_count, X counts, X gradient, X divisor) {
    return where(counts, -gradient / divisor * share_of(probability, weight, smoothing, class_count), 0);
  };
  const Tensor pulls =
      map_to(forward.from_logits ? wide : scores.dtype(), {"nll_backward"}, pull_of, probabilities,
             per_class(inputs[ClassLoss::kWeight], scores.shape()), inputs[ClassLoss::kSmoothing], count, counted,
             forward.reduction == Reduction::none ? dy.unsqueeze(classes) : dy, inputs[kDivisor]);
  if (!forward.from_logits) return {pulls};
  const auto math = [](X predicted, X pull, X total, X counts) { return where(counts, pull - predicted * total, 0); };
  return {map_to(scores.dtype(), {"cross_entropy_gradient"}, math, softmax(scores.to(wide), classes), pulls,
                 sum(pulls, classes, {.keepdim = true}), counted)};
}

}  // namespace ops

Tensor class_loss(const Tensor& scores, const Tensor& target, const Tensor& weight, const ClassLossSettings& settings) {
  const ops::ClassLoss op{settings.reduction, settings.dtype, settings.smoothing != 0, settings.from_logits};
  const Tensor dense = scores.is_contiguous() ? scores : scores.channels_last();
  const bool is_soft = is_floating(target.dtype());
  const std::array inputs{dense, is_soft ? with_layout_of(target, dense.spec()) : target.contiguous(),
                          number(settings.ignore_index), number(settings.smoothing),
                          weight.defined() ? weight.to(widened(scores.dtype())).contiguous() : number(1)};
  // The op differentiates by the scores alone.
  if (is_soft && OpObserver::any_tracks(Inputs(inputs).subspan(ops::ClassLoss::kTarget)))
    return op.decompose(inputs, {})[0];
  return apply(op, inputs)[0];
}

}  // namespace reel
