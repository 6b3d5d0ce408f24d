#include <reel/nn.h>

#include "support/gradients.h"

namespace reel::testing {
namespace {

DEVICE_TEST("convolution layers have PyTorch's shapes") {
  const nn::Conv1d signal{4, 6, 3, {.padding = "same", .groups = 2}};
  CHECK(signal.weight.shape() == Shape{6, 2, 3});
  CHECK(signal(randn({2, 4, 9})).shape() == Shape{2, 6, 9});
  const nn::Conv3d volume{2, 3, {1, 2, 3}, {.stride = 2}};
  CHECK(volume(randn({2, 4, 5, 6})).shape() == Shape{3, 2, 2, 2});
  const nn::ConvTranspose2d up{4, 6, 3, {.stride = 2, .padding = 1, .groups = 2}};
  CHECK(up.weight.shape() == Shape{4, 3, 3, 3});
  CHECK(up(randn({1, 4, 5, 5})).shape() == Shape{1, 6, 9, 9});
  CHECK(up(randn({1, 4, 5, 5}), {10, 9}).shape() == Shape{1, 6, 10, 9});
  CHECK_ERROR(up(randn({1, 4, 5, 5}), 11), "output_size");
}

DEVICE_TEST("a true convolution multiplies polynomials") {
  const Tensor product =
      conv1d(tensor({{1.F, 2.F, 3.F}}), tensor({1.F, 10.F}).view({1, 1, 2}), {}, {.padding = 1, .flip = true});
  CHECK_SAME(product, tensor({{1.F, 12.F, 23.F, 30.F}}));
}

DEVICE_TEST("the public gradient ops give what the tape does") {
  const ConvOptions options{.stride = 2, .padding = Padding::uneven(1, 2), .dilation = {1, 2, 1}, .flip = true};
  const Parameter x{randn({2, 3, 4, 6, 5})}, weight{randn({4, 3, 2, 2, 3})};
  Tape tape;
  const Tensor y = conv3d(x, weight, {}, options);
  const Tensor dy = randn_like(y);
  const Gradients gradients = tape.backward(sum(y * dy));
  CHECK_CLOSE(conv3d_input_gradient(x.shape(), weight, dy, options), gradients[x]);
  CHECK_CLOSE(conv3d_weight_gradient(x, weight.shape(), dy, options), gradients[weight]);
}

DEVICE_TEST("convolution is right without a workspace") {
  set_conv_workspace_limit(0);
  check_against_f64([](const Tensors& t) { return conv2d(t[0], t[1], {}, {.padding = 1}); },
                    {randn({8, 16, 12, 12}), randn({16, 16, 3, 3})}, 1e-5);
  set_conv_workspace_limit({});
  CHECK_ERROR(set_conv_workspace_limit(-1), "negative");
}

TEST_CASE("convolution names an invalid option or shape") {
  const Tensor x = ones({1, 4, 5, 5}), weight = ones({4, 4, 3, 3});
  CHECK_ERROR(conv1d(x, weight), "[1, 4, 5, 5]");
  CHECK_ERROR(conv2d(x, weight, {}, {.stride = {1, 1, 1}}), "stride");
  CHECK_ERROR(conv2d(x, weight, {}, {.padding = "full"}), "full");
  CHECK_ERROR(conv2d(x, weight, {}, {.padding = -1}), "padding");
  CHECK_ERROR(conv2d(x, weight, {}, {.dilation = 3}), "[1, 4, 5, 5]");
  CHECK_ERROR(conv2d(x, weight, {}, {.groups = 3}), "3 groups");
  CHECK_ERROR(conv_transpose2d(x, weight, {}, {.stride = 2, .output_padding = 2}), "output_padding");
  CHECK_ERROR(conv2d_input_gradient(x.shape(), weight, x), "[1, 4, 3, 3]");
  CHECK_ERROR(nn::Conv3d(4, 6, 3, {.groups = 4}), "groups");
  CHECK_ERROR(fold(ones({1, 8, 5}), 4, 2), "fold");
}

}  // namespace
}  // namespace reel::testing
