#include <reel/autograd.h>
#include <reel/nn/loss.h>
#include <reel/optim.h>

#include "support/testing.h"

using namespace reel;

DEVICE_TEST("a wrong shape is reported with the op and the shapes") {
  const Tensor x = ones({2, 3});
  CHECK_ERROR(conv2d(ones({64, 3, 32, 32}), ones({32, 1, 3, 3})),
              "conv2d: input [64, 3, 32, 32] has 3 channels, but weight [32, 1, 3, 3] expects 1");
  for (const char* part : {"add: ", "[2, 3]", "[4]"}) CHECK_ERROR(x + ones({4}), part);
  for (const char* part : {"matmul: ", "[2, 3]", "[4, 5]"}) CHECK_ERROR(matmul(x, ones({4, 5})), part);
  for (const char* part : {"linear: ", "[2, 3]", "[5, 4]"}) CHECK_ERROR(linear(x, ones({5, 4})), part);
  for (const char* part : {"reshape: ", "[2, 3]", "[4, -1]"}) CHECK_ERROR(x.reshape({4, -1}), part);
  for (const char* part : {"cat: ", "[2, 3]", "[2, 4]"}) CHECK_ERROR(cat({x, ones({2, 4})}), part);
  for (const char* part : {"cross_entropy: ", "[2, 3]", "[1]"}) CHECK_ERROR(cross_entropy(x, tensor({0})), part);
}

TEST_CASE("shape ops refuse what they cannot do") {
  const Tensor x = ones({2, 3});
  CHECK_ERROR(x.view({-1, -1}), "view");
  CHECK_ERROR(x.view({-2, -3}), "view");
  CHECK_ERROR(ones({0}).view({0, -1}), "view");
  CHECK_ERROR(x.unflatten(1, {2, 2}), "unflatten");
  CHECK_ERROR(x.flatten(1, 0), "flatten");
  CHECK_ERROR(x.expand({4, 3}), "expand");
  CHECK_ERROR(x.expand({3}), "expand");
  CHECK_ERROR(x.expand({-1, 2, 3}), "expand");
  CHECK_ERROR(x.permute({0, 0}), "permute");
  CHECK_ERROR(x.permute({0}), "permute");
  CHECK_ERROR(ones({1, 1, 1}).t(), "[1, 1, 1]");
  CHECK_ERROR(x.slice(0, 0, 2, 0), "slice");
  CHECK_ERROR(x.slice(0, 2, 0, -1), "slice");
  CHECK_ERROR(x.narrow(1, 2, 2), "narrow");
  CHECK_ERROR(x.narrow(1, 1, -1), "narrow");
  CHECK_ERROR(x[2], "select");
  CHECK_ERROR(x[-3], "select");
  CHECK_ERROR(ones({})[0], "select");
  CHECK_ERROR(cat({}), "cat");
  CHECK_ERROR(stack({x, x.t()}), "stack");
  CHECK_ERROR(pad(x, {1}), "pad");
  CHECK_ERROR(pad(x, {1, 1, 1, 1, 1, 1}), "pad");
  CHECK_ERROR(sum_to_size(x, {2}), "sum_to_size");
  CHECK_ERROR(x.item<float>(), "[2, 3]");
  CHECK_ERROR(tensor({{1, 2}, {3}}), "tensor");
}

TEST_CASE("a dimension out of range is named") {
  const Tensor x = ones({2, 3});
  CHECK_ERROR(x.size(2), "dimension 2");
  CHECK_ERROR(x.transpose(0, -3), "dimension -3");
  CHECK_ERROR(x.unsqueeze(3), "dimension 3");
  CHECK_ERROR(x.squeeze(2), "squeeze");
  CHECK_ERROR(sum(x, 2), "sum");
  CHECK_ERROR(sum(x, {1, -1}), "sum");
  CHECK_ERROR(mean(x, 2), "mean");
  CHECK_ERROR(var(x, 2), "var");
  CHECK_ERROR(logsumexp(x, 2), "logsumexp");
  CHECK_ERROR(softmax(x, 2), "softmax");
  CHECK_ERROR(cat({x, x}, 2), "cat");
  CHECK_ERROR(gather(x, 2, tensor({{0}})), "gather");
}

