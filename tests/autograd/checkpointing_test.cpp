#include <reel/nn.h>

#include "support/gradients.h"

namespace reel::testing {
namespace {

struct Block {
  nn::Linear first{8, 16};
  nn::BatchNorm1d norm{16};
  nn::Dropout drop{0.5};
  nn::GRU gru{16, 8, {.num_layers = 2, .dropout = 0.5}};

  Tensor operator()(const Tensor& x) const { return x + gru(drop(gelu(norm(first(x))))).output * rand_like(x); }
};

MODE_TEST("checkpointing changes no gradient, dropout mask or running statistic") {
  for (const DType precision : {DType::f32, DType::bf16}) {
    const Block original;
    const Tensor x = randn({6, 8});
    const auto train = [&](bool checkpoints) {
      const Block block = nn::clone(original);
      int calls = 0;
      const auto counted = [&](const Tensor& input) { return ++calls, block(input); };
      const auto step = mode([&] {
        const Autocast scope{precision};
        Tape tape;
        const Tensor y = checkpoints ? checkpoint(counted, checkpoint(counted, x)) : counted(counted(x));
        const Gradients gradients = tape.backward(sum(square(y)));
        Tensors all{y.flatten()};
        for (const ParameterRef& parameter : nn::parameters(block)) all.push_back(gradients[parameter].flatten());
        return cat(all);
      });
      manual_seed(3);
      Tensors all;
      for (int call = 0; call < kCallsToReplay; ++call) all.push_back(step());
      CHECK(calls == 2 * kCallsToReplay);
      for (const auto& [key, state] : nn::state_dict(block)) all.push_back(state.flatten());
      return cat(all);
    };
    set_deterministic(true);
    CHECK_SAME(train(true), train(false));
    set_deterministic(false);
  }
}

DEVICE_TEST("a checkpoint holds only what went into it") {
  constexpr std::int64_t kBytes = 1 << 20;
  const Parameter x{randn({kBytes / 4})};
  const auto deep = [](Tensor y) {
    for (int i = 0; i < 8; ++i) y = sin(dropout(y, 0.1));
    return y;
  };
  deep(x);  // The first dropout makes the random state.
  const auto held = [&](const auto& forward) {
    const std::int64_t before = memory_stats().allocated;
    Tape tape;
    const Tensor loss = sum(forward());
    const std::int64_t bytes = memory_stats().allocated - before;
    tape.backward(loss, {.retain = true});
    CHECK(memory_stats().allocated - before <= bytes + kBytes / 2);
    return bytes;
  };
  CHECK(held([&] { return deep(x); }) >= 8 * kBytes);
  CHECK(held([&] { return checkpoint(deep, x); }) < kBytes / 2);
}

DEVICE_TEST("checkpoints nest, give any result, and have second derivatives") {
  const auto function = [](const Tensor& a, const Tensor& b) {
    const auto [left, right] = checkpoint([&] {
      const Tensor h = tanh(a * b);
      register_hook(h, [](const Tensor& gradient) { return gradient; });
      return std::pair(h, checkpoint([&] { return exp(sort(h).values) * a; }));
    });
    return left * right;
  };
  CHECK(gradcheck(function, {randn({4}), randn({4})}));
  CHECK(gradgradcheck(function, {randn({4}), randn({4})}));
}

TEST_CASE("recomputation notices an input that has changed, and uses an intermediate as it was read") {
  const Parameter weight{tensor({2.F})};
  const Tensor x = ones({1});
  Tape tape;
  const Tensor loss = checkpoint([&] { return square(weight + x); });
  const Tensor rewritten = checkpoint([&] {
    const Tensor h = weight + 0;
    detach(h).add_(3);
    return square(h);
  });
  CHECK_SAME(tape.backward(rewritten, {.retain = true})[weight], tensor({10.F}));
  x.add_(1);
  CHECK_ERROR(tape.backward(loss), "modified in place");
}

}  // namespace
}  // namespace reel::testing
