#include "recomputation.h"

#include <reel/autograd/checkpointing.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>
#include <ranges>
#include <unordered_map>

namespace reel {
namespace {

using Edge = TapeRecord::Edge;
using Node = TapeRecord::Node;

thread_local std::uint64_t stretch_now = 0;

class Recomputation {
 public:
  Recomputation(TapeRecord& tape, std::span<const Node> stretch) : tape_(tape), stretch_(stretch) {
    for (const Node& node : std::views::reverse(stretch)) {
      for (const Edge& edge : tape.edges_of(node)) uses_[edge.value] += edge.awaits_recomputation ? 1 : 0;
      const auto is_used = [&](const Edge& result) { return uses_[result.value] > 0; };
      if (std::ranges::none_of(tape.results_of(node), is_used)) continue;
      repeated_.push_back(&node);
      for (const Edge& input : tape.inputs_of(node)) uses_[input.value] += input.is_derived ? 1 : 0;
    }
  }

  void run() {
    for (const Node* node : std::views::reverse(repeated_)) repeat(*node);
    for (const Node& node : stretch_) {
      for (Edge& edge : tape_.edges_of(node)) {
        if (edge.awaits_recomputation) edge.hold(take(edge.value));
      }
    }
  }

 private:
  void repeat(const Node& node) {
    std::vector<Tensor> inputs;
    for (const Edge& input : tape_.inputs_of(node)) {
      inputs.push_back(input.is_derived ? take(input.value) : input.checked(node.op, "input"));
    }
    const std::span<const Edge> edges = tape_.results_of(node);
    std::vector<Tensor> kept;
    for (const Edge& result : edges) kept.push_back(result.saved);
    const Results results = node.has_targets ? node.op.repeat(inputs, kept) : apply(node.op, inputs);
    for (std::size_t i = 0; i < edges.size(); ++i) {
      if (uses_[edges[i].value] > 0) values_[edges[i].value] = results[i];
    }
  }

  /// The last use frees the tensor.
  Tensor take(std::int32_t value) { return --uses_[value] > 0 ? values_[value] : std::move(values_[value]); }

  TapeRecord& tape_;
  std::span<const Node> stretch_;
  /// Last first.
  std::vector<const Node*> repeated_;
  std::unordered_map<std::int32_t, int> uses_;
  std::unordered_map<std::int32_t, Tensor> values_;
};

}  // namespace

std::uint64_t current_stretch() { return stretch_now; }

detail::RecomputedScope::RecomputedScope() : is_outermost_(stretch_now == 0) {
  if (is_outermost_) stretch_now = next_id();
}

detail::RecomputedScope::~RecomputedScope() {
  if (is_outermost_) stretch_now = 0;
}

void recompute(TapeRecord& tape, std::span<const Node> stretch) { Recomputation(tape, stretch).run(); }

}  // namespace reel