TEST_CASE("layer ops refuse bad sizes and options") {
  const Tensor x = ones({2, 4, 3, 3});
  const Tensor filter = ones({2, 4, 2, 2});
  const Tensor channel = ones({4});
  CHECK_ERROR(conv2d(x[0][0], filter), "conv2d");
  CHECK_ERROR(conv2d(x, ones({2, 4, 5, 5})), "conv2d");
  CHECK_ERROR(conv2d(x, ones({2, 4, 0, 1})), "conv2d");
  CHECK_ERROR(conv2d(x, filter, ones({1})), "bias");
  CHECK_ERROR(conv2d(x, filter, {}, {.stride = 0}), "stride");
  CHECK_ERROR(conv2d(x, filter, {}, {.padding = -1}), "padding");
  CHECK_ERROR(conv2d(x, filter, {}, {.dilation = 0}), "dilation");
  CHECK_ERROR(conv2d(x, filter, {}, {.groups = 0}), "groups");
  CHECK_ERROR(conv2d(x, ones({3, 2, 1, 1}), {}, {.groups = 2}), "groups");
  CHECK_ERROR(max_pool2d(x, 4), "max_pool2d");
  CHECK_ERROR(max_pool2d(x, 0), "max_pool2d");
  CHECK_ERROR(max_pool2d(x, 2, {.padding = 2}), "padding");
  CHECK_ERROR(avg_pool2d(x, 2, {.stride = 0}), "stride");
  CHECK_ERROR(adaptive_avg_pool2d(x, -1), "adaptive_avg_pool2d");
  CHECK_ERROR(batch_norm(x, {}, {}), "running");
  CHECK_ERROR(batch_norm(x, channel, channel, ones({1})), "weight");
  CHECK_ERROR(batch_norm(channel, channel, channel), "batch_norm");
  CHECK_ERROR(batch_norm(ones({1, 4}), {}, {}, {}, {}, {.training = true}), "batch_norm");
  CHECK_ERROR(matmul(ones({}), channel), "matmul");
  CHECK_ERROR(matmul(ones({2, 1, 1}), ones({3, 1, 1})), "matmul");
  CHECK_ERROR(linear(channel, ones({2, 4}), ones({3})), "bias");
  CHECK_ERROR(gather(channel, 0, tensor({{0}})), "gather");
  CHECK_ERROR(gather(ones({1, 2}), 1, tensor({{0}, {0}})), "gather");
  CHECK_ERROR(index_select(channel, 0, tensor({{0}})), "index_select");
  CHECK_ERROR(cross_entropy(channel, tensor(0), {.label_smoothing = 2}), "smoothing");
}

TEST_CASE("a wrong dtype is named") {
  const Tensor x = ones({2, 2});
  const Tensor integers = x.to(DType::i32);
  CHECK_ERROR(matmul(x, x.to(DType::f64)), "f64");
  CHECK_ERROR(conv2d(x.view({1, 1, 2, 2}), x.view({1, 1, 2, 2}).to(DType::bf16)), "bf16");
  CHECK_ERROR(matmul(x, integers), "i32");
  CHECK_ERROR(softmax(integers, 0), "i32");
  CHECK_ERROR(rand({1}, {DType::i32}), "i32");
  CHECK_ERROR(where(x, x, x), "f32");
  CHECK_ERROR(gather(x, 0, x), "f32");
  CHECK_ERROR(cross_entropy(x, x[0]), "f32");
}

TEST_CASE("an undefined tensor is an error wherever it is used") {
  const Tensor none;
  const Tensor x = ones({1, 1, 1, 1});
  CHECK_FALSE(none.defined());
  CHECK_ERROR(none.shape(), "undefined");
  CHECK_ERROR(none.id(), "undefined");
  CHECK_ERROR(none.item<float>(), "undefined");
  CHECK_ERROR(none.clone(), "undefined");
  CHECK_ERROR(none.t(), "undefined");
  CHECK_ERROR(none.zero_(), "undefined");
  CHECK_ERROR(x.copy_(none), "undefined");
  CHECK_ERROR(x + none, "undefined");
  CHECK_ERROR(relu(none), "undefined");
  CHECK_ERROR(sum(none), "undefined");
  CHECK_ERROR(detach(none), "undefined");
  CHECK_ERROR(cat({x, none}), "undefined");
  CHECK_ERROR(conv2d(x, none), "undefined");
  CHECK_ERROR(gather(x, 0, none), "undefined");
  CHECK_ERROR(Parameter{none}, "undefined");
  CHECK_ERROR(Tape{}.watch(none), "undefined");
  CHECK_ERROR(Tape{}.backward(none), "undefined");
}

