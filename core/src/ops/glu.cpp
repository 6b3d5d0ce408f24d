#include <reel/core/activations.h>
#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>

namespace reel {
namespace {

/// An op of its own, so that one kernel writes both halves of the gradient.
struct Glu {
  int dim;

  static const char* name() { return "glu"; }
  static Saved saves(Positions /*needed*/) { return {.inputs = {0}}; }

  [[nodiscard]] std::array<Tensor, 2> halves(const Tensor& x) const {
    const std::int64_t half = x.size(dim) / 2;
    return {x.narrow(dim, 0, half), x.narrow(dim, half, half)};
  }

  [[nodiscard]] ResultSpecs infer(Inputs inputs) const {
    const TensorSpec& x = inputs[0].spec();
    Shape shape = x.shape;
    shape[dim] /= 2;
    return {dense_spec(shape, x.dtype, x.device, DimOrder::of(x))};
  }

  [[nodiscard]] Results decompose(Inputs inputs, Inputs /*targets*/) const {
    const auto [value, gate] = halves(inputs[0]);
    return {map({"glu"}, [](X a, X b) { return a * sigmoid(b); }, value, gate)};
  }

  void vjp(Backward& pass) const {
    static constexpr auto kOfValue = [](X /*a*/, X b, X dy) { return dy * sigmoid(b); };
    static constexpr auto kOfGate = [](X a, X b, X dy) { return dy * sigmoid(b) * (1 - sigmoid(b)) * a; };
    const auto [value, gate] = halves(pass.input(0));
    const std::array inputs{value, gate, pass.gradient(0)};
    if (OpObserver::any_tracks(inputs)) {
      pass.give(0, cat({map(expr::formula({"glu_value_backward"}, kOfValue), inputs),
                        map(expr::formula({"glu_gate_backward"}, kOfGate), inputs)},
                       dim));
      return;
    }
    const auto both = [](X a, X b, X dy) { return std::vector{kOfValue(a, b, dy), kOfGate(a, b, dy)}; };
    const Tensor gradient = new_tensor(dense_like(pass.input_spec(0)));
    map_into(expr::formula({"glu_backward"}, both), inputs, halves(gradient));
    pass.give(0, gradient);
  }
};

}  // namespace

Tensor glu(const Tensor& x, int dim) {
  require_floating("glu", "input", x);
  const auto axis = static_cast<int>(wrap_dim("glu", dim, x.shape()));
  if (x.dim() == 0 || x.size(axis) % 2 != 0) fail("glu: dimension {} of {} must have an even size", dim, x.shape());
  return call(Glu{axis}, x);
}

}  // namespace reel
