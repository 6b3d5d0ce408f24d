#include <reel/autograd.h>
#include <reel/optim.h>

#include "helpers.h"

using namespace reel;
using namespace reel::testing;

namespace {

struct Net {
  nn::Conv2d conv{2, 4, 3};
  nn::BatchNorm2d bn{4};
  nn::Linear encode{4, 4}, decode{4, 4, {.bias = false}};
  nn::Sequential tail{nn::Dropout{}};
  nn::Mode mode;

  Tensor operator()(const Tensor& x) const { return tail(decode(encode(mean(bn(conv(x)), {2, 3})))); }
};

/// With a tie and a frozen parameter.
Net make_net() {
  Net net;
  net.decode.weight = net.encode.weight;
  net.conv.bias.set_trainable(false);
  return net;
}

void check_structure(const Net& net) {
  CHECK(net.decode.weight.id() == net.encode.weight.id());
  CHECK_FALSE(net.conv.bias.trainable());
  CHECK(net.conv.weight.trainable());
  CHECK(net.conv.weight.is_channels_last());
  CHECK(net.bn.num_batches_tracked.dtype() == DType::i64);
}

Gradients gradients_of(const Net& net) {
  const Tensor x = randn({3, 2, 5, 5}).to(net.conv.weight.device(), net.conv.weight.dtype());
  Tape tape;
  return tape.backward(sum(square(net(x))));
}

static_assert(!std::is_copy_constructible_v<Net> && std::is_nothrow_move_constructible_v<Net>);

}  // namespace

DEVICE_TEST("parameters are named by path, and a tied one comes once") {
  const Net net = make_net();
  std::string names;
  for (const ParameterRef& parameter : nn::parameters(net)) names += parameter.name() + " ";
  CHECK(names == "conv.weight conv.bias bn.weight bn.bias encode.weight encode.bias ");
  CHECK(nn::parameter_count(net) == 72 + 4 + 4 + 4 + 16 + 4);
  CHECK(keys(net) ==
        "conv.weight conv.bias bn.weight bn.bias bn.running_mean bn.running_var bn.num_batches_tracked "
        "encode.weight encode.bias decode.weight");
}

TEST_CASE("train and eval reach every mode") {
  Net net;
  const auto count_training = [&] {
    return int{net.mode.training} + int{net.bn.mode.training} + int{net.tail.at<nn::Dropout>(0).mode.training};
  };
  CHECK(count_training() == 3);
  nn::eval(net);
  CHECK(count_training() == 0);
  nn::train(net.bn);
  CHECK(count_training() == 1);
  nn::train(net);
  CHECK(count_training() == 3);
}

DEVICE_TEST("frozen layers get no gradient") {
  Net net;
  nn::freeze(net.conv);
  CHECK_FALSE(gradients_of(net).contains(net.conv.weight));
  CHECK(gradients_of(net).contains(net.encode.weight));
  nn::unfreeze(net);
  CHECK(gradients_of(net).contains(net.conv.weight));
}

DEVICE_TEST("a clone has the same values, ties, flags and modes, and shares nothing") {
  Net net = make_net();
  nn::eval(net.tail);
  const NamedTensors before = snapshot(net);
  const Net copy = nn::clone(net);
  check_same(nn::state_dict(copy), before);
  check_structure(copy);
  CHECK_FALSE(copy.tail.at<nn::Dropout>(0).mode.training);

  optim::SGD{nn::parameters(copy), {.lr = 1}}.step(gradients_of(copy));
  CHECK_FALSE(equal(copy.encode.weight, net.encode.weight));
  CHECK_FALSE(equal(copy.bn.running_mean, net.bn.running_mean));
  check_same(nn::state_dict(net), before);
}

DEVICE_TEST("an optimizer outlives a move, a clone and a conversion that changes nothing") {
  Net net = make_net();
  optim::SGD optimizer{nn::parameters(net), {.lr = 1}};
  Net moved = std::move(net);
  const Net copy = nn::clone(moved);
  nn::to(moved, default_device(), DType::f32);
  optimizer.step(gradients_of(moved));
  CHECK_FALSE(equal(moved.encode.weight, copy.encode.weight));
}

DEVICE_TEST("to converts floating state, and an older optimizer throws") {
  Net net = make_net();
  optim::SGD optimizer{nn::parameters(net)};
  const Tensor weight = net.conv.weight.clone();
  nn::to(net, DType::f64);
  check_structure(net);
  CHECK(net.conv.weight.dtype() == DType::f64);
  CHECK(net.bn.running_var.dtype() == DType::f64);
  CHECK_SAME(net.conv.weight, weight);
  CHECK_ERROR(optimizer.step(gradients_of(net)), "conv.weight");

  CHECK_ERROR(nn::to(net, DType::i32), "nn::to: got dtype i32");
  CHECK(net.conv.weight.dtype() == DType::f64);
}

CUDA_TEST("to moves a model between devices") {
  Net net = make_net();
  const NamedTensors before = snapshot(net);
  for (const Device device : {Device::cpu, Device::cuda}) {
    nn::to(net, device);
    check_structure(net);
    for (const auto& [key, tensor] : nn::state_dict(net)) CHECK(tensor.device() == device);
    check_same(nn::state_dict(net), before);
  }
}

TEST_CASE("a move to a missing device changes nothing" * doctest::skip(has_gpu())) {
  Net net;
  const std::uint64_t weight = net.conv.weight.id();
  CHECK_THROWS_AS(nn::to(net, Device::cuda, DType::f64), Error);
  CHECK(net.conv.weight.id() == weight);
}

DEVICE_TEST("models can be made, cloned, converted and loaded under an open tape") {
  Tape tape;
  const Net first = make_net();
  Net second = nn::clone(first);
  nn::to(second, DType::f64);
  nn::load_state_dict(second, nn::state_dict(first));
  const Gradients gradients = tape.backward(sum(second.encode.weight));
  CHECK(gradients.contains(second.encode.weight));
  CHECK_FALSE(gradients.contains(first.encode.weight));
}

DEVICE_TEST("a buffer starts as a copy, which no tape follows") {
  const nn::Parameter source{ones({2})};
  const Tape tape;
  const nn::Buffer buffer{source * 2};
  CHECK_FALSE(tape.tracks(buffer));
  CHECK_SAME(buffer, tensor({2.f, 2.f}));
  CHECK_ERROR(nn::Buffer(Tensor()), "Buffer: the tensor is undefined");
}