TEST_CASE("an impossible shape is refused before anything is allocated") {
  constexpr std::int64_t kHuge = std::int64_t{1} << 32;
  CHECK_ERROR(zeros({2, -1}), "negative");
  CHECK_ERROR(zeros({kHuge, kHuge}), "too large");
  CHECK_ERROR(ones({1}).expand({kHuge, kHuge}), "too large");
  CHECK_ERROR(ones({1}).expand({kHuge, 1}) + ones({1}).expand({kHuge}), "too large");
  CHECK_ERROR(ones({0}).view({kHuge, kHuge}), "view");
  CHECK_ERROR(pad(ones({1}), {kHuge << 30, kHuge << 30}), "pad");
  CHECK_ERROR(ones({1, 1, 1, 1, 1, 1, 1, 1}).unsqueeze(0), "at most 8");
}

CUDA_TEST("tensors on two devices do not mix") {
  const Tensor here = ones({2, 2});
  const Tensor host = here.to(Device::cpu);
  for (const char* part : {"add", "cpu", "cuda"}) CHECK_ERROR(here + host, part);
  CHECK_ERROR(here.add_(host), "cpu");
  CHECK_ERROR(matmul(host, here), "cpu");
  CHECK_ERROR(cat({here, host}), "cpu");
  CHECK_ERROR(index_select(here, 0, tensor({0}, {.device = Device::cpu})), "cpu");
}

MODE_TEST("a bad index is named, and the device works afterwards") {
  const Tensor x = tensor({{1.f, 2.f}, {3.f, 4.f}});
  const auto gathered = mode([&](const Tensor& index) { return gather(x, 1, index.view({1, 1})); });
  const auto selected = mode([&](const Tensor& index) { return index_select(x, 0, index); });
  for (const std::int64_t bad : {std::int64_t{77}, std::int64_t{-1}, std::int64_t{1} << 32, std::int64_t{2}}) {
    CHECK_ERROR(gathered(tensor({bad})), std::to_string(bad));
    CHECK_ERROR(selected(tensor({bad})), std::to_string(bad));
    CHECK_SAME(gathered(tensor({1})), tensor({{2}}));
    CHECK_SAME(selected(tensor({1})), tensor({{3, 4}}));
  }
  CHECK_ERROR(selected(tensor({77})), "index_select");
  CHECK_ERROR(gathered(tensor({77})).item<float>(), "gather");
  CHECK_ERROR(index_select(ones({0}), 0, tensor({0})), "index_select");
}

DEVICE_TEST("integer division by zero is an error") {
  CHECK_ERROR(floor_divide(tensor({1, 2}), tensor({1, 0})), "zero");
  CHECK_ERROR(tensor({1, 2}) % 0, "zero");
  // The one quotient that overflows traps on x86.
  CHECK(remainder(tensor({INT64_MIN}), -1).item<std::int64_t>() == 0);
  CHECK(floor_divide(tensor({INT64_MIN}), -1).item<std::int64_t>() == INT64_MIN);
}

MODE_TEST("a bad label stops the update that is queued behind it") {
  const Parameter weight{randn({3, 4})};
  const Tensor x = randn({2, 4});
  optim::AdamW optimizer{{weight}, {.lr = 0.1}};
  const auto step = mode([&](const Tensor& labels) {
    Tape tape;
    optimizer.step(tape.backward(cross_entropy(linear(x, weight), labels)));
  });
  for (int round = 0; round < testing::kCallsToReplay; ++round) {
    const Tensor before = weight.clone();
    CHECK_ERROR(step(tensor({0, 31})), "31");
    CHECK_ERROR(step(tensor({-5, 0})), "cross_entropy");
    CHECK_SAME(weight, before);
    step(tensor({0, 2}));
    CHECK_FALSE(equal(weight, before));
  }
}

MODE_TEST("a bad index stops the running statistics that are queued behind it") {
  const Tensor x = tensor({{1.f}, {3.f}});
  const Tensor running_mean = zeros({1});
  const Tensor running_var = ones({1});
  const auto step = mode([&](const Tensor& rows) {
    batch_norm(index_select(x, 0, rows), running_mean, running_var, {}, {}, {.training = true, .momentum = 0.5});
  });
  for (int round = 0; round < testing::kCallsToReplay; ++round) {
    running_mean.zero_();
    CHECK_ERROR(step(tensor({1, 9})), "9");
    CHECK_SAME(running_mean, zeros({1}));
    step(tensor({0, 1}));
    CHECK_CLOSE(running_mean, ones({1}));
  }
}
