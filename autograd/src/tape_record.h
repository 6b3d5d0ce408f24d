#pragma once

#include <reel/autograd/hooks.h>
#include <reel/internal/apply.h>
#include <reel/internal/id_map.h>

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

namespace reel {

/// What a tape has seen, as flat lists in the order it happened. Nothing in it owns anything else in it, so it has no
/// cycles to leak and no chain to destroy recursively.
class TapeRecord final : public OpObserver {
 public:
  /// A tensor that an op on the tape took or made. It is described here, and held only by the edges that need it.
  struct Value {
    TensorSpec spec;
    std::uint64_t id = 0;
    bool tracked = false;
    /// The stretch that can compute it again, if any, and the version of its storage when it was computed.
    std::uint64_t stretch = 0;
    std::uint64_t version = 0;
  };

  struct Edge {
    /// `IdMap::kAbsent` for a number.
    std::int32_t value = IdMap::kAbsent;
    /// Whether its node's stretch can compute it again, and whether `vjp` reads it, so that the stretch has to.
    bool is_derived = false;
    bool awaits_recomputation = false;
    std::uint64_t version = 0;
    Tensor saved;

    void hold(Tensor x);
    /// `saved`, unless it has been overwritten. `role` is "input" or "result".
    const Tensor& checked(const Op& op, const char* role) const;
  };

  /// Its edges are its inputs and then its results.
  struct Node {
    Op op;
    std::size_t first_edge = 0;
    std::uint32_t input_count = 0;
    std::uint32_t result_count = 0;
    std::uint64_t stretch = 0;
    bool has_targets = false;
  };

  struct Watched {
    std::int32_t value;
    Tensor tensor;
  };

  TapeRecord();
  ~TapeRecord() = default;

  [[nodiscard]] bool tracks(const Tensor& x) const override;
  void record(const Op& op, Inputs inputs, Inputs results, bool has_targets) override;

  /// Returns the tensor's value.
  std::int32_t watch(const Tensor& x);
  /// `IdMap::kAbsent` unless the tape has tracked `x`.
  [[nodiscard]] std::int32_t find(const Tensor& x) const { return tracked_.find(x.id()); }

  [[nodiscard]] std::span<Edge> edges_of(const Node& node) {
    return std::span(edges).subspan(node.first_edge, node.input_count + node.result_count);
  }
  [[nodiscard]] std::span<Edge> inputs_of(const Node& node) { return edges_of(node).first(node.input_count); }
  [[nodiscard]] std::span<Edge> results_of(const Node& node) { return edges_of(node).last(node.result_count); }

  std::vector<Value> values;
  std::vector<Edge> edges;
  std::vector<Node> nodes;
  std::vector<Watched> watched;
  /// By value, and then in the order they were registered.
  std::multimap<std::int32_t, GradientHook> hooks;

 private:
  std::int32_t add_value(const Tensor& x, bool tracked);
  std::int32_t input_value(const Tensor& x);
  void add_input(const Tensor& x, bool is_read, std::uint64_t stretch, bool is_repeatable);

  IdMap tracked_;
  /// What the custom functions' ops point to.
  std::vector<std::shared_ptr<const void>> custom_calls_;
};

}  // namespace reel
