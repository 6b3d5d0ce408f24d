// A compiled function is still ordinary host code.
#include <cstdlib>
#include <stdexcept>

#include "support/testing.h"

using namespace reel;
using testing::kCallsToReplay;

DEVICE_TEST("a recording runs op by op until it repeats, and from one plan after that") {
  const auto step = compile([](const Tensor& x) { return x * 2 + 1; });
  step(ones({3}));
  CHECK(step.stats().interpreted == 1);
  CHECK(step.stats().planned == 0);
  for (int call = 1; call < 10; ++call) CHECK_SAME(step(full({3}, 1.0 * call)), full({3}, 2 * call + 1));
  CHECK(step.stats().planned == 1);
  CHECK(step.stats().replayed > 10 - kCallsToReplay);
  CHECK(step.stats().interpreted + step.stats().replayed == 10);

  const auto copy = step;  // NOLINT(performance-unnecessary-copy-initialization)
  copy(ones({3}));
  CHECK(step.stats().interpreted + step.stats().replayed == 11);
}

TEST_CASE("REEL_EAGER makes compile a plain call" * doctest::skip(std::getenv("REEL_EAGER") == nullptr)) {
  const auto step = compile([](const Tensor& x) { return x + 1; });
  for (int call = 0; call < kCallsToReplay; ++call) CHECK_SAME(step(ones({2})), full({2}, 2));
  CHECK(step.stats().interpreted + step.stats().replayed == 0);
}

DEVICE_TEST("changing numbers cost no new plan") {
  const Tensor x = tensor({-1.f, 2.f});
  const auto function = [&](double real, int integer) {
    const Tensor filled = empty({2}).fill_(real);
    return stack({x * real + integer, clamp(x, -real, real), leaky_relu(x, real), pow(abs(x), real), full({2}, real),
                  filled, arange(integer, integer + 2), pad(x, {0, 1}, real).narrow(0, 1, 2)});
  };
  const auto step = compile(function);
  for (int call = 0; call < 12; ++call) CHECK_CLOSE(step(call / 4.0, call), function(call / 4.0, call));
  CHECK(step.stats().planned == 1);
  CHECK(step.stats().interpreted < kCallsToReplay);
}

DEVICE_TEST("numbers that were equal while planning may differ later") {
  const auto step = compile([](const Tensor& x, double a, double b) { return x * a - x * b; });
  for (int call = 0; call < kCallsToReplay; ++call) CHECK_SAME(step(ones({2}), 1, 1), zeros({2}));
  CHECK_SAME(step(ones({2}), 5, 2), full({2}, 3));
}

DEVICE_TEST("calls that are queued far ahead keep their own numbers and inputs") {
  const Tensor ballast = ones(default_device() == Device::cuda ? Shape{4096, 4096} : Shape{2, 2});
  const Tensor inputs = arange(1000.0);
  const auto step = compile([](const Tensor& x, int number) { return x + number; });
  for (int call = 0; call < kCallsToReplay; ++call) step(inputs[call].clone(), 0);
  for (int i = 0; i < 8; ++i) matmul(ballast, ballast);
  std::vector<Tensor> results(1000);
  for (int call = 0; call < 1000; ++call) results[call] = step(inputs[call].clone(), call);
  CHECK_SAME(stack(results), 2 * inputs);
}

DEVICE_TEST("host branches, loops and counters run at every call") {
  int calls = 0;
  bool negate = false;
  const auto step = compile([&, own_count = 0](Tensor x, int repeats) mutable {
    ++calls;
    for (int i = 0; i < repeats; ++i) x = x * 2;
    return (negate ? -x : abs(x)) + ++own_count;
  });
  for (int call = 1; call <= 24; ++call) {
    negate = call % 2 == 0;
    CHECK_SAME(step(tensor(1.0), call % 3), tensor((negate ? -1 : 1) * (1 << call % 3) + call));
  }
  CHECK(calls == 24);
  CHECK(step.stats().planned == 6);
}

DEVICE_TEST("options, layouts and dtypes are part of the key") {
  const auto function = [](const Tensor& x, int dim, bool count_padding) {
    const Tensor pooled =
        avg_pool2d(x.unsqueeze(0), 3, {.stride = 1, .padding = 1, .count_include_pad = count_padding});
    return softmax(pooled[0], dim) + sum(x, dim);
  };
  const auto step = compile(function);
  const Tensor x = randn({3, 3});
  for (int call = 0; call < kCallsToReplay; ++call) step(x, 0, true);
  CHECK_CLOSE(step(x, 1, true), function(x, 1, true));
  CHECK_CLOSE(step(x, 0, false), function(x, 0, false));
  CHECK_CLOSE(step(x.t(), 0, true), function(x.t(), 0, true));
  CHECK_CLOSE(step(x.to(DType::f64), 0, true), function(x.to(DType::f64), 0, true));
}

