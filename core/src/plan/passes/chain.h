#pragma once

#include <optional>

#include "plan/passes/dataflow.h"

namespace reel::plan {

/// Follows a product's result through the ops that are its only readers, to find those that can be folded into it.
class Chain {
 public:
  Chain(const Program& program, const Dataflow& flow, std::size_t first)
      : program_(program), flow_(flow), positions_{first}, value_(program.instructions[first].operands.back()) {}

  /// Of the instructions taken so far, the product first.
  [[nodiscard]] const std::vector<std::size_t>& positions() const { return positions_; }
  /// The last one's result, in the shape of the product's.
  [[nodiscard]] const Access& value() const { return value_; }

  /// The instruction that alone reads the value, and gives a result that lies in the same way. Null if there is none.
  [[nodiscard]] const Instruction* next() const;
  /// The same, whoever else reads the value later.
  [[nodiscard]] const Instruction* first_reader() const;
  /// Adds that instruction to the chain.
  void advance();

  /// If the next instruction adds one value for each channel, takes it, and returns those as a vector.
  std::optional<Access> take_bias();
  /// The same if it adds a tensor that lies as the value does.
  std::optional<Access> take_residual();

  /// Whether the chain may run where it ends, since nothing before that changes what it reads.
  [[nodiscard]] bool can_run_at_end() const;

 private:
  [[nodiscard]] const Access* addend() const;

  const Program& program_;
  const Dataflow& flow_;
  std::vector<std::size_t> positions_;
  Access value_;
};

}  // namespace reel::plan
