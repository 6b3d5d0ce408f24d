#include "ops/dropout.h"

#include <reel/core/dropout.h>
#include <reel/core/pointwise.h>
#include <reel/core/random.h>
#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>
#include <mutex>

#include "ops/generate.h"
#include "plan/recorder.h"
#include "runtime/backend.h"
#include "runtime/environment.h"

namespace reel {

// Reseeding makes a new state rather than rewriting the old, which pending and captured ops may still use.
Tensor ops::random_state(Device device) {
  struct Seeded {
    std::mutex mutex;
    Tensor state;
    std::uint64_t seeding = 0;
  };
  static auto* const kSeeded = new Seeded;
  const std::scoped_lock lock(kSeeded->mutex);
  const ops::Seeding now = ops::current_seeding();
  if (!kSeeded->state.defined() || kSeeded->seeding != now.count) {
    kSeeded->state = backend(device).vendor_dropout()->new_state(now.seed);
    kSeeded->seeding = now.count;
  }
  return kSeeded->state;
}

namespace {

/// A mask's bits follow memory, so whatever it is applied to must lie as the input did.
Tensor aligned_like(const Tensor& x, const TensorSpec& layout) {
  const Tensor dense = with_layout_of(x, layout);
  return dense.impl()->offset % kVectorBytes == 0 ? dense : dense.clone();
}

void apply_mask_to_gradient(Backward& pass, double p, const Tensor& mask) {
  const Tensor dy = aligned_like(pass.gradient(0), pass.input_spec(0));
  pass.give(0, call(ops::DropoutBackward{p}, dy, mask, ops::random_state(dy.device())));
}

Tensor keep_and_scale(const Tensor& x, const Tensor& draws, const Operand& p, const Operand& scale) {
  const auto math = [](X value, X draw, X threshold, X factor) { return value * ((draw >= threshold) * factor); };
  return map_to(x.dtype(), {"dropout"}, math, x, draws, p, scale);
}

/// Whether there is anything to drop.
bool is_active(const char* op, const Tensor& x, double p, bool training) {
  require_floating(op, "input", x);
  if (!(p >= 0 && p <= 1)) fail("{}: p is {}, but must be from 0 to 1", op, p);
  return training && p > 0;
}

double scale_for(double p) { return p == 1 ? 0 : 1 / (1 - p); }

Tensor channel_dropout(const char* op, int spatial_dims, const Tensor& x, double p, bool training) {
  const bool active = is_active(op, x, p, training);
  const int leading = x.dim() - spatial_dims;
  if (leading != 1 && leading != 2) {
    fail("{}: input {} must have {} dimensions, or {} without the batch", op, x.shape(), spatial_dims + 2,
         spatial_dims + 1);
  }
  if (!active) return x;
  Shape channels = x.shape();
  std::fill(channels.begin() + leading, channels.end(), 1);
  return keep_and_scale(x, rand(channels, {.device = x.device()}), p, scale_for(p));
}

}  // namespace

ResultSpecs ops::SeededDropout::infer(Inputs inputs) { return {dense_like(inputs[0].spec())}; }

Results ops::SeededDropout::decompose(Inputs inputs, Inputs /*targets*/) {
  const Tensor& x = inputs[0];
  const Tensor draws =
      call(Generate{{x.numel()}, element::Sequence::uniform, DType::f32, x.device()}, inputs[1], inputs[2]);
  return {keep_and_scale(x, make_view(draws, x.shape(), x.strides()), inputs[3], inputs[4])};
}

void ops::SeededDropout::vjp(Backward& pass) {
  const Tensor dy = aligned_like(pass.gradient(0), pass.input_spec(0));
  pass.give(0, call(SeededDropout{}, dy, pass.input(1), pass.input(2), pass.input(3), pass.input(4)));
}

ResultSpecs ops::Dropout::infer(Inputs inputs) const {
  return {dense_like(inputs[0].spec()), dense_spec({reserve_bytes}, DType::u8, inputs[0].device())};
}

ResultSpecs ops::DropoutBackward::infer(Inputs inputs) { return {dense_like(inputs[0].spec())}; }

// Masking is its own transpose.
void ops::Dropout::vjp(Backward& pass) const { apply_mask_to_gradient(pass, p, pass.result(1)); }
void ops::DropoutBackward::vjp(Backward& pass) const { apply_mask_to_gradient(pass, p, pass.input(1)); }

Results ops::Dropout::repeat(Inputs inputs, Inputs kept) const {
  return {call(DropoutBackward{p}, inputs[0], kept[1], random_state(inputs[0].device())), kept[1]};
}

Tensor dropout(const Tensor& x, double p, bool training) {
  if (!is_active("dropout", x, p, training)) return x;
  if (p == 1) return x * 0;

  const Tensor dense = aligned_like(x, x.spec());
  // A plan can fuse the seeded form with its neighbours.
  const bool is_planned = plan::Recorder::active() != nullptr && !uses_only_vendor_kernels();
  VendorDropout* vendor = is_planned ? nullptr : backend(x.device()).vendor_dropout();
  if (const auto reserve = vendor != nullptr ? vendor->reserve_bytes(x.spec()) : std::nullopt) {
    return apply(ops::Dropout{p, *reserve}, {&dense, 1}, std::array{ops::random_state(x.device())})[0];
  }
  const Generator state = ops::take_draw();
  // Draws are f32, and so is what every device compares them with.
  return call(ops::SeededDropout{}, dense, number(state.seed), number(state.draws), number(static_cast<float>(p)),
              number(scale_for(p)));
}

Tensor dropout1d(const Tensor& x, double p, bool training) { return channel_dropout("dropout1d", 1, x, p, training); }
Tensor dropout2d(const Tensor& x, double p, bool training) { return channel_dropout("dropout2d", 2, x, p, training); }
Tensor dropout3d(const Tensor& x, double p, bool training) { return channel_dropout("dropout3d", 3, x, p, training); }

}  // namespace reel
