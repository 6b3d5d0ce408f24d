#include "ops/nonzero.h"

#include <reel/core/indexing.h>
#include <reel/core/pointwise.h>
#include <reel/core/scan.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>

#include "ops/map.h"

namespace reel {

ResultSpecs ops::CountTrue::infer(Inputs inputs) {
  return {dense_spec({ceil_div(inputs[0].numel(), kMaskTile)}, DType::i64, inputs[0].device())};
}

ResultSpecs ops::LocateTrue::infer(Inputs inputs) const {
  return {dense_spec({count, inputs[0].dim()}, DType::i64, inputs[0].device())};
}

Tensor ops::positions_where(const Tensor& mask) { return nonzero(mask.flatten()).squeeze(1); }

Tensor nonzero(const Tensor& x) {
  const Tensor mask = x.to(DType::boolean).contiguous();
  const Tensor counts = call(ops::CountTrue{}, mask);
  const Tensor ends = counts.numel() > 1 ? cumsum(counts, 0) : counts;
  return call(ops::LocateTrue{ends.numel() == 0 ? 0 : ends[-1].item<std::int64_t>()}, mask, ends);
}

Tensor masked_select(const Tensor& x, const Tensor& mask) {
  if (mask.dtype() != DType::boolean)
    fail("masked_select: the mask {} is {}, but must be bool", mask.shape(), mask.dtype());
  const Shape shape = ops::broadcast_shape("masked_select", std::array{x, mask});
  return index_select(x.expand(shape).flatten(), 0, ops::positions_where(mask.expand(shape)));
}

}  // namespace reel
