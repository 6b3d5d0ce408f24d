#include <reel/autograd.h>
#include <reel/optim.h>

#include "support/testing.h"

using namespace reel;
using testing::kCallsToReplay;

namespace {

struct Write {
  std::string_view name;
  void (*apply)(const Tensor&);
};

constexpr std::array kWrites{
    Write{"copy_", [](const Tensor& x) { x.copy_(ones({2})); }},
    Write{"copy_ from the host", [](const Tensor& x) { x.copy_(ones({2}, {.device = Device::cpu})); }},
    Write{"fill_", [](const Tensor& x) { x.fill_(3); }},
    Write{"zero_", [](const Tensor& x) { x.zero_(); }},
    Write{"add_", [](const Tensor& x) { x.add_(1); }},
    Write{"sub_", [](const Tensor& x) { x.sub_(1); }},
    Write{"mul_", [](const Tensor& x) { x.mul_(2); }},
    Write{"div_", [](const Tensor& x) { x.div_(2); }},
    Write{"clamp_", [](const Tensor& x) { x.clamp_(0, 1); }},
    Write{"uniform_", [](const Tensor& x) { x.uniform_(); }},
    Write{"normal_", [](const Tensor& x) { x.normal_(); }},
    Write{"through a view", [](const Tensor& x) { x[1].add_(1); }},
};

}  // namespace

MODE_TEST("backward refuses a saved view whose base was overwritten") {
  const Parameter weight{tensor({1.f})};
  const auto step = mode([&](const Tensor& x) {
    Tape tape;
    const Tensor y = weight * x.view({1});
    x.add_(1);
    return tape.backward(y)[weight];
  });
  for (int call = 0; call < kCallsToReplay; ++call) CHECK_ERROR(step(tensor(2.0)), "modified in place");
}

MODE_TEST("backward refuses a saved tensor after any untaped write") {
  const auto step = mode([](const Write& write) {
    const Parameter x{full({2}, 2.0)};
    Tape tape;
    const Tensor loss = sum(x * x);
    {
      const Untaped untaped;
      write.apply(x);
    }
    tape.backward(loss);
  });
  for (const Write& write : kWrites) {
    CAPTURE(write.name);
    CHECK_ERROR(step(write), "modified in place");
  }
}

DEVICE_TEST("backward refuses weights and statistics that were updated since forward") {
  const Parameter weight{tensor({2.f})};
  optim::SGD optimizer{{weight}, {.lr = 0.1}};
  Tape tape;
  const Tensor loss = weight * weight;
  optimizer.step(tape.backward(loss, {.retain = true}));
  CHECK_ERROR(tape.backward(loss), "modified in place");

  const Tensor running_mean = zeros({1});
  Tape other;
  const Tensor product = weight * running_mean;
  batch_norm(tensor({{1.f}, {3.f}}), running_mean, ones({1}), {}, {}, {.training = true});
  CHECK_ERROR(other.backward(product), "modified in place");
}

DEVICE_TEST("backward refuses a saved result that was overwritten through detach") {
  const Parameter x{tensor(0.5)};
  Tape tape;
  const Tensor y = matmul(x.view({1}), x.view({1}));
  const Tensor loss = y * y;
  {
    const Untaped untaped;
    detach(y).zero_();
  }
  CHECK_ERROR(tape.backward(loss), "modified in place");
}

DEVICE_TEST("a write to what backward does not need is harmless") {
  const Parameter weight{ones({2})};
  const Tensor offset = ones({2});
  Tape tape;
  const Tensor loss = sum(weight + offset);
  offset.zero_();
  CHECK_SAME(tape.backward(loss)[weight], ones({2}));
}

DEVICE_TEST("one batch norm may run twice on a tape") {
  const Parameter x{randn({4, 2})};
  const Tensor running_mean = zeros({2});
  const Tensor running_var = ones({2});
  const auto gradient = [&](const Tensor& mean, const Tensor& variance) {
    const auto norm = [&](const Tensor& y) { return batch_norm(y, mean, variance, {}, {}, {.training = true}); };
    Tape tape;
    return tape.backward(sum(exp(norm(sin(norm(x))))))[x];
  };
  CHECK_CLOSE(gradient(running_mean, running_var), gradient({}, {}));
}

DEVICE_TEST("an in-place write to or from a tracked tensor is refused") {
  const Parameter weight{full({2}, 2.0)};
  const Tensor plain = zeros({2});
  Tape tape;
  const Tensor result = weight * 2;
  for (const Write& write : kWrites) {
    CAPTURE(write.name);
    CHECK_ERROR(write.apply(weight), "functional");
    CHECK_ERROR(write.apply(result), "functional");
  }
  CHECK_ERROR(plain.add_(result), "functional");
  CHECK_ERROR(plain.copy_(weight), "functional");
  CHECK_SAME(plain, zeros({2}));
  plain.add_(detach(result));
  CHECK_SAME(plain, full({2}, 4));
  CHECK_SAME(tape.backward(sum(result * weight))[weight], full({2}, 8));
}

TEST_CASE("an untaped scope hides ops from the tapes that are open, and from no later one") {
  const Parameter x{tensor(3.0)};
  Tape outer;
  {
    const Untaped untaped;
    CHECK_FALSE(outer.tracks(x * x));
    Tape inner;
    CHECK_SAME(inner.backward(x * x)[x], tensor(6));
  }
  CHECK(outer.tracks(x * x));
}
