#include <reel/core/autocast.h>
#include <reel/core/creation.h>
#include <reel/core/pointwise.h>
#include <reel/core/reduce.h>
#include <reel/core/softmax.h>
#include <reel/internal/apply.h>
#include <reel/internal/checked_index.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>
#include <reel/internal/tensor_impl.h>
#include <reel/nn/loss.h>

namespace reel {
namespace {

int class_dim(const Shape& scores) { return scores.size() == 1 ? 0 : 1; }

/// The negative log-likelihood of (log-probabilities, labels), and with `smoothed` a third input, the smoothing.
struct Nll {
  Reduction reduction;
  bool smoothed;

  static const char* name() { return "cross_entropy"; }

  [[nodiscard]] ResultSpecs infer(Inputs inputs) const {
    return {
        dense_spec(reduction == Reduction::none ? inputs[1].shape() : Shape{}, inputs[0].dtype(), inputs[0].device())};
  }

  [[nodiscard]] Results decompose(Inputs inputs, Inputs /*targets*/) const {
    const int classes = class_dim(inputs[0].shape());
    const char* message = "cross_entropy: label {} is out of range for {} classes";
    const Tensor picked = gather_checked(inputs[0], classes, inputs[1].unsqueeze(classes), message).squeeze(classes);
    const auto blend = [](X label, X uniform, X share) { return (share - 1) * label - share * uniform; };
    const Tensor losses =
        smoothed ? map({"smooth_labels"}, blend, picked, mean(inputs[0], classes), inputs[2]) : -picked;
    if (reduction == Reduction::none) return {losses};
    return {reduction == Reduction::sum ? sum(losses) : mean(losses)};
  }

  static Saved saves(Positions /*needed*/) { return {.inputs = {1, 2}}; }

  // One pass that compares each class with the label, where a scatter would need zeroed memory first.
  void vjp(Backward& pass) const {
    const TensorSpec& scores = pass.input_spec(0);
    const int classes = class_dim(scores.shape);
    const std::int64_t count = scores.shape[classes];
    const Tensor& labels = pass.input(1);
    Shape along = Shape::filled(scores.shape.size() - classes, 1);
    along[0] = count;
    const Tensor is_label = labels.unsqueeze(classes) == arange(count, {.device = scores.device}).reshape(along);

    const Tensor gradient = reduction == Reduction::none ? pass.gradient(0).unsqueeze(classes) : pass.gradient(0);
    const std::int64_t averaged = reduction == Reduction::mean ? labels.numel() : 1;
    const auto math = [](X chosen, X dy, X share, X class_count, X divisor) {
      return -dy / divisor * (chosen * (1 - share) + share / class_count);
    };
    pass.give(0, map({"cross_entropy_backward"}, math, is_label, gradient, smoothed ? pass.input(2) : number(0.0),
                     count, averaged));
  }
};

void check_labels(const Tensor& logits, const Tensor& labels) {
  if (logits.dim() == 0) fail("cross_entropy: the logits have no dimensions, but must be [N, C, ...] or [C]");
  Shape expected = logits.shape();
  expected.erase(class_dim(expected));
  if (labels.shape() != expected) {
    fail("cross_entropy: logits {} need labels {}, but got {}", logits.shape(), expected, labels.shape());
  }
  if (is_floating(labels.dtype()) || labels.dtype() == DType::boolean) {
    fail("cross_entropy: labels {} are {}, but an integer type is needed", labels.shape(), labels.dtype());
  }
}

}  // namespace

Tensor cross_entropy(const Tensor& logits, const Tensor& labels, const CrossEntropyOptions& options) {
  require_floating("cross_entropy", "logits", logits);
  check_labels(logits, labels);
  const double smoothing = options.label_smoothing;
  if (!(smoothing >= 0 && smoothing <= 1))
    fail("cross_entropy: label_smoothing is {}, but must be from 0 to 1", smoothing);

  const Tensor scores = log_softmax(logits.to(widened(logits.dtype())), class_dim(logits.shape()));
  const Tensor index = labels.dtype() == DType::u8 ? labels.to(DType::i64) : labels;
  const Nll op{options.reduction, smoothing != 0};
  const Tensor loss = op.smoothed ? call(op, scores, index, number(smoothing)) : call(op, scores, index);
  return Autocast::current() == DType::f32 ? loss.to(logits.dtype()) : loss;
}

}  // namespace reel
