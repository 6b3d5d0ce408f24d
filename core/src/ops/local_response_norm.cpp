#include "ops/local_response_norm.h"

#include <reel/core/norm.h>
#include <reel/core/reduce.h>
#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>
#include <cmath>

#include "ops/pad.h"

namespace reel {
namespace ops {
namespace {

/// For each channel of [N, C, pixels], the sum of it and its neighbours.
struct WindowSum {
  std::int64_t before;
  std::int64_t after;

  static const char* name() { return "window_sum"; }
  static ResultSpecs infer(Inputs inputs) { return {dense_like(inputs[0].spec())}; }
  [[nodiscard]] WindowSum transposed() const { return {after, before}; }
  void vjp(Backward& pass) const { pass.give(0, call(transposed(), pass.gradient(0))); }

  [[nodiscard]] Results decompose(Inputs inputs, Inputs /*targets*/) const {
    const Tensor& x = inputs[0];
    const Tensor padded = pad(x, Placement{.dim = 1, .start = before, .size = before + x.size(1) + after});
    Shape shape = x.shape();
    Strides strides = padded.strides();
    shape.insert(0, before + 1 + after);
    strides.insert(0, strides[1]);
    return {sum(make_view(padded, shape, strides), 0)};
  }
};

WindowSum window_of(const LocalResponseNorm& op, const Tensor& x) {
  return {std::min(op.size / 2, x.size(1)), std::min((op.size - 1) / 2, x.size(1))};
}

/// What is raised to the power of beta.
Tensor base_of(const LocalResponseNorm& op, const Tensor& x) {
  const Tensor squares = map_to(widened(x.dtype()), {"square"}, [](X a) { return a * a; }, x);
  return map(
      {"response"}, [](X total, X factor, X k) { return k + factor * total; }, call(window_of(op, x), squares),
      op.alpha / static_cast<double>(op.size), static_cast<double>(op.k));
}

}  // namespace

ResultSpecs LocalResponseNorm::infer(Inputs inputs) { return {dense_like(inputs[0].spec())}; }

void LocalResponseNorm::vjp(Backward& pass) const {
  const Tensor& x = pass.input(0);
  pass.give(0, call(LocalResponseNormBackward{*this}, x, pass.result(0), with_layout_of(pass.gradient(0), x.spec())));
}

Results LocalResponseNorm::decompose(Inputs inputs, Inputs /*targets*/) const {
  const Tensor x = inputs[0].flatten(2);
  const auto math = [](X value, X base, X power) { return value * pow(base, -power); };
  return {
      map_to(x.dtype(), {"damped"}, math, x, base_of(*this, x), static_cast<double>(beta)).reshape(inputs[0].shape())};
}

Results LocalResponseNormBackward::decompose(Inputs inputs, Inputs /*targets*/) const {
  const Tensor x = inputs[0].flatten(2);
  const Tensor dy = inputs[2].flatten(2);
  const double beta = forward.beta;
  const Tensor base = base_of(forward, x);
  const auto pull = [](X gradient, X value, X total, X power) { return gradient * value * pow(total, -power - 1); };
  const Tensor pulls =
      call(window_of(forward, x).transposed(), map_to(base.dtype(), {"damping_pull"}, pull, dy, x, base, beta));
  const auto math = [](X gradient, X value, X total, X pulled, X power, X factor) {
    return gradient * pow(total, -power) - 2 * power * factor * value * pulled;
  };
  return {map_to(x.dtype(), {"damped_gradient"}, math, dy, x, base, pulls, beta,
                 forward.alpha / static_cast<double>(forward.size))
              .reshape(inputs[0].shape())};
}

}  // namespace ops

Tensor local_response_norm(const Tensor& x, std::int64_t size, const LocalResponseNormOptions& options) {
  require_floating("local_response_norm", "input", x);
  if (x.dim() < 3) fail("local_response_norm: input {} must be [N, C, ...], with at least 3 dimensions", x.shape());
  if (size < 1) fail("local_response_norm: size is {}, but must be at least 1", size);
  for (const auto& [name, value] : {std::pair{"alpha", options.alpha}, {"beta", options.beta}, {"k", options.k}}) {
    if (!std::isfinite(value)) fail("local_response_norm: {} is {}, but must be finite", name, value);
  }
  return call(ops::LocalResponseNorm{size, options.alpha, options.beta, options.k},
              x.is_contiguous() ? x : x.channels_last());
}

}  // namespace reel
