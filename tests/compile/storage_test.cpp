// A plan reads and writes the tensors of this call, and no others.
#include "support/testing.h"

using namespace reel;
using testing::kCallsToReplay;

DEVICE_TEST("results survive later calls and the function itself") {
  std::vector<Tensor> results;
  {
    const auto doubled = compile([](const Tensor& x) { return 2 * x; });
    for (const double x : {1, 5, 9, 1, 5, 9, 13}) results.push_back(doubled(tensor(x)));
  }
  trim_memory();
  CHECK_SAME(stack(results), tensor({2, 10, 18, 2, 10, 18, 26}));
}

DEVICE_TEST("equal results have storage of their own, and views share theirs") {
  const auto step = compile([](const Tensor& x) {
    const Tensor y = x + 1;
    return std::array{y, x + 1, y.clone(), y[1], x[1]};
  });
  for (int call = 0; call < kCallsToReplay; ++call) {
    const Tensor x = zeros({2});
    const auto [y, twin, copy, view_of_y, view_of_x] = step(x);
    y.fill_(7);
    x.fill_(8);
    CHECK_SAME(cat({twin, copy}), ones({4}));
    CHECK_SAME(stack({view_of_y, view_of_x}), tensor({7, 8}));
  }
}

DEVICE_TEST("an intermediate that escapes only now and then has its values") {
  Tensor kept;
  const auto step = compile([&](const Tensor& x, bool keep) {
    const Tensor middle = x + 1;
    if (keep) kept = middle;
    return (middle * 2) * 3;
  });
  for (int call = 0; call < 5 * kCallsToReplay; ++call) {
    CHECK_SAME(step(tensor(1.0 * call), call % 5 == 4), tensor(6 * call + 6));
    if (call >= 4) CHECK_SAME(kept, tensor((call + 1) / 5 * 5));
  }
}

DEVICE_TEST("writes to inputs and captured tensors happen, in order with the reads") {
  const Tensor total = zeros({2});
  const auto step = compile([&](const Tensor& x) {
    const Tensor before = total * 1;
    total.add_(x);
    x.mul_(-1);
    return stack({before, total * 1});
  });
  for (int call = 0; call < 2 * kCallsToReplay; ++call) {
    const Tensor x = ones({2});
    CHECK_SAME(step(x), tensor({{call, call}, {call + 1, call + 1}}));
    CHECK_SAME(x, full({2}, -1));
  }
}

DEVICE_TEST("a write to part of a new input leaves the rest of it") {
  const auto step = compile([](const Tensor& x) { x.slice(0, 0, 4, 2).fill_(-1); });
  for (int call = 0; call < 2 * kCallsToReplay; ++call) {
    const Tensor x = full({4}, 1.0 * call);
    step(x);
    CHECK_SAME(x, tensor({-1, call, -1, call}));
  }
}

DEVICE_TEST("a captured tensor may be rebound or overwritten between calls") {
  Tensor matrix = eye(2);
  const auto step = compile([&](const Tensor& x) { return matmul(matrix, x); });
  std::vector<Tensor> replaced;
  for (int value = 1; value <= 6; ++value) {
    for (int call = 0; call < kCallsToReplay; ++call) CHECK_SAME(step(ones({2})), full({2}, value));
    if (value % 3 == 0) {
      matrix.add_(eye(2));
    } else {
      if (value % 3 == 1) replaced.push_back(matrix);  // Otherwise its memory is free for the next tensor.
      matrix = eye(2) * (value + 1);
    }
  }
  CHECK_SAME(stack(replaced), stack({eye(2), 4 * eye(2)}));
}

DEVICE_TEST("a function may rebind its own state, and take its last result") {
  Tensor previous = tensor(0.0);
  Tensor current = tensor(1.0);
  const auto fibonacci = compile([&] { previous = std::exchange(current, current + previous); });
  const auto doubled = compile([](const Tensor& x) { return x * 2; });
  Tensor power = tensor(1.0);
  for (int call = 0; call < 20; ++call) {
    fibonacci();
    power = doubled(power);
  }
  CHECK_SAME(previous, tensor(6765));
  CHECK_SAME(power, tensor(1 << 20));
}

DEVICE_TEST("inputs may start or stop being aliases") {
  const auto step = compile([](const Tensor& a, const Tensor& b) {
    a.add_(1);
    return b * 10;
  });
  for (int call = 0; call < kCallsToReplay; ++call) CHECK_SAME(step(zeros({2}), zeros({2})), tensor({0, 0}));
  for (int call = 0; call < kCallsToReplay; ++call) {
    const Tensor same = zeros({2});
    const Tensor line = zeros({4});
    CHECK_SAME(step(same, same), tensor({10, 10}));
    CHECK_SAME(step(line.narrow(0, 0, 2), line.narrow(0, 1, 2)), tensor({10, 0}));
    CHECK_SAME(step(line.narrow(0, 0, 2), line.narrow(0, 2, 2)), tensor({0, 0}));
    CHECK_SAME(step(zeros({2}), zeros({2})), tensor({0, 0}));
  }
}

