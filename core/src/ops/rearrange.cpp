#include "ops/rearrange.h"

#include <reel/core/creation.h>
#include <reel/core/indexing.h>
#include <reel/core/pointwise.h>
#include <reel/core/rearrange.h>
#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/tensor_impl.h>

#include <limits>

#include "ops/map.h"
#include "ops/reduce.h"
#include "ops/resample.h"
#include "plan/recorder.h"

namespace reel {
namespace {

/// The integers below `count`, as i32 if they are few. Those are a view of one lasting tensor, and cost no launch.
Tensor counting(std::int64_t count, Device device) {
  constexpr std::int64_t kKept = 1 << 13;
  const plan::Recorder* recorder = plan::Recorder::active();
  if (count > kKept || (recorder != nullptr && recorder->is_for_decomposition()))
    return arange(count, {.device = device});
  const auto make = [](Device place) {
    const plan::UseRecorder at_once(nullptr);
    return new Tensor(arange(kKept, {DType::i32, place}));  // Never destroyed, as its device may go first.
  };
  if (device == Device::cpu) {
    static const Tensor* const kOnCpu = make(device);
    return kOnCpu->narrow(0, 0, count);
  }
  static const Tensor* const kOnGpu = make(device);
  return kOnGpu->narrow(0, 0, count);
}

/// `x` where the distance above the main diagonal is from `low` to `high`, and zero elsewhere.
Tensor band(const char* op, const Tensor& x, std::int64_t low, std::int64_t high) {
  if (x.dim() < 2) fail("{}: input {} needs at least two dimensions", op, x.shape());
  const Tensor rows = counting(x.size(-2), x.device()).unsqueeze(1);
  const Tensor columns = counting(x.size(-1), x.device());
  const auto is_inside = [](X row, X column, X least, X most) { return column - row >= least && column - row <= most; };
  // Beside floating values, positions would be computed in f32.
  if (std::max(x.size(-2), x.size(-1)) > (1 << 23)) {
    return where(map_to(DType::boolean, {"band"}, is_inside, rows, columns, low, high), x, false);
  }
  const auto masked = [](X value, X row, X column, X least, X most) {
    return where(decltype(is_inside){}(row, column, least, most), value, 0);
  };
  return map_to(x.dtype(), {"triangle"}, masked, x, rows, columns, low, high);
}

}  // namespace

ResultSpecs ops::Roll::infer(Inputs inputs) { return {dense_like(inputs[0].spec())}; }

Results ops::Roll::decompose(Inputs inputs, Inputs /*targets*/) const {
  const std::int64_t size = inputs[0].size(dim);
  return {index_select(inputs[0], dim, (arange(size, {.device = inputs[0].device()}) - inputs[1]) % size)};
}

void ops::Roll::vjp(Backward& pass) const {
  pass.give(0, roll(pass.gradient(0), -value_of_number(pass.input(1)).bits(), dim));
}

// The mirror image that a reflected border holds, with the tensor itself cropped away.
Tensor flip(const Tensor& x, const Axes& axes) {
  const std::uint8_t dims = ops::checked_dims("flip", x, axes);
  Tensor result = x;
  ops::Resample mirror{ops::Resampling::reflect};
  for (int dim = 0; dim < x.dim(); ++dim) {
    if (((dims >> dim) & 1U) == 0 || x.size(dim) <= 1) continue;
    if (mirror.count == ops::Resample::kMaxAxes)
      result = call(std::exchange(mirror, {ops::Resampling::reflect}), result);
    mirror.add(dim, {.size = x.size(dim), .before = 1 - x.size(dim)});
  }
  return mirror.count == 0 ? x.clone() : call(mirror, result);
}

Tensor roll(const Tensor& x, std::int64_t shift, int dim) {
  const std::size_t rolled = wrap_dim("roll", dim, x.shape());
  if (x.numel() <= 1) return x.clone();
  const std::int64_t size = x.shape()[rolled];
  return call(ops::Roll{static_cast<std::int32_t>(rolled)}, x, number((shift % size + size) % size));
}

Tensor repeat(const Tensor& x, const Dims& counts) {
  if (counts.size() < x.shape().size())
    fail("repeat: the counts {} are fewer than the dimensions of {}", counts, x.shape());
  check_shape("repeat", counts);
  Tensor result = x;
  while (result.shape().size() < counts.size()) result = result.unsqueeze(0);
  // Each repeated dimension is expanded along a new one. One copy then merges as many pairs as the rank allows.
  Shape merged = result.shape();
  for (int dim = result.dim() - 1; dim >= 0; --dim) {
    if (counts[dim] == 1) continue;
    if (result.dim() == kMaxRank) result = result.reshape(merged);
    Shape tiled = result.shape();
    tiled.insert(dim, counts[dim]);
    result = result.unsqueeze(dim).expand(tiled);
    merged[dim] *= counts[dim];
  }
  return ops::copy(result, x.dtype(), DimOrder::row_major()).view(merged);
}

Tensor repeat_interleave(const Tensor& x, std::int64_t count, int dim) {
  if (count < 0) fail("repeat_interleave: the count is {}, but must not be negative", count);
  if (x.dim() == 0) fail("repeat_interleave: the input has no dimensions");
  const auto repeated = static_cast<int>(wrap_dim("repeat_interleave", dim, x.shape()));
  Shape shape = x.shape();
  shape.insert(repeated + 1, count);
  return x.unsqueeze(repeated + 1).expand(shape).clone().flatten(repeated, repeated + 1);
}

Tensor tril(const Tensor& x, std::int64_t diagonal) {
  return band("tril", x, std::numeric_limits<std::int64_t>::min(), diagonal);
}
Tensor triu(const Tensor& x, std::int64_t diagonal) {
  return band("triu", x, diagonal, std::numeric_limits<std::int64_t>::max());
}

}  // namespace reel
