// Memory, determinism and threads.
#include <reel/autograd.h>

#include <future>

#include "support/testing.h"

using namespace reel;

namespace {

constexpr std::int64_t kMiB = 1 << 20;

Tensor bytes(std::int64_t count) { return empty({count}, {DType::u8}); }

/// The gradients of a small network that has every kind of op which might add in a varying order.
Tensor network_gradients(const Tensor& x, const Tensor& filter, const Tensor& rows) {
  Tape tape;
  tape.watch(x);
  tape.watch(filter);
  Tensor y = batch_norm(conv2d(x, filter, {}, {.padding = 1}), {}, {}, {}, {}, {.training = true});
  y = adaptive_avg_pool2d(max_pool2d(y, 3, {.stride = 1}), 5).flatten(1);
  y = gather(index_select(y, 0, rows), 1, rows.view({-1, 1}).expand({-1, 8}));
  const Gradients gradients = tape.backward(sum(sin(matmul(y.t(), y))));
  return cat({gradients[x].flatten(), gradients[filter].flatten()});
}

}  // namespace

DEVICE_TEST("memory statistics follow the tensors that are alive") {
  reset_peak_memory();
  const std::int64_t before = memory_stats().allocated;
  CHECK(memory_stats().peak_allocated == before);
  {
    const Tensor view = bytes(8 * kMiB).narrow(0, 0, 1);
    const MemoryStats stats = memory_stats();
    CHECK(stats.allocated - before >= 8 * kMiB);
    CHECK(stats.allocated - before <= 10 * kMiB);
    CHECK(stats.reserved >= stats.allocated);
  }
  CHECK(memory_stats().allocated == before);
  CHECK(memory_stats().peak_allocated >= before + 8 * kMiB);
  CHECK(memory_stats().peak_reserved >= memory_stats().peak_allocated);
}

DEVICE_TEST("freed memory is reused, and trimming gives it back") {
  const Tensor kept = ones({1000});
  trim_memory();
  const std::int64_t trimmed = memory_stats().reserved;
  bytes(64 * kMiB);
  const std::int64_t cached = memory_stats().reserved;
  for (int i = 0; i < 10; ++i) bytes(64 * kMiB);
  CHECK(memory_stats().reserved == cached);
  trim_memory();
  CHECK(memory_stats().reserved == trimmed);
  CHECK_SAME(kept, ones({1000}));
}

DEVICE_TEST("growing tensors do not pile up reserved memory") {
  trim_memory();
  const std::int64_t before = memory_stats().reserved;
  for (std::int64_t size = 1; size <= 128; ++size) bytes(size * kMiB);
  CHECK(memory_stats().reserved - before < 16 * 128 * kMiB);
  trim_memory();
}

MODE_TEST("a program survives running out of memory") {
  const Tensor counter = zeros({});
  const auto step = mode([&](std::int64_t size) {
    counter.add_(1);
    return zeros({size});
  });
  const std::int64_t before = memory_stats().allocated;
  CHECK_THROWS_AS(step(std::int64_t{1} << 48), OutOfMemory);
  CHECK(memory_stats().allocated == before);
  CHECK_SAME(step(3), zeros({3}));
  CHECK_SAME(counter, tensor(2));
}

MODE_TEST("deterministic runs repeat bit for bit") {
  const Tensor x = randn({16, 8, 12, 12});
  const Tensor filter = randn({8, 8, 3, 3});
  const Tensor rows = randint(16, {2000});
  CHECK_FALSE(is_deterministic());
  set_deterministic(true);
  CHECK(is_deterministic());
  const auto run = [&] {
    const auto step = mode(network_gradients);
    std::vector<Tensor> calls(testing::kCallsToReplay);
    for (Tensor& call : calls) call = step(x, filter, rows);
    return stack(calls);
  };
  CHECK_SAME(run(), run());
  set_deterministic(false);
}

MODE_TEST("threads compute side by side, each with its own tape and autocast") {
  const Parameter weight{randn({8, 4, 3, 3})};
  const auto work = [&](int thread) {
    const Autocast scope{thread % 2 == 0 ? DType::f32 : DType::bf16};
    const auto step = mode([&](const Tensor& x) {
      Tape tape;
      const Tensor y = conv2d(x, weight).flatten(1);
      return tape.backward(mean(matmul(y, y.t())))[weight];
    });
    Generator generator{.seed = static_cast<std::uint64_t>(thread)};
    Tensor total = zeros_like(weight);
    for (int call = 0; call < 20; ++call) total = total + step(randn({2, 4, 6, 6}, {.generator = &generator}));
    return total.to(Device::cpu);
  };
  std::array<std::future<Tensor>, 4> results;
  for (int thread = 0; thread < 4; ++thread) results[thread] = std::async(std::launch::async, work, thread);
  for (int thread = 0; thread < 4; ++thread)
    CHECK_CLOSE_TOL(results[thread].get(), work(thread), thread % 2 == 0 ? 1e-4 : 0.05);
}

DEVICE_TEST("a tensor made on one thread is read and freed on another") {
  Tensor made = std::async(std::launch::async, [] { return full({1 << 20}, 2.0) * 3; }).get();
  CHECK(std::async(std::launch::async, [x = std::move(made)] { return mean(x).item<float>(); }).get() == 6);
}
