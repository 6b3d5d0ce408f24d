// The counts and keys are those of torchvision's models, as bench/peers/workloads.py builds them.
#include "common/resnet.h"

#include <map>

#include "support/testing.h"

namespace reel::testing {
namespace {

std::map<std::string, Tensor> state_of(const examples::ResNet& net) {
  const NamedTensors state = nn::state_dict(net);
  return {state.begin(), state.end()};
}

TEST_CASE("the CIFAR ResNet-18 has torchvision's state") {
  const examples::ResNet net = examples::cifar_resnet18();
  const auto state = state_of(net);
  CHECK(nn::parameter_count(net) == 11'173'962);
  CHECK(state.size() == 122);
  CHECK(state.at("conv1.weight").shape() == Shape{64, 3, 3, 3});
  CHECK(state.at("layer2.0.downsample.0.weight").shape() == Shape{128, 64, 1, 1});
  CHECK(state.at("layer4.1.bn2.running_var").shape() == Shape{512});
  CHECK(net.layer3(zeros({1, 128, 16, 16})).shape() == Shape{1, 256, 8, 8});
}

TEST_CASE("ResNet-50 has torchvision's state") {
  const examples::ResNet net = examples::resnet50();
  const auto state = state_of(net);
  CHECK(nn::parameter_count(net) == 25'557'032);
  CHECK(state.size() == 320);
  CHECK(state.at("layer1.0.downsample.1.bias").shape() == Shape{256});
  CHECK(state.at("layer3.5.conv3.weight").shape() == Shape{1024, 256, 1, 1});
  CHECK(net(randn({2, 3, 32, 32})).shape() == Shape{2, 1000});
}

}  // namespace
}  // namespace reel::testing
