#include <reel/autograd.h>

#include "support/testing.h"

using namespace reel;
using testing::kCallsToReplay;

MODE_TEST("a broadcast operand's gradient is summed back to its shape") {
  const Parameter a{tensor({{1.f}, {2.f}})};
  const Parameter b{tensor({{1.f, 2.f, 3.f}})};
  const auto step = mode([&] {
    Tape tape;
    return tape.backward(sum(a * b));
  });
  for (int call = 0; call < kCallsToReplay; ++call) {
    const Gradients gradients = step();
    CHECK_SAME(gradients[a], tensor({{6}, {6}}));
    CHECK_SAME(gradients[b], tensor({{3, 3, 3}}));
  }
}

MODE_TEST("a value used twice is propagated once") {
  const auto slope = mode([](const Tensor& x) {
    Tape tape;
    tape.watch(x);
    const Tensor h = 2 * x;
    return tape.backward(h * h + h)[x];
  });
  for (int x = 1; x <= kCallsToReplay; ++x) CHECK_SAME(slope(tensor(1.0 * x)), tensor(8 * x + 2));
}

DEVICE_TEST("a tape follows trainable parameters and watched tensors alone") {
  const Parameter trainable{ones({2})};
  const Parameter frozen{ones({2})};
  const Parameter unused{ones({2})};
  frozen.set_trainable(false);
  const Tensor watched = ones({2});
  const Tensor idle = ones({3});
  const Tensor plain = ones({2});
  const Tensor earlier = trainable * 5;

  Tape tape;
  tape.watch(watched);
  tape.watch(idle);
  CHECK(tape.tracks(trainable + 1));
  for (const Tensor& x : {frozen + 1, plain, earlier, detach(trainable), trainable > 0}) CHECK_FALSE(tape.tracks(x));
  const Gradients gradients = tape.backward(sum(2 * trainable + 3 * watched + frozen + plain + earlier));

  CHECK_SAME(gradients[trainable], tensor({2, 2}));
  CHECK_SAME(gradients[watched], tensor({3, 3}));
  CHECK_SAME(gradients[idle], zeros({3}));
  CHECK_SAME(gradients[unused], zeros({2}));
  CHECK(gradients.contains(trainable));
  CHECK_FALSE(gradients.contains(idle));
  CHECK(gradients.find(frozen) == nullptr);
  CHECK_FALSE(gradients.finite().defined());
  CHECK_ERROR(gradients[plain], "watch");
}

DEVICE_TEST("a parameter is a copy of its value, and its copies are itself") {
  const Tensor value = ones({2, 3, 2, 2}).channels_last();
  const Parameter weight{value};
  const Parameter tied = weight;  // NOLINT(performance-unnecessary-copy-initialization)
  value.zero_();
  CHECK(weight.is_channels_last());
  Tape tape;
  CHECK_SAME(tape.backward(sum(weight * tied))[tied], full(value.shape(), 2));
  CHECK_ERROR(Parameter{tensor({1})}, "i64");
}

MODE_TEST("each gradient has its tensor's dtype and layout, and storage of its own") {
  const Parameter a{ones({2, 3, 2, 2}).channels_last()};
  const Parameter b{ones({2, 3, 2, 2})};
  const Parameter c{ones({2, 3, 2, 2})};
  const Parameter narrow{ones({2}, {DType::bf16})};
  const auto step = mode([&] {
    Tape tape;
    return tape.backward(sum((a + b + c + narrow) * 2));
  });
  for (int call = 0; call < kCallsToReplay; ++call) {
    const Gradients gradients = step();
    CHECK(gradients[a].strides() == a.strides());
    CHECK(gradients[b].strides() == b.strides());
    CHECK(gradients[narrow].dtype() == DType::bf16);
    gradients[b].mul_(3);
    CHECK_SAME(gradients[a], full(a.shape(), 2));
    CHECK_SAME(gradients[b], full(a.shape(), 6));
    CHECK_SAME(gradients[c], full(a.shape(), 2));
  }
}

DEVICE_TEST("gradients flow back through conversions") {
  const Parameter x{tensor({1.f, 2.f})};
  Tape tape;
  const Tensor gradient = tape.backward(sum(square(x.to(Device::cpu, DType::f64))))[x];
  CHECK(gradient.device() == x.device());
  CHECK(gradient.dtype() == DType::f32);
  CHECK_SAME(gradient, tensor({2, 4}));
}

