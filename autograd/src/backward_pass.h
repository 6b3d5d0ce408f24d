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

  /// `scale` is the factor in `seed`, or undefined if that is 1.
  void run(Tensor seed, const Tensor& scale, bool retain, const Sink& sink);

 private:
  [[nodiscard]] std::size_t input_count() const override { return node_->input_count; }
  [[nodiscard]] bool needs(std::size_t input) const override { return is_live(edge(input).value); }
  [[nodiscard]] const TensorSpec& input_spec(std::size_t input) const override { return spec_at(input); }
  [[nodiscard]] const Tensor& input(std::size_t input) const override { return saved_at(input); }
  [[nodiscard]] const Tensor& result(std::size_t result) const override { return saved_at(input_count() + result); }
  [[nodiscard]] const Tensor& gradient(std::size_t result) const override { return result_gradients_[result]; }
  void give(std::size_t input, Tensor gradient) override;
  void give_part(std::size_t input, Tensor gradient, const Placement& placement) override;

  [[nodiscard]] const TapeRecord::Edge& edge(std::size_t position) const;
  [[nodiscard]] const TensorSpec& spec_at(std::size_t position) const;
  [[nodiscard]] const Tensor& saved_at(std::size_t position) const;
  [[nodiscard]] bool is_live(std::int32_t value) const { return value >= 0 && live_[value]; }

  void mark_live_values();
  void deliver_from(std::int32_t first_value, const Sink& sink);
  void run_hooks_from(std::int32_t first_value);
  [[nodiscard]] Tensor hooked(const Tensor& gradient, const GradientHook& hook) const;
  void run_node(const TapeRecord::Node& node, const Sink& sink);
  void recompute_stretch_up_to(const TapeRecord::Node& node);

  TapeRecord& tape_;
  std::int32_t loss_;
  /// Sorted by value, and taken from the back as gradients finish.
  std::vector<TapeRecord::Watched> wanted_;
  /// Whether a value lies on a path from a wanted tensor to the loss.
  std::vector<bool> live_;
  std::vector<GradientSum> gradients_;
  const TapeRecord::Node* node_ = nullptr;
  std::vector<Tensor> result_gradients_;
  Tensor scale_;
  /// The hooks of this value and of later ones have run.
  std::int32_t first_hooked_;
  std::uint64_t recomputed_stretch_ = 0;
};

}  // namespace reel
