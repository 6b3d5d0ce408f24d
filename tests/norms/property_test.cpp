#include <reel/nn/loss.h>

#include "support/dice.h"
#include "support/gradients.h"

// Random shapes, layouts, types and options against f64 on the CPU.
namespace reel::testing {
namespace {

class Draw : public Dice {
 public:
  explicit Draw(int seed) : Dice(seed), dtype_(std::array{DType::f32, DType::bf16, DType::f64, DType::f16}[seed % 4]) {}

  std::int64_t below(std::int64_t limit) { return between(0, limit - 1); }

  /// Lengths of lines that fit one thread, a warp, a block's registers, and none of them.
  std::int64_t length() { return one_of({3, 10, 64, 100, 257, 768, 1031, 4096, 10000, 17000}); }

  /// [N, channels, ...] with up to three more dimensions.
  Shape image(std::int64_t channels, std::int64_t least_rank) {
    Shape shape{one_of({3, 4, 9}), channels};
    const std::int64_t rank = least_rank + below(6 - least_rank);
    if (rank == 2) shape[0] = one_of({5, 128, 700});
    if (rank == 3) shape.push_back(one_of({7, 64, 1500}));
    while (std::ssize(shape) < rank) shape.push_back(one_of({2, 4, 7, 8}));
    return shape;
  }

  /// Contiguous, channels-last, reversed, misaligned or with gaps.
  Tensor data(const Shape& shape) {
    Tensor x = (randn(shape) * 1.5 + 0.5).to(dtype_);
    switch (below(7)) {
      case 0:
      case 1: return x.channels_last();
      case 2: return x.transpose(0, -1).contiguous().transpose(0, -1);
      case 3: return cat({x.flatten().narrow(0, 0, 1), x.flatten()}).narrow(0, 1, x.numel()).view(shape);
      case 4: return stack({x, x}, -1).select(-1, 0);
      default: return x;
    }
  }

  /// `x` and up to `most` parameters, of its type or wider.
  Tensors with_parameters(const Tensor& x, const Shape& shape, std::int64_t most) {
    Tensors inputs{x};
    const DType dtype = coin() ? dtype_ : widened(dtype_);
    for (std::int64_t count = coin() ? most : below(most + 1); count > 0; --count) {
      inputs.push_back((rand(shape) + 0.5).to(dtype));
    }
    return inputs;
  }

  double eps() { return coin() ? 1e-3 : 0.1; }

  void check(const Function& function, const Tensors& inputs) const {
    INFO(to_string(dtype_), " ", inputs[0].shape(), " with strides ", inputs[0].strides(), " and ", inputs.size(),
         " inputs");
    const double share = dtype_ == DType::f64 ? 1e-11 : (is_half(dtype_) ? 3 : 512) * epsilon(dtype_);
    check_against_f64(function, inputs, share);
  }