DEVICE_TEST("backward closes its tape unless it is retained") {
  const Parameter x{tensor(3.0)};
  Tape tape;
  const Tensor y = x * x;
  CHECK_SAME(tape.backward(y, {.retain = true})[x], tensor(6));
  CHECK_SAME(tape.backward(y * x)[x], tensor(27));
  CHECK_ERROR(tape.backward(y), "retain");
  CHECK_FALSE(tape.tracks(x * x));
  x.add_(1);
  CHECK_SAME(x, tensor(4));
}

DEVICE_TEST("a retained tape runs back twice through the layer ops") {
  const Parameter filter{randn({8, 8, 3, 3})};
  const Parameter scale{randn({8})};
  Tape tape;
  const Tensor features = batch_norm(conv2d(randn({4, 8, 6, 6}), filter), {}, {}, scale, scale, {.training = true});
  const Tensor loss = sum(square(softmax(max_pool2d(dropout(features), 2), 1)));
  const Gradients first = tape.backward(loss, {.retain = true});
  const Gradients second = tape.backward(loss);
  CHECK_CLOSE(second[filter], first[filter]);
  CHECK_CLOSE(second[scale], first[scale]);
}

DEVICE_TEST("wrt picks the gradients, results included") {
  const Parameter a{tensor(2.0)};
  const Parameter b{tensor(5.0)};
  Tape tape;
  const Tensor product = a * b;
  const Gradients gradients = tape.backward(product * product, {.wrt = {a, product}});
  CHECK_SAME(gradients[product], tensor(20));
  CHECK_SAME(gradients[a], tensor(100));
  CHECK_ERROR(gradients[b], "wrt");
}

DEVICE_TEST("on_gradient sees each complete gradient once, the last layer's first") {
  const Parameter first{tensor(2.0)};
  const Parameter last{tensor(5.0)};
  std::vector<std::pair<std::uint64_t, float>> seen;
  Tape tape;
  const Tensor loss = (first * first + first) * last;
  tape.backward(loss, {.on_gradient = [&](const Tensor& x, const Tensor& gradient) {
                  seen.emplace_back(x.id(), gradient.item<float>());
                }});
  CHECK(seen == decltype(seen){{last.id(), 6}, {first.id(), 25}});
}

MODE_TEST("gradients accumulate, and leave the addend as it was") {
  const Parameter a{tensor(0.0)};
  const Parameter b{tensor(0.0)};
  const auto gradients_of = mode([&](const Tensor& x, double slope) {
    Tape tape;
    return tape.backward(x * slope);
  });
  for (int call = 0; call < kCallsToReplay; ++call) {
    const Gradients one = gradients_of(a, 1);
    Gradients total;
    total += one;
    total += gradients_of(a, 3);
    total += gradients_of(b, 7);
    CHECK_SAME(total[a], tensor(4));
    CHECK_SAME(total[b], tensor(7));
    CHECK_SAME(one[a], tensor(1));
    total.set(a, tensor(9.0));
    CHECK_SAME(total[a], tensor(9));
    CHECK_ERROR(total.set(a, ones({2})), "[2]");
  }
}

MODE_TEST("an outer tape records an inner backward pass") {
  const Parameter x{tensor(2.0)};
  const auto third_derivative = mode([&] {
    Tape third;
    Tape second;
    Tape first;
    return third.backward(second.backward(first.backward(x * x * x * x)[x])[x])[x];
  });
  for (int call = 0; call < kCallsToReplay; ++call) CHECK_SAME(third_derivative(), tensor(48));
}

TEST_CASE("tapes may close in any order") {
  const Parameter x{tensor(3.0)};
  auto outer = std::make_unique<Tape>();
  Tape inner;
  const Tensor y = x * x;
  outer.reset();
  CHECK_SAME(inner.backward(y * x)[x], tensor(27));
}

TEST_CASE("a tape refuses what has no gradient") {
  const Parameter x{ones({2})};
  const Tensor before_the_tape = sum(x * x);
  Tape tape;
  CHECK_ERROR(tape.watch(tensor({1})), "i64");
  CHECK_ERROR(tape.backward(x * 2), "[2]");
  CHECK_ERROR(tape.backward(argmax(x)), "i64");
  CHECK_ERROR(tape.backward(before_the_tape), "backward");
  CHECK_SAME(tape.backward(sum(x))[x], ones({2}));
}
