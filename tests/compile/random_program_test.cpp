// Random programs of views, in-place writes and aliases must mean the same compiled and eager.
#include <algorithm>
#include <cmath>
#include <random>

#include "support/testing.h"

using namespace reel;

namespace {

constexpr std::int64_t kSide = 4;
constexpr int kPrograms = 150;
constexpr int kStatements = 16;
constexpr int kCalls = 10;

Tensor random_matrix(std::int64_t side = kSide) { return rand({side, side}, {DType::f64}); }

Tensor window(const Tensor& board, std::int64_t row, std::int64_t column) {
  return board.narrow(0, row, kSide).narrow(1, column, kSide);
}

/// What outlives a call.
struct State {
  Tensor board = random_matrix(2 * kSide);
  Tensor carried = random_matrix();
};

/// One run of the program that `seed` stands for, over a pool of square matrices.
class Program {
 public:
  Program(unsigned seed, State& state, std::vector<Tensor> inputs, double number)
      : choices_(seed), state_(state), pool_(std::move(inputs)), number_(number) {
    pool_.push_back(state.carried);
  }

  std::vector<Tensor> run() {
    for (int i = 0; i < kStatements; ++i) {
      const Tensor a = any_tensor();
      const Tensor b = any_tensor();
      switch (choose(8)) {
        case 0:
        case 1: pool_.push_back(view(a)); break;
        case 2:
        case 3:
        case 4: pool_.push_back(computed(a, b)); break;
        case 5:
        case 6: write(a, b); break;
        default: act_on_host(a);
      }
    }
    return {pool_.back(), any_tensor(), any_tensor()};
  }

 private:
  std::int64_t choose(std::size_t count) { return static_cast<std::int64_t>(choices_() % count); }
  Tensor any_tensor() { return pool_[choose(pool_.size())]; }

  Tensor view(const Tensor& x) {
    const std::int64_t position = choose(kSide);
    switch (choose(3)) {
      case 0: return x.t();
      case 1: return x[position].expand({kSide, kSide});
      default: return window(state_.board, position, choose(kSide));
    }
  }

  Tensor computed(const Tensor& a, const Tensor& b) {
    switch (choose(8)) {
      case 0: return a + b;
      case 1: return a * number_;
      case 2: return sin(matmul(a, b));
      case 3: return a.clone();
      case 4: return mean(a, 0).expand({kSide, kSide});
      case 5: return cat({a, b}).narrow(0, 2, kSide);
      case 6: return random_matrix();
      default: return zeros_like(a);
    }
  }

  void write(const Tensor& target, const Tensor& source) {
    if (std::ranges::count(target.strides(), 0) > 0) return;
    const std::int64_t row = choose(kSide);
    switch (choose(4)) {
      case 0: target.copy_(source); break;
      case 1: target.add_(source).mul_(0.5); break;
      case 2: target[row].fill_(number_); break;
      default: target[row].copy_(source.select(1, row));
    }
  }

  void act_on_host(const Tensor& x) {
    switch (choose(4)) {
      case 0: number_ += std::sin(x[0][0].item<double>()); break;
      case 1: state_.carried = x; break;
      default: pool_[choose(pool_.size())] = x;  // Drops a handle.
    }
  }

  std::mt19937 choices_;
  State& state_;
  std::vector<Tensor> pool_;
  double number_;
};

std::vector<Tensor> run_program(unsigned seed, State& state, const std::vector<Tensor>& inputs, double number) {
  return Program(seed, state, inputs, number).run();
}

/// Everything that a caller could look at after a series of calls.
Tensor observe(unsigned seed, const auto& step) {
  manual_seed(seed);
  State state;
  const Tensor steady = random_matrix();
  std::vector<Tensor> seen;
  for (int call = 0; call < kCalls; ++call) {
    // The second input is one that stays, a moving window, the first again, or, once the plan is made, a surprise.
    const Tensor fresh = random_matrix();
    const std::array seconds{steady, window(state.board, call % 2, 0), fresh, call == kCalls - 3 ? fresh.t() : steady};
    const std::vector inputs{fresh, seconds[seed % seconds.size()]};
    for (const Tensor& x : step(seed, state, inputs, 0.3 + 0.1 * call)) seen.push_back(x);
    seen.push_back(fresh);
    seen.back().mul_(-1);  // Shows in the results that should be its aliases, and in no others.
  }
  seen.insert(seen.end(), {steady, state.carried, state.board.view({-1, kSide})});
  return cat(seen);
}

}  // namespace

DEVICE_TEST("random programs give the same results compiled and eager") {
  std::int64_t replayed = 0;
  for (unsigned seed = 0; seed < kPrograms; ++seed) {
    CAPTURE(seed);
    const auto step = compile(run_program);
    CHECK_CLOSE(observe(seed, step), observe(seed, run_program));
    replayed += step.stats().replayed;
  }
  CHECK(replayed > kPrograms * kCalls / 2);
}
