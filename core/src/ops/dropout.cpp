#include "ops/dropout.h"

#include <reel/core/dropout.h>
#include <reel/core/pointwise.h>
#include <reel/core/random.h>
#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>
#include <reel/internal/tensor_impl.h>

#include <mutex>

#include "ops/generate.h"
#include "runtime/backend.h"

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

Tensor plain_dropout(const Tensor& x, double p) {
  const Tensor flat = rand({x.numel()}, {.device = x.device()}) >= p;
  const Tensor keep = make_view(flat, x.shape(), dense_like(x.spec()).strides);
  return map({"dropout"}, [](X value, X kept, X scale) { return value * (kept * scale); }, x, keep, 1 / (1 - p));
}

}  // namespace

ResultSpecs ops::Dropout::infer(Inputs inputs) const {
  return {dense_like(inputs[0].spec()), dense_spec({reserve_bytes}, DType::u8, inputs[0].device())};
}

ResultSpecs ops::DropoutBackward::infer(Inputs inputs) { return {dense_like(inputs[0].spec())}; }

// Masking is its own transpose.
void ops::Dropout::vjp(Backward& pass) const { apply_mask_to_gradient(pass, p, pass.result(1)); }
void ops::DropoutBackward::vjp(Backward& pass) const { apply_mask_to_gradient(pass, p, pass.input(1)); }

Tensor dropout(const Tensor& x, double p, bool training) {
  require_floating("dropout", "input", x);
  if (!(p >= 0 && p <= 1)) fail("dropout: p is {}, but must be from 0 to 1", p);
  if (!training || p == 0) return x;
  if (p == 1) return x * 0;

  VendorDropout* vendor = backend(x.device()).vendor_dropout();
  const std::optional<std::int64_t> reserve = vendor != nullptr ? vendor->reserve_bytes(x.spec()) : std::nullopt;
  if (!reserve) return plain_dropout(x, p);
  return apply(ops::Dropout{p, *reserve}, std::array{aligned_like(x, x.spec())},
               std::array{ops::random_state(x.device())})[0];
}

}  // namespace reel
