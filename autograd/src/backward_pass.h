#pragma once

#include <reel/internal/gradient_sum.h>

#include <functional>
#include <span>
#include <vector>

#include "tape_record.h"

namespace reel {

/// One sweep over a tape, from a loss back to the wanted tensors. Each op runs once, after all its uses.
class BackwardPass final : private Backward {
 public:
  /// Takes a wanted tensor and its finished gradient.
  using Sink = std::function<void(const Tensor& x, Tensor gradient)>;

  BackwardPass(TapeRecord& tape, std::int32_t loss, std::vector<TapeRecord::Watched> wanted);
  ~BackwardPass() = default;
  BackwardPass(const BackwardPass&) = delete;
  BackwardPass& operator=(const BackwardPass&) = delete;

  /// Whether a gradient will pass through a tensor of `dtype`.
  [[nodiscard]] bool crosses(DType dtype) const;

  void run(Tensor seed, bool retain, const Sink& sink);

 private:
  [[nodiscard]] std::size_t input_count() const override { return node_->input_count; }
  [[nodiscard]] bool needs(std::size_t input) const override { return is_live(edge(input).value); }
  [[nodiscard]] const TensorSpec& input_spec(std::size_t input) const override { return spec_at(input); }
  [[nodiscard]] const Tensor& input(std::size_t input) const override { return saved_at(input); }
  [[nodiscard]] const Tensor& result(std::size_t result) const override { return saved_at(input_count() + result); }
  [[nodiscard]] const Tensor& gradient(std::size_t result) const override { return result_gradients_[result]; }
  void give(std::size_t input, Tensor gradient) override;
  void give_part(std::size_t input, Tensor gradient, const Placement& placement) override;

  [[nodiscard]] std::span<TapeRecord::Edge> inputs_of(const TapeRecord::Node& node) const;
  [[nodiscard]] std::span<TapeRecord::Edge> results_of(const TapeRecord::Node& node) const;
  [[nodiscard]] const TapeRecord::Edge& edge(std::size_t position) const;
  [[nodiscard]] const TensorSpec& spec_at(std::size_t position) const;
  [[nodiscard]] const Tensor& saved_at(std::size_t position) const;
  [[nodiscard]] bool is_live(std::int32_t value) const { return value >= 0 && live_[value]; }

  void mark_live_values();
  void deliver_from(std::int32_t first_value, const Sink& sink);
  void run_node(const TapeRecord::Node& node, const Sink& sink);

  TapeRecord& tape_;
  std::int32_t loss_;
  /// Sorted by value, and taken from the back as gradients finish.
  std::vector<TapeRecord::Watched> wanted_;
  /// Whether a value lies on a path from a wanted tensor to the loss.
  std::vector<bool> live_;
  std::vector<GradientSum> gradients_;
  const TapeRecord::Node* node_ = nullptr;
  Results result_gradients_;
};

}  // namespace reel
