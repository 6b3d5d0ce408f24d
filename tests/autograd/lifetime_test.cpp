#include <reel/autograd.h>

#include "support/testing.h"

using namespace reel;

namespace {

Tensor chain_of_additions(Tensor x, int length) {
  for (int i = 0; i < length; ++i) x = x + 1;
  return x;
}

}  // namespace

DEVICE_TEST("a chain of a million ops is dropped or run back without recursion") {
  constexpr int kLength = 1000000;
  const Parameter x{tensor(0.0)};
  {
    const Tape dropped;
    CHECK_SAME(chain_of_additions(x, kLength), tensor(kLength));
  }
  Tape tape;
  CHECK_SAME(tape.backward(chain_of_additions(x, kLength))[x], tensor(1));
}

DEVICE_TEST("a long chain is planned and replayed without recursion") {
  constexpr int kLength = 20000;
  const Parameter x{tensor(0.0)};
  const auto step = compile([&] {
    Tape tape;
    const Tensor end = chain_of_additions(x, kLength);
    return stack({end, tape.backward(end)[x]});
  });
  for (int call = 0; call < testing::kCallsToReplay; ++call) CHECK_SAME(step(), tensor({kLength, 1}));
}

MODE_TEST("results that are dropped without backward leave no memory behind") {
  const Parameter x{ones({256})};
  const auto forward = mode([&] {
    const Tape tape;
    return exp(x);
  });
  for (int call = 0; call < testing::kCallsToReplay; ++call) forward();
  const std::int64_t before = memory_stats().allocated;
  for (int call = 0; call < 10000; ++call) forward();
  CHECK(memory_stats().allocated == before);
}

DEVICE_TEST("a tape keeps only what backward needs, and backward frees that as it goes") {
  constexpr std::int64_t kBytes = 1 << 20;
  const Parameter first{ones({kBytes / 4})};
  const Parameter last{tensor(1.0)};
  const std::int64_t before = memory_stats().allocated;
  const auto tensors_alive = [&] { return (memory_stats().allocated - before) / kBytes; };

  Tape tape;
  Tensor y = chain_of_additions(first, 20);
  CHECK(tensors_alive() == 1);
  for (int i = 0; i < 20; ++i) y = tanh(y);
  y = sum(y) * last;
  CHECK(tensors_alive() >= 20);

  std::vector<std::int64_t> alive;
  tape.backward(y, {.on_gradient = [&](const Tensor&, const Tensor&) { alive.push_back(tensors_alive()); }});
  REQUIRE(alive.size() == 2);
  CHECK(alive[0] >= 20);
  CHECK(alive[1] <= 3);
  CHECK(tensors_alive() == 0);
}
