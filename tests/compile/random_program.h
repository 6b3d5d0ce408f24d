#pragma once

#include <reel/core.h>

#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "support/dice.h"

// Random programs whose results barely depend on the order of their sums. They have two kinds of value:
//
// - Reals stay near [-1, 1], and pass only through continuous functions with small slopes.
// - Wholes are small integers, held in any dtype, so all work on them is exact. Only they are compared, branched on or
//   rounded to bf16. Reals may be made from wholes, but never the reverse.
namespace reel::testing {

struct Values {
  std::vector<Tensor> reals;
  std::vector<Tensor> wholes;
};

/// Draws the same numbers whatever the dtype.
Tensor random_reals(const Shape& shape, DType dtype);
Tensor random_wholes(const Shape& shape, DType dtype);

/// What outlives a call, for programs on matrices [N, C] or images [N, C, H, W] of `shape`, or with a smaller N.
struct ProgramState {
  ProgramState(const Shape& shape, DType dtype);

  /// A view of `board` that starts at the given sample and channel, each at most `kMargin`.
  [[nodiscard]] Tensor window(const Shape& shape, std::int64_t sample, std::int64_t channel) const;

  static constexpr std::int64_t kMargin = 8;
  Tensor board;
  Tensor carried;    ///< A real that a program may replace with one of its own.
  Tensor statistic;  ///< A real for each channel.
  Tensor weight;     ///< Mixes channels: a matrix, or 3 x 3 filters.
  Tensor tally;      ///< Wholes.
};

struct Program {
  std::uint64_t seed = 0;
  /// The reals are a mix of this type and f64.
  DType dtype = DType::f64;
  /// The share of statements that make views, write in place or act on the host. The rest compute.
  std::int64_t percent_effects = 0;

  /// The first real input sets the shape, and all the others broadcast to it.
  Values operator()(ProgramState& state, const Values& inputs, double number) const;
};

namespace programs {

constexpr int kStatements = 24;
constexpr std::int64_t kModulus = 61;

/// Brings the result of exact arithmetic back into [-30, 30].
inline Tensor wrapped(const Tensor& x) { return x % kModulus - kModulus / 2; }

inline bool repeats_elements(const Tensor& x) {
  for (int dim = 0; dim < x.dim(); ++dim) {
    if (x.size(dim) > 1 && x.strides()[dim] == 0) return true;
  }
  return false;
}

/// One run of a program. Each choice is a statement of its own, since C++ leaves the order of arguments open.
class Run {
 public:
  Run(const Program& program, ProgramState& state, Values inputs, double number)
      : program_(program),
        dice_(program.seed),
        state_(state),
        shape_(inputs.reals.front().shape()),
        pool_(std::move(inputs)),
        number_(number) {
    pool_.reals.insert(pool_.reals.begin(), state.statistic);
    pool_.reals.insert(pool_.reals.begin(), state.carried.narrow(0, 0, shape_[0]));
    pool_.wholes.insert(pool_.wholes.begin(), state.tally.narrow(0, 0, shape_[0]));
  }

  Values results() {
    for (int i = 0; i < kStatements; ++i) {
      if (dice_.between(0, 99) < program_.percent_effects) {
        take_effect();
      } else {
        compute();
      }
    }
    return {{pool_.reals.back(), any(pool_.reals), any(pool_.reals)}, {pool_.wholes.back(), any(pool_.wholes)}};
  }

 private:
  std::int64_t choose(std::int64_t count) { return dice_.between(0, count - 1); }
  Tensor& any(std::vector<Tensor>& values) { return values[choose(std::ssize(values))]; }
  /// Mostly the newest value, so that chains grow long and few of them are dead.
  Tensor recent(std::vector<Tensor>& values) { return choose(4) > 0 ? values.back() : any(values); }

