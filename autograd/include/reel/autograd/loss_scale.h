#pragma once

#include <reel/core/tensor.h>

#include <cstdint>
#include <span>

namespace reel {

struct LossScaleOptions {
  double init_scale = 65536;
  double growth_factor = 2;
  double backoff_factor = 0.5;
  /// The scale grows after this many finite steps in a row.
  std::int64_t growth_interval = 2000;
  double min_scale = 1;
  /// This many overflows in a row at `min_scale` are an error: the model itself has diverged.
  std::int64_t patience = 50;
};

/// Keeps f16 gradients from underflowing: `tape.backward(loss, scale)` multiplies the loss by a factor, divides the
/// gradients by it, and adapts it, all on the device.
class LossScale {
 public:
  explicit LossScale(const LossScaleOptions& options = {});
  LossScale(LossScale&&) = default;
  LossScale& operator=(LossScale&&) = default;

  /// The current factor. Waits for the device.
  [[nodiscard]] double value() const { return scale_.item<double>(); }

 private:
  friend class Tape;

  void move_to(Device device);
  /// Divides the gradients by the factor, and sets `overflow` if one is not finite.
  void unscale(std::span<Tensor> gradients, const Tensor& overflow) const;
  void update(const Tensor& overflow) const;

  LossScaleOptions options_;
  Tensor scale_;
  Tensor finite_steps_;
  Tensor failed_steps_;
};

}  // namespace reel
