#include <reel/core/creation.h>
#include <reel/core/shape.h>
#include <reel/core/untaped.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/optim/optimizer.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>

namespace reel::optim {
namespace {

TensorOptions state_options(const Tensor& parameter) {
  return {.dtype = widened(parameter.dtype()), .device = parameter.device()};
}

}  // namespace

Optimizer::Optimizer(const char* name, ParameterList parameters, double lr) : name_(name) {
  set_lr(lr);
  if (parameters.empty()) fail("{}: the list of parameters is empty", name);
  std::unordered_set<std::uint64_t> seen;
  for (ParameterRef& parameter : parameters) {
    require_floating(name, "a parameter", parameter);
    if (seen.insert(parameter.id()).second) slots_.push_back({std::move(parameter), {}});
  }
}

void Optimizer::set_lr(double lr) {
  require_in_range("lr", lr, INFINITY);
  lr_ = lr;
}

void Optimizer::require_in_range(const char* option, double value, double limit) const {
  if (!(value >= 0 && value < limit)) fail("{}: {} is {}, but must be in [0, {})", name_, option, value, limit);
}

void Optimizer::add_elementwise_state() {
  for (Slot& slot : slots_) slot.state.push_back(zeros_like(slot.parameter, state_options(slot.parameter)));
}

void Optimizer::add_scalar_state() {
  for (Slot& slot : slots_) slot.state.push_back(zeros({}, state_options(slot.parameter)));
}

void Optimizer::step(const Gradients& gradients) {
  const Untaped untaped;
  std::vector<Batch> batches;
  for (const auto& [parameter, state] : slots_) {
    if (parameter.replaced()) {
      fail(
          "{}: parameter '{}' {} was replaced or destroyed after this optimizer was made: make the optimizer after "
          "nn::to and any change of layers",
          name_, parameter.name(), parameter.shape());
    }
    const Tensor* gradient = gradients.find(parameter);
    if (gradient == nullptr || !parameter.trainable()) continue;

    const TensorSpec& spec = parameter.spec();
    auto batch = std::ranges::find_if(batches, [&](const Batch& each) {
      return each.targets[0].dtype() == spec.dtype && each.targets[0].device() == spec.device;
    });
    if (batch == batches.end()) {
      poll_errors(spec.device);
      const Tensor& finite = gradients.finite();
      batch = batches.insert(batch, {.finite = finite.defined() ? Operand(finite.to(spec.device)) : Operand(true)});
      batch->gradients.reserve(slots_.size());
      batch->targets.reserve(slots_.size() * (1 + state.size()));
    }
    batch->gradients.push_back(gradient->strides() == spec.strides ? *gradient : with_layout_of(*gradient, spec));
    batch->targets.push_back(parameter);
    batch->targets.insert(batch->targets.end(), state.begin(), state.end());
  }
  for (const Batch& batch : batches) update(batch);
}

}  // namespace reel::optim