  [[nodiscard]] Tensor spread(const Tensor& x) const { return x.expand(shape_); }
  [[nodiscard]] bool is_image() const { return shape_.size() == 4; }
  /// As [positions, C], which is a view of an image that is stored channels-last.
  [[nodiscard]] Tensor as_rows(const Tensor& x) const {
    return is_image() ? spread(x).permute({0, 2, 3, 1}).reshape({-1, shape_[1]}) : spread(x);
  }
  [[nodiscard]] Tensor from_rows(const Tensor& rows) const {
    return is_image() ? rows.reshape({shape_[0], shape_[2], shape_[3], -1}).permute({0, 3, 1, 2}) : rows;
  }
  [[nodiscard]] Tensor per_channel() const { return state_.statistic.flatten(); }

  Axes some_axes() {
    if (is_image()) return dice_.one_of<Axes>({1, 1, -1, {0, 2, 3}, {0, 2, 3}, {2, 3}, {1, 2, 3}, {}});
    return dice_.one_of<Axes>({-1, -1, -1, 0, 0, {}});
  }

  void compute() {
    const Tensor a = recent(pool_.reals), b = any(pool_.reals);
    const Tensor m = recent(pool_.wholes), n = any(pool_.wholes);
    switch (choose(12)) {
      case 0:
      case 1: pool_.reals.push_back(unary(a)); break;
      case 2:
      case 3: pool_.reals.push_back(binary(a, b)); break;
      case 4: pool_.reals.push_back(reduced(spread(a), some_axes())); break;
      case 5: pool_.reals.push_back(fed_back(a)); break;
      case 6: pool_.reals.push_back(layer(spread(a).to(program_.dtype))); break;
      case 7: pool_.reals.push_back(rearranged(spread(a), spread(b))); break;
      case 8: pool_.reals.push_back(with_whole(a, b, m)); break;
      case 9: repeat(a, b); break;
      default: pool_.wholes.push_back(exact(m, n)); break;
    }
  }

  Tensor unary(const Tensor& x) {
    switch (choose(9)) {
      case 0: return x * number_;
      case 1: return number_ - abs(x);
      case 2: return relu(x);
      case 3: return gelu(x);
      case 4: return sin(x);
      case 5: return exp(-square(x));
      case 6: return clamp(x, -number_, 0.5);
      case 7: return -x.to(DType::f64);  // A cast alone would be an alias in some dtypes and not in others.
      default: return -x.to(program_.dtype);
    }
  }

  Tensor binary(const Tensor& a, const Tensor& b) {
    switch (choose(6)) {
      case 0: return (a + b) * 0.5;
      case 1: return tanh(a - b);
      case 2: return a * sigmoid(b);
      case 3: return a / (1 + b * b);
      case 4: return maximum(a, b);
      default: return where(a < b, a, b);
    }
  }

  Tensor reduced(const Tensor& x, const Axes& axes) {
    switch (choose(4)) {
      case 0: return mean(x, axes, {.keepdim = true});
      case 1: return amax(x, axes, {.keepdim = true});
      case 2: return var(x, axes, {.correction = 0, .keepdim = true});
      default: {
        const Tensor total = sum(x, axes, {.keepdim = true});
        return total / (x.numel() / total.numel());
      }
    }
  }

  /// Reductions that are broadcast over their own input, as in a norm. Some look at it through a reshape.
  Tensor fed_back(const Tensor& a) {
    const auto centre = [&](const Tensor& x, const Axes& axes) {
      const Tensor centred = x - reduced(x, axes);
      return dice_.coin() ? centred * 0.5 : centred * rsqrt(1 + mean(square(centred), axes, {.keepdim = true}));
    };
    switch (choose(4)) {
      case 0: return from_rows(centre(as_rows(a), dice_.coin() ? 0 : -1));
      case 1: return centre(spread(a).reshape({shape_[0], shape_[1] % 2 == 0 ? 2 : 1, -1}), -1).reshape(shape_);
      default: return centre(spread(a), some_axes());
    }
  }

