#include "backward_pass.h"

#include <reel/core/debug.h>
#include <reel/core/pointwise.h>
#include <reel/core/reduce.h>
#include <reel/core/shape.h>
#include <reel/internal/fail.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>
#include <ranges>

#include "recomputation.h"
#include "user_code.h"

namespace reel {

using Edge = TapeRecord::Edge;
using Node = TapeRecord::Node;

BackwardPass::BackwardPass(TapeRecord& tape, std::int32_t loss, std::vector<TapeRecord::Watched> wanted)
    : tape_(tape),
      loss_(loss),
      wanted_(std::move(wanted)),
      gradients_(tape.values.size()),
      first_hooked_(static_cast<std::int32_t>(tape.values.size())) {
  std::ranges::sort(wanted_, {}, &TapeRecord::Watched::value);
  wanted_.erase(std::ranges::unique(wanted_, {}, &TapeRecord::Watched::value).begin(), wanted_.end());
  mark_live_values();
}

void BackwardPass::mark_live_values() {
  std::vector<bool> from_wanted(tape_.values.size());
  for (const auto& each : wanted_) from_wanted[each.value] = true;
  const auto comes_from_wanted = [&](const Edge& edge) { return edge.value >= 0 && from_wanted[edge.value]; };
  for (const Node& node : tape_.nodes) {
    if (std::ranges::none_of(tape_.inputs_of(node), comes_from_wanted)) continue;
    for (const Edge& result : tape_.results_of(node)) from_wanted[result.value] = tape_.values[result.value].tracked;
  }

  live_.resize(tape_.values.size());
  live_[loss_] = from_wanted[loss_];
  for (const Node& node : std::views::reverse(tape_.nodes)) {
    if (std::ranges::none_of(tape_.results_of(node), [&](const Edge& result) { return is_live(result.value); }))
      continue;
    for (const Edge& input : tape_.inputs_of(node)) {
      if (comes_from_wanted(input)) live_[input.value] = true;
    }
  }
}

bool BackwardPass::crosses(DType dtype) const {
  for (std::size_t value = 0; value < live_.size(); ++value) {
    if (live_[value] && tape_.values[value].spec.dtype == dtype) return true;
  }
  return false;
}

void BackwardPass::run(Tensor seed, const Tensor& scale, bool retain, const Sink& sink) {
  scale_ = scale;
  if (live_[loss_]) gradients_[loss_].add(std::move(seed));
  for (const Node& node : std::views::reverse(tape_.nodes)) {
    run_node(node, sink);
    for (Edge& edge : tape_.edges_of(node)) {
      if (!retain || edge.awaits_recomputation) edge.saved = {};
    }
  }
  run_hooks_from(0);
  deliver_from(0, sink);
}

void BackwardPass::run_node(const Node& node, const Sink& sink) {
  // Values are numbered as they appear, so only later nodes use those from this node's results on, and they have run.
  run_hooks_from(tape_.results_of(node)[0].value);
  result_gradients_.clear();
  for (const Edge& result : tape_.results_of(node)) {
    result_gradients_.push_back(gradients_[result.value].take());
    gradients_[result.value].add(result_gradients_.back());
  }
  deliver_from(tape_.results_of(node)[0].value, sink);
  for (const Edge& result : tape_.results_of(node)) gradients_[result.value] = {};

  if (std::ranges::none_of(result_gradients_, &Tensor::defined)) return;
  if (std::ranges::none_of(tape_.inputs_of(node), [&](const Edge& input) { return is_live(input.value); })) return;
  if (node.op.type().vjp == nullptr) fail("backward: {} has no gradient", node.op.name());
  node_ = &node;
  try {
    if (node.stretch != 0 && node.stretch != recomputed_stretch_) recompute_stretch_up_to(node);
    node.op.vjp(*this);
  } catch (const NanError& error) {
    throw NanError(fmt::format("{}, in the backward pass of {}", error.what(), node.op.name()));
  }
  result_gradients_.clear();
}

void BackwardPass::recompute_stretch_up_to(const Node& node) {
  const Node* first = &node;
  while (first != tape_.nodes.data() && (first - 1)->stretch == node.stretch) --first;
  recompute(tape_, {first, &node + 1});
  recomputed_stretch_ = node.stretch;
}

void BackwardPass::run_hooks_from(std::int32_t first_value) {
  const auto end = tape_.hooks.lower_bound(std::exchange(first_hooked_, first_value));
  for (auto each = tape_.hooks.lower_bound(first_value); each != end; ++each) {
    GradientSum& sum = gradients_[each->first];
    if (const Tensor gradient = sum.take(); gradient.defined()) sum.add(hooked(gradient, each->second));
  }
}

Tensor BackwardPass::hooked(const Tensor& gradient, const GradientHook& hook) const {
  // An outer tape may save the factor, which changes after this pass.
  const Tensor scale = scale_.defined() ? scale_.clone().to(gradient.device()) : Tensor();
  const Tensor shown = scale.defined() ? gradient.to(widened(gradient.dtype())) / scale : gradient;
  const LentGradient lent(shown);
  const Tensor replacement = hook(shown);
  lent.require_unchanged("a hook");
  if (!replacement.defined()) return gradient;
  if (replacement.shape() != gradient.shape() || replacement.device() != gradient.device()) {
    fail("backward: a hook returned {} on {} for a gradient {} on {}", replacement.shape(), replacement.device(),
         gradient.shape(), gradient.device());
  }
  return (scale.defined() ? replacement * scale : replacement).to(gradient.dtype());
}

void BackwardPass::deliver_from(std::int32_t first_value, const Sink& sink) {
  for (; !wanted_.empty() && wanted_.back().value >= first_value; wanted_.pop_back()) {
    const auto& [value, x] = wanted_.back();
    Tensor gradient = gradients_[value].take();
    if (gradient.defined()) {
      gradient = with_layout_of(gradient, x.spec());
      // An add hands one tensor to both its inputs, but whoever gets a gradient may write to it.
      if (!is_sole_owner(gradient)) gradient = gradient.clone();
    }
    sink(x, std::move(gradient));
  }
}

void BackwardPass::give(std::size_t input, Tensor gradient) {
  const TensorSpec& spec = spec_at(input);
  if (gradient.dtype() != spec.dtype || gradient.shape() != spec.shape) {
    gradient = sum_to_size(gradient, spec.shape, spec.dtype);
  }
  gradients_[edge(input).value].add(std::move(gradient));
}

void BackwardPass::give_part(std::size_t input, Tensor gradient, const Placement& placement) {
  gradients_[edge(input).value].add(std::move(gradient), placement);
}

const Edge& BackwardPass::edge(std::size_t position) const { return tape_.edges[node_->first_edge + position]; }

const TensorSpec& BackwardPass::spec_at(std::size_t position) const { return tape_.values[edge(position).value].spec; }

const Tensor& BackwardPass::saved_at(std::size_t position) const {
  return edge(position).checked(node_->op, position < input_count() ? "input" : "result");
}

}  // namespace reel