 private:
  DType dtype_;
};

Tensor optional(const Tensors& inputs, std::size_t index) { return index < inputs.size() ? inputs[index] : Tensor{}; }

void for_each_draw(void (*test)(Draw&)) {
  constexpr int kDraws = 24;
  for (int seed = 0; seed < kDraws; ++seed) {
    CAPTURE(seed);
    Draw draw(seed);
    test(draw);
  }
}

DEVICE_TEST("random layer and RMS norms match f64") {
  for_each_draw([](Draw& draw) {
    const Shape row = draw.below(4) == 0 ? Shape{3, draw.one_of({5, 16})} : Shape{draw.length()};
    Shape shape = row;
    shape.insert(0, draw.one_of({1, 5, row[0] > 1000 ? 2 : 450}));
    const bool centred = draw.coin();
    const double eps = draw.eps();
    const auto norm = [=](const Tensors& t) {
      return centred ? layer_norm(t[0], row, optional(t, 1), optional(t, 2), {eps})
                     : rms_norm(t[0], row, optional(t, 1), {eps});
    };
    draw.check(norm, draw.with_parameters(draw.data(shape), row, centred ? 2 : 1));
  });
}

DEVICE_TEST("random group and instance norms match f64") {
  for_each_draw([](Draw& draw) {
    const bool by_instance = draw.below(3) == 0;
    const std::int64_t groups = draw.one_of({1, 3, 8});
    const Shape shape = draw.image(groups * draw.one_of({3, 4, 5}), by_instance ? 3 : 2);
    const double eps = draw.eps();
    const auto norm = [=](const Tensors& t) {
      return by_instance ? instance_norm(t[0], {}, {}, optional(t, 1), optional(t, 2), {.eps = eps})
                         : group_norm(t[0], groups, optional(t, 1), optional(t, 2), {eps});
    };
    draw.check(norm, draw.with_parameters(draw.data(shape), {shape[1]}, 2));
  });
}

DEVICE_TEST("random batch norms match f64") {
  for_each_draw([](Draw& draw) {
    const Shape shape = draw.image(draw.one_of({1, 3, 8, 20, 32}), 2);
    const BatchNormOptions options{
        .training = draw.below(3) != 0, .eps = draw.eps(), .per_activation = draw.below(5) == 0};
    Shape features = options.per_activation ? shape : Shape{1, shape[1]};
    features.erase(0);
    const Tensor statistics = rand(features) + 0.5;
    const auto norm = [=](const Tensors& t) {
      const Tensor running = statistics.to(t[0].device(), widened(t[0].dtype()));
      return batch_norm(t[0], running.clone(), running.clone(), optional(t, 1), optional(t, 2), options);
    };
    draw.check(norm, draw.with_parameters(draw.data(shape), features, 2));
  });
}

DEVICE_TEST("random local response norms match f64") {
  for_each_draw([](Draw& draw) {
    const Shape shape = draw.image(draw.one_of({1, 3, 8, 20}), 4);
    const std::int64_t size = draw.one_of({1, 2, 3, 5, 15, 17});
    const LocalResponseNormOptions options{
        .alpha = 0.3, .beta = draw.coin() ? 0.75 : 0.005, .k = draw.coin() ? 1. : 2.};
    draw.check([=](const Tensors& t) { return local_response_norm(t[0], size, options); }, {draw.data(shape)});
  });
}

DEVICE_TEST("random softmaxes match f64") {
  for_each_draw([](Draw& draw) {
    Shape shape{draw.one_of({1, 3}), draw.one_of({1, 2, 5})};
    const int dim = static_cast<int>(draw.below(3));
    shape.insert(dim, draw.length());
    const bool log = draw.coin();
    draw.check([=](const Tensors& t) { return log ? log_softmax(t[0], dim) : softmax(t[0], dim); }, {draw.data(shape)});
  });
}

DEVICE_TEST("random losses over classes match f64") {
  for_each_draw([](Draw& draw) {
    const std::int64_t classes = draw.length();
    Shape shape{draw.one_of({2, classes > 1000 ? 3 : 150}), classes};
    if (draw.below(3) == 0) shape.push_back(3);
    Shape samples = shape;
    samples.erase(1);
    const std::int64_t kind = draw.below(4);
    const bool is_soft = kind == 0;
    const Tensor target =
        is_soft ? softmax(randn(shape), 1) : randint(classes, samples).to(draw.coin() ? DType::i64 : DType::i32);
    const Tensor weight = draw.coin() ? rand({classes}) + 0.5 : Tensor{};
    const auto reduction = static_cast<Reduction>(draw.below(3));
    const double smoothing = draw.coin() ? 0 : 0.2;
    const std::int64_t ignored = is_soft ? -100 : 0;
    const auto loss = [=](const Tensors& t) {
      const Tensor labels = target.to(t[0].device());
      const Tensor factors = weight.defined() ? weight.to(t[0].device()) : weight;
      return kind == 1 ? nll_loss(t[0], labels, {reduction, ignored, factors})
                       : cross_entropy(t[0], labels, {reduction, smoothing, ignored, factors});
    };
    draw.check(loss, {draw.data(shape)});
  });
}

}  // namespace
}  // namespace reel::testing