DEVICE_TEST("views at moving offsets read and write the right place") {
  const Tensor data = arange(200.0);
  const Tensor log = zeros({64});
  const Tensor weights = ones({8});
  const auto step =
      compile([&](const Tensor& window, int call) { log[call].copy_(matmul(window, weights) + data[call]); });
  for (int call = 0; call < 64; ++call) step(data.narrow(0, call, 8), call);
  CHECK_SAME(log, 9 * arange(64) + 28);
}

DEVICE_TEST("batches cut from one large tensor share a plan") {
  const Tensor data = arange(64.0 * 256).view({64, 256});
  const auto step = compile([](const Tensor& batch) { return batch + 1; });
  for (int call = 0; call < 64; ++call) CHECK_SAME(step(data[call]), data[call] + 1);
  CHECK(step.stats().replayed >= 64 - kCallsToReplay);
}

DEVICE_TEST("a large eager product between replays disturbs neither plan nor bystander") {
  const Tensor small = ones({16, 512});
  const auto step = compile([&] { return matmul(small, small.t()); });
  for (int call = 0; call < kCallsToReplay; ++call) step();
  matmul(ones({64, 1 << 16}), ones({1 << 16, 64}));
  conv2d(ones({8, 64, 32, 32}), ones({64, 64, 3, 3}));
  trim_memory();
  std::vector<Tensor> sentinels;
  for (int bits = 6; bits <= 22; ++bits) sentinels.push_back(full({1 << bits}, 7.0));
  CHECK_SAME(step(), full({16, 16}, 512));
  CHECK(all(cat(sentinels) == 7).item<bool>());
}

DEVICE_TEST("a plan owns no tensor of the caller's, and its memory goes with the function") {
  constexpr std::int64_t kBytes = 4 << 20;
  sum(ones({kBytes / 4}));
  const std::int64_t before = memory_stats().allocated;
  {
    const auto step = compile([](const Tensor& x) { return sum(x); });
    {
      const Tensor x = ones({kBytes / 4});
      for (int call = 0; call < kCallsToReplay; ++call) step(x);
    }
    CHECK(memory_stats().allocated - before < kBytes);
  }
  CHECK(memory_stats().allocated == before);
}

DEVICE_TEST("temporaries share memory") {
  constexpr std::int64_t kBytes = 1 << 20;
  const Tensor x = ones({kBytes / 4});
  const auto step = compile([](Tensor y) {
    for (int i = 0; i < 50; ++i) y = y + 1;
    return y;
  });
  reset_peak_memory();
  const std::int64_t before = memory_stats().allocated;
  for (int call = 0; call < kCallsToReplay; ++call) step(x);
  CHECK(memory_stats().peak_allocated - before <= 8 * kBytes);
}

DEVICE_TEST("large changing tensors are used where they lie, with new numbers at each call") {
  constexpr std::int64_t kCount = 1 << 22;
  const auto step = compile([](const Tensor& x, double factor) { return (x.add_(1) + 1) * factor; });
  std::vector<Tensor> kept;
  const std::int64_t before = memory_stats().allocated;
  for (int call = 0; call < kCallsToReplay; ++call) {
    kept.push_back(full({kCount}, 1.0 * call));
    kept.push_back(step(kept.back(), call));
  }
  // Beyond what is kept there is one temporary, and no staging copy.
  CHECK(memory_stats().allocated - before < (2 * kCallsToReplay + 2) * kCount * 4);
  CHECK(step.stats().replayed == kCallsToReplay - 1);
  for (int call = 0; call < kCallsToReplay; ++call) {
    CHECK(all(kept[2 * call] == call + 1).item<bool>());
    CHECK(all(kept[2 * call + 1] == (call + 2) * call).item<bool>());
  }
}

DEVICE_TEST("a program that keeps changing is never planned") {
  const auto step = compile([](const Tensor& x) { return x + 1; });
  for (int size = 1; size <= 100; ++size) CHECK_SAME(step(ones({size})), full({size}, 2));
  CHECK(step.stats().planned == 0);
}

DEVICE_TEST("the cache is bounded, so memory stays flat however many plans are made") {
  const auto step = compile([](const Tensor& x) { return (x + 1) * 2; });
  const Tensor line = ones({20000});
  std::int64_t size = line.numel();
  const auto allocated_after = [&](int plans) {
    for (int plan = 0; plan < plans; ++plan, --size) {
      for (int call = 0; call < kCallsToReplay; ++call) step(line.narrow(0, 0, size));
    }
    return memory_stats().allocated;
  };
  const std::int64_t full_cache = allocated_after(150);
  CHECK(allocated_after(150) <= full_cache);
  CHECK_SAME(step(line), full(line.shape(), 4));
}
