#include <reel/core/pooling.h>
#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>

#include "ops/images.h"

// With m the largest z of a window and s the sum of exp(z - m), p is sigmoid(t + m + log s), and h is p times the
// softmax of z. Neither overflows, whatever z and t are.
namespace reel {
namespace {

/// A window that is all -inf is off: its terms are all 0, and it must not give 0 / 0.
expr::Expr unless_off(X largest, X value, double otherwise) {
  return where(largest < 0 && !isfinite(largest), otherwise, value);
}

PoolProbabilities probabilistic_max_pool(const char* op, std::size_t rank, const Tensor& z, const PerAxis& kernel,
                                         const Tensor& t) {
  ops::check_images(op, "input", z, rank);
  const Extents sizes = checked_extents(op, "kernel_size", kernel, rank, 1);
  const Extents image = extents_of(z.shape(), rank);

  // Each axis is split in two: which window, and where in it.
  Shape pooled(std::span(z.shape().begin(), z.shape().size() - rank));
  Shape split = pooled;
  Dims within;
  for (std::size_t i = 0; i < rank; ++i) {
    if (image[i] % sizes[i] != 0 || image[i] == 0) {
      fail("{}: windows of kernel_size {} do not tile the images of input {}", op, Dims(sizes), z.shape());
    }
    pooled.push_back(image[i] / sizes[i]);
    split.push_back(pooled.back());
    within.push_back(static_cast<std::int64_t>(split.size()));
    split.push_back(sizes[i]);
  }
  const Tensor windows = z.view(split);
  const Tensor largest = amax(detach(windows), within, {.keepdim = true});

  Operand top_down = 0;
  if (t.defined()) {
    require_floating(op, "the top-down term", t);
    if (broadcast_shapes(t.shape(), pooled) != pooled) {
      fail("{}: the top-down term {} does not broadcast to the pooled shape {}", op, t.shape(), pooled);
    }
    top_down = t.expand(pooled).view(largest.shape());
  }

  const DType wide = widened(z.dtype());
  const auto term = [](X each, X m) { return exp(each - unless_off(m, m, 0)); };
  const auto on = [](X s, X m, X top) { return unless_off(m, sigmoid(top + m + log(unless_off(m, s, 1))), 0); };
  const auto share = [](X e, X s, X m, X p) { return e * (p / unless_off(m, s, 1)); };
  const Tensor terms = map_to(wide, {"pool_term"}, term, windows, largest);
  const Tensor total = sum(terms, within, {.keepdim = true});
  const Tensor p = map_to(wide, {"pool_probability"}, on, total, largest, top_down);
  const Tensor h = map_to(z.dtype(), {"hidden_probability"}, share, terms, total, largest, p);
  return {h.reshape(z.shape()), p.reshape(pooled).to(z.dtype())};
}

}  // namespace

PoolProbabilities probabilistic_max_pool1d(const Tensor& z, const PerAxis& kernel, const Tensor& t) {
  return probabilistic_max_pool(__func__, 1, z, kernel, t);
}

PoolProbabilities probabilistic_max_pool2d(const Tensor& z, const PerAxis& kernel, const Tensor& t) {
  return probabilistic_max_pool(__func__, 2, z, kernel, t);
}

PoolProbabilities probabilistic_max_pool3d(const Tensor& z, const PerAxis& kernel, const Tensor& t) {
  return probabilistic_max_pool(__func__, 3, z, kernel, t);
}

}  // namespace reel
