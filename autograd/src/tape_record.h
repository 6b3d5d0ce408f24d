#pragma once

#include <reel/internal/apply.h>
#include <reel/internal/id_map.h>

#include <cstdint>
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
  };

  struct Edge {
    /// `IdMap::kAbsent` for a number.
    std::int32_t value = IdMap::kAbsent;
    std::uint64_t version = 0;
    Tensor saved;
  };

  /// Its edges are its inputs and then its results.
  struct Node {
    Op op;
    std::size_t first_edge = 0;
    std::uint32_t input_count = 0;
    std::uint32_t result_count = 0;
  };

  struct Watched {
    std::int32_t value;
    Tensor tensor;
  };

  TapeRecord();
  ~TapeRecord() = default;

  [[nodiscard]] bool tracks(const Tensor& x) const override;
  void record(const Op& op, Inputs inputs, Inputs results) override;

  /// Returns the tensor's value.
  std::int32_t watch(const Tensor& x);
  /// `IdMap::kAbsent` unless the tape has tracked `x`.
  [[nodiscard]] std::int32_t find(const Tensor& x) const { return tracked_.find(x.id()); }

  std::vector<Value> values;
  std::vector<Edge> edges;
  std::vector<Node> nodes;
  std::vector<Watched> watched;

 private:
  std::int32_t add_value(const Tensor& x, bool tracked);
  void add_edge(std::int32_t value, const Tensor& x, bool save);

  IdMap tracked_;
};

}  // namespace reel