  /// The ops that a plan decomposes, or fuses into. The norms' large eps keeps a flat input from magnifying errors.
  Tensor layer(const Tensor& x) {
    const bool has_variance = x.numel() > shape_[1];
    switch (choose(7)) {
      case 0: return softmax(x, 1);
      case 1: return sigmoid(log_softmax(x, -1));
      case 2: return from_rows(layer_norm(as_rows(x), {shape_[1]}, per_channel(), per_channel(), {.eps = 1})) * 0.5;
      case 3:
        return has_variance ? batch_norm(x, {}, {}, per_channel(), per_channel(), {.training = true, .eps = 1}) * 0.5
                            : -x;
      case 4: return batch_norm(mixed(x), per_channel(), 1 + square(per_channel())) * 0.5;
      default: return unary(mixed(x));
    }
  }

  Tensor mixed(const Tensor& x) {
    const Tensor bias = dice_.coin() ? per_channel() : Tensor();
    return is_image() ? conv2d(x, state_.weight, bias, {.padding = 1}) : linear(x, state_.weight, bias);
  }

  Tensor rearranged(const Tensor& a, const Tensor& b) {
    const int dim = dice_.coin() ? 0 : 1;
    switch (choose(7)) {
      case 0: return a.clone();
      case 1: return cat({a, b}, dim).narrow(dim, 1, shape_[dim]);
      case 2: return flip(a, dim);
      case 3: return sin(a.flatten()).view(shape_);
      case 4: return cos(a.transpose(0, 1)).contiguous().transpose(0, 1);
      case 5: return random_reals(shape_, program_.dtype);
      default: return zeros_like(a);
    }
  }

  Tensor with_whole(const Tensor& a, const Tensor& b, const Tensor& whole) {
    if (dice_.coin()) return where(whole.to(DType::i32) > 0, a, b);
    return (a + whole.to(program_.dtype) / kModulus) * 0.5;
  }

  /// The same ops twice. They give equal values in separate storages, unless a write comes between them.
  void repeat(const Tensor& a, const Tensor& b) {
    const bool interrupted = dice_.coin();
    const Dice before = dice_;
    const Tensor first = binary(a, b);
    if (interrupted) write_real(dice_.coin() ? a : first, b);
    dice_ = before;
    pool_.reals.insert(pool_.reals.end(), {first, binary(a, b)});
  }

  Tensor exact(const Tensor& m, const Tensor& n) {
    const DType dtype = dice_.one_of({DType::f64, DType::f32, DType::i64, DType::i32});
    const Tensor x = m.to(dtype);
    switch (choose(9)) {
      case 0: return wrapped(x * n + 7);
      case 1: return x > n;
      case 2: return logical_xor(m.to(DType::boolean), x < 3);
      case 3: return where(x == n, 5, -x);
      case 4: return abs(x).to(DType::u8);
      case 5: return (x.to(DType::f32) * 0.75).to(DType::i32);
      case 6: return wrapped((x * 37 + n).to(DType::bf16).to(dtype));  // The cast rounds, so it cannot be dropped.
      case 7: return wrapped(x + sum(spread(n.to(DType::i32) > 0), some_axes(), {.keepdim = true}));
      default: {
        const Axes axes = some_axes();
        return wrapped(dice_.coin() ? sum(spread(x), axes, {.keepdim = true})
                                    : amax(spread(x), axes, {.keepdim = true}));
      }
    }
  }

  void take_effect() {
    const Tensor a = any(pool_.reals), b = recent(pool_.reals);
    const Tensor m = any(pool_.wholes), n = recent(pool_.wholes);
    switch (choose(10)) {
      case 0:
      case 1: pool_.reals.push_back(view(a)); break;
      case 2: pool_.reals.push_back(window()); break;
      case 3:
      case 4:
      case 5: write_real(a, b); break;
      case 6: write_whole(m, n); break;
      case 7: write_weight(); break;
      default: act_on_host(a, b, n); break;
    }
  }

