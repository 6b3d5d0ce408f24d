#include <reel/core/creation.h>
#include <reel/core/pointwise.h>
#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>
#include <reel/internal/tensor_impl.h>

namespace reel {
namespace {

/// Of the square matrices in the last two dimensions.
struct Diagonal {
  static const char* name() { return "diagonal"; }

  static Tensor evaluate(const Tensor& x) {
    Shape shape = x.shape();
    Strides strides = x.strides();
    const std::size_t last = shape.size() - 1;
    strides[last - 1] += strides[last];
    shape.erase(last);
    strides.erase(last);
    return make_view(x, shape, strides);
  }

  static void vjp(Backward& pass) {
    const Tensor& gradient = pass.gradient(0);
    const Tensor on_diagonal = eye(gradient.size(-1), {DType::boolean, gradient.device()});
    pass.give(0, where(on_diagonal, gradient.unsqueeze(-1), 0));
  }
};

}  // namespace

Tensor diagonal(const Tensor& x, int dim0, int dim1) {
  const auto rows = static_cast<std::int64_t>(wrap_dim("diagonal", dim0, x.shape()));
  const auto columns = static_cast<std::int64_t>(wrap_dim("diagonal", dim1, x.shape()));
  if (rows == columns) fail("diagonal: dimensions {} and {} of {} must differ", dim0, dim1, x.shape());
  Dims order;
  for (std::int64_t dim = 0; dim < x.dim(); ++dim) {
    if (dim != rows && dim != columns) order.push_back(dim);
  }
  order.push_back(rows);
  order.push_back(columns);
  const std::int64_t length = std::min(x.shape()[rows], x.shape()[columns]);
  return call(Diagonal{}, x.permute(order).narrow(-2, 0, length).narrow(-1, 0, length));
}

}  // namespace reel
