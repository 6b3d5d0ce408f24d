#include "ops/table/evaluate.h"

#include <reel/autograd.h>
#include <reel/core.h>

#include <algorithm>

#include "ops/table/scenario.h"

namespace reel::testing {
namespace {

/// Returns the positions of the inputs that it watched.
std::vector<std::size_t> watch_inputs(Tape& tape, const OpCase& op, const std::vector<Tensor>& inputs) {
  std::vector<std::size_t> watched;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!op.inputs[i].differentiable || !is_floating(inputs[i].dtype())) continue;
    tape.watch(inputs[i]);
    watched.push_back(i);
  }
  return watched;
}

Gradients backward(Tape& tape, const Tensor& loss, DType dtype) {
  if (dtype != DType::f16) return tape.backward(loss);
  LossScale scale{{.init_scale = 1}};
  return tape.backward(loss, scale);
}

}  // namespace

Tensor loss_weights(const Tensor& result) {
  std::vector<double> weights(static_cast<std::size_t>(result.numel()));
  for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = (static_cast<double>(7 * i % 11) - 4.5) / 4;
  const DType dtype = result.dtype() == DType::f64 ? DType::f64 : DType::f32;
  return from_host(weights.data(), DType::f64, result.shape(), {dtype, result.device()});
}

Outcome evaluate(const OpCase& op, const std::vector<Tensor>& inputs, const Variant& variant, const Tensor& weights) {
  const Autocast precision{variant.autocast ? variant.dtype : DType::f32};
  Tape tape;
  const auto watched = watch_inputs(tape, op, inputs);
  Outcome outcome{.result = op(inputs), .gradients = std::vector<Tensor>(inputs.size())};
  if (watched.empty() || !is_floating(outcome.result.dtype())) return outcome;

  Tensor terms = outcome.result;
  if (variant.layout != Layout::expanded) {
    terms = terms.to(widened(terms.dtype())) * (weights.defined() ? weights : loss_weights(terms));
  }
  const Gradients gradients = backward(tape, sum(terms), variant.dtype);
  for (const std::size_t i : watched) outcome.gradients[i] = gradients[inputs[i]];
  return outcome;
}

Tensor joined_gradients(const OpCase& op, const std::vector<Tensor>& inputs) {
  Tape tape;
  const auto watched = watch_inputs(tape, op, inputs);
  const Tensor result = op(inputs);
  const Gradients gradients = tape.backward(sum(result * result * loss_weights(result)));
  std::vector<Tensor> parts;
  parts.reserve(watched.size());
  for (const std::size_t i : watched) parts.push_back(gradients[inputs[i]].flatten());
  return cat(parts);
}

bool has_gradients(const OpCase& op) {
  return std::ranges::any_of(op.inputs, &Input::differentiable) && is_floating(op(make_inputs(op)).dtype());
}

}  // namespace reel::testing