  Tensor view(const Tensor& x) {
    const int dim = dice_.coin() ? 0 : -1;
    const std::int64_t last = x.size(dim) - 1;
    switch (choose(3)) {
      case 0: return x.narrow(dim, last, 1);
      case 1: return spread(x.narrow(dim, last / 2, 1));
      default: return shape_[shape_.size() - 2] == shape_.back() ? x.transpose(-2, -1) : spread(x);
    }
  }

  Tensor window() {
    const std::int64_t sample = choose(3);
    return state_.window(shape_, sample, dice_.one_of<std::int64_t>({0, 1, ProgramState::kMargin}));
  }

  void write_real(const Tensor& target, const Tensor& x) {
    const std::int64_t form = choose(5);
    if (repeats_elements(target)) return;
    // A smaller target gets a mean, as a running statistic does.
    const std::int64_t terms = spread(x).numel() / target.numel();
    const Tensor source = terms == 1 ? spread(x) : sum_to_size(spread(x), target.shape()) / terms;
    switch (form) {
      case 0: target.copy_(source); break;
      case 1: target.add_(source).mul_(0.5); break;
      case 2: target.mul_(-number_); break;
      case 3: target[target.size(0) / 2].fill_(number_); break;
      default: target.select(1, 0).copy_(source.select(1, source.size(1) - 1));
    }
  }

  void write_whole(const Tensor& target, const Tensor& x) {
    if (repeats_elements(target)) return;
    // Not negative, so that it fits any dtype.
    target.copy_(sum_to_size(spread(x.to(DType::i64)), target.shape()) % (kModulus / 2));
  }

  void write_weight() { (dice_.coin() ? state_.weight : state_.weight[0]).mul_(-1); }

  void act_on_host(const Tensor& a, const Tensor& b, const Tensor& whole) {
    const auto read = [](const Tensor& x) { return x.flatten()[0].item<double>(); };
    switch (choose(6)) {
      case 0: number_ = 0.5 + 0.25 * std::sin(read(a)); break;
      case 1: pool_.reals.push_back(read(whole) > 0 ? minimum(a, b) : maximum(a, b)); break;
      case 2: pool_.reals.push_back(number_ > 0.6 ? cos(a) : a); break;
      case 3:
        if (a.shape() == state_.carried.shape()) state_.carried = a;
        break;
      default: any(pool_.reals) = a;  // Drops a handle.
    }
  }

  Program program_;
  Dice dice_;
  ProgramState& state_;
  Shape shape_;
  Values pool_;
  double number_;
};

}  // namespace programs

inline Tensor random_reals(const Shape& shape, DType dtype) { return (2 * rand(shape) - 1).to(dtype); }

inline Tensor random_wholes(const Shape& shape, DType dtype) {
  return programs::wrapped(randint(programs::kModulus, shape)).to(dtype);
}

inline ProgramState::ProgramState(const Shape& shape, DType dtype)
    : carried(random_reals(shape, dtype)), tally(random_wholes(shape, DType::i32)) {
  const std::int64_t channels = shape[1];
  const bool is_image = shape.size() == 4;
  Shape with_margin = shape;
  with_margin[0] += kMargin;
  with_margin[1] += kMargin;
  board = random_reals(with_margin, dtype);
  statistic = random_reals(is_image ? Shape{1, channels, 1, 1} : Shape{1, channels}, dtype);
  weight = random_reals(is_image ? Shape{channels, channels, 3, 3} : Shape{channels, channels}, dtype);
  weight /= std::sqrt(weight[0].numel());
  if (is_image) {
    board = board.channels_last();
    weight = weight.channels_last();
  }
}

inline Tensor ProgramState::window(const Shape& shape, std::int64_t sample, std::int64_t channel) const {
  return board.narrow(0, sample, shape[0]).narrow(1, channel, shape[1]);
}

inline Values Program::operator()(ProgramState& state, const Values& inputs, double number) const {
  return programs::Run(*this, state, inputs, number).results();
}

}  // namespace reel::testing
