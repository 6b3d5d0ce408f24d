#pragma once

#include <reel/core/recurrent.h>

#include <cstdint>
#include <span>
#include <vector>

// The sizes of a recurrent network, and where its weights lie.
namespace reel::ops {

enum class Cell : std::uint8_t { relu, tanh, lstm, gru };

/// That of its op over sequences, such as "rnn_tanh".
const char* name_of(Cell cell);

struct Network {
  std::int64_t inputs = 0;
  std::int64_t hidden = 0;
  /// 0 if there is none.
  std::int64_t projection = 0;
  std::int32_t layers = 1;
  Cell cell = Cell::lstm;
  /// The type that it computes in.
  DType dtype = DType::f32;
  bool has_bias = true;
  bool bidirectional = false;

  /// The network that `weights` make up. Throws, naming `op`, unless they fit one another and the features of `x`.
  static Network of(const char* op, Cell cell, const Tensor& x, std::span<const RnnWeights> weights,
                    bool bidirectional);

  [[nodiscard]] std::int64_t gates() const { return cell == Cell::lstm ? 4 : cell == Cell::gru ? 3 : 1; }
  [[nodiscard]] std::int64_t directions() const { return bidirectional ? 2 : 1; }
  /// A sweep is one layer in one direction.
  [[nodiscard]] std::int64_t sweeps() const { return layers * directions(); }
  /// The size of h.
  [[nodiscard]] std::int64_t outputs() const { return projection > 0 ? projection : hidden; }

  /// Throws, naming `op`, unless each defined part of `state` is [leading..., size] and can be used with `x`.
  void check_state(const char* op, const LstmState& state, const Shape& leading, const Tensor& x) const;

  friend bool operator==(const Network&, const Network&) = default;
};

/// One of a network's weights, and its place in the block that holds them all: first every sweep's matrices, then
/// every sweep's biases, without gaps.
struct WeightSlot {
  Tensor RnnWeights::* member;
  std::size_t sweep;
  /// In elements.
  std::int64_t offset;
  /// [gates, rows of a gate, directions that it reads, columns for a direction]
  Shape blocks;
  Shape shape;
};

/// In the order of the block.
std::vector<WeightSlot> weight_slots(const Network& network);
std::int64_t weight_count(const Network& network);

}  // namespace reel::ops