DEVICE_TEST("reading a value runs what is pending and carries on") {
  const auto step = compile([](const Tensor& x) {
    const Tensor doubled = x * 2;
    const Tensor later = x + 1;
    return sum(doubled).item<float>() > 0 ? doubled + later : doubled - later;
  });
  for (int call = 1; call <= kCallsToReplay; ++call) {
    CHECK_SAME(step(full({2}, 1.0 * call)), full({2}, 3 * call + 1));
    CHECK_SAME(step(full({2}, -1.0 * call)), full({2}, -call - 1));
  }
  CHECK(step.stats().replayed >= kCallsToReplay);
  CHECK(compile([] { return to_string(ones({1}) + 1); })().starts_with("tensor([2.]"));
}

DEVICE_TEST("what comes before an exception happens") {
  const Tensor counter = zeros({});
  Tensor escaped;
  const auto step = compile([&](const Tensor& addend, bool fail) {
    counter.add_(1);
    escaped = counter * 2;
    if (fail) throw std::out_of_range("the function's own");
    return escaped.expand({2}) + addend;
  });
  for (int round = 1; round <= kCallsToReplay; ++round) {
    CHECK_THROWS_AS(step(ones({2}), true), std::out_of_range);
    CHECK_SAME(escaped, tensor(6 * round - 4));
    CHECK_ERROR(step(ones({3}), false), "add");
    CHECK_SAME(step(ones({2}), false), full({2}, 6 * round + 1));
  }
}

DEVICE_TEST("a nested compile is inlined") {
  const auto inner = compile([](const Tensor& x) { return x * 3; });
  const auto outer = compile([&](const Tensor& x) { return inner(inner(x) + 1); });
  for (int call = 0; call < kCallsToReplay; ++call) CHECK_SAME(outer(tensor(1.0 * call)), tensor(9 * call + 3));
  CHECK(outer.stats().interpreted + outer.stats().replayed == kCallsToReplay);
  CHECK(inner.stats().interpreted + inner.stats().replayed == 0);
}

TEST_CASE("a compiled function takes and returns what the plain one does") {
  int number = 0;
  CHECK(&compile([](int& value) -> int& { return value; })(number) == &number);
  CHECK(compile([held = std::make_unique<int>(2)](std::unique_ptr<int> given) { return *held + *given; })(
            std::make_unique<int>(3)) == 5);
  const Tensor x = ones({2});
  CHECK(compile([](const Tensor& same) { return same; })(x).id() == x.id());
}

DEVICE_TEST("a short last batch is just another recording") {
  const Tensor values = arange(1.0, 6.0);
  const auto batch_mean = compile([](const Tensor& batch) { return mean(batch); });
  for (int epoch = 0; epoch < kCallsToReplay; ++epoch) {
    std::vector<Tensor> means;
    for (int start = 0; start < 5; start += 2) means.push_back(batch_mean(values.slice(0, start, start + 2)));
    CHECK_SAME(stack(means), tensor({1.5, 3.5, 5.0}));
  }
}

DEVICE_TEST("values from the host are read at every call") {
  const auto step = compile([](float value) { return tensor({value, 1.f}) * tensor({{2.f}, {value}}); });
  for (int call = 0; call < 2 * kCallsToReplay; ++call)
    CHECK_SAME(step(call), tensor({{2 * call, 2}, {call * call, call}}));
}

DEVICE_TEST("random draws are those of an eager run") {
  const auto draw = [](Generator& generator) {
    return cat({rand({5}), rand({5}), randn({5}, {.generator = &generator}), randint(100, {5}), randperm(5),
                empty({5}).normal_()});
  };
  const auto run = [](const auto& step) {
    manual_seed(4);
    Generator generator{.seed = 9};
    std::vector<Tensor> draws(2 * kCallsToReplay);
    for (Tensor& values : draws) values = step(generator) + rand({1});
    return stack(draws);
  };
  const auto step = compile(draw);
  CHECK_CLOSE(run(step), run(draw));
  CHECK(step.stats().planned == 1);
}

CUDA_TEST("one function uses both devices") {
  const Tensor host_total = zeros({2}, {.device = Device::cpu});
  const Tensor device_total = zeros({2});
  const auto step = compile([&](const Tensor& host) {
    const Tensor doubled = host * 2;
    device_total.add_(doubled.to(Device::cuda));
    doubled.zero_();
    host_total.add_(1);
    return (device_total + 1).to(Device::cpu) + host_total;
  });
  for (int call = 1; call <= 2 * kCallsToReplay; ++call) {
    CHECK_SAME(step(ones({2}, {.device = Device::cpu})), full({2}, 3 * call + 1));
  }
}
