// Kinds of fault that other frameworks have shipped.
#include <reel/autograd.h>
#include <reel/optim.h>
#include <sys/resource.h>

#include <cmath>
#include <csignal>

#include "helpers.h"

using namespace reel;
using namespace reel::testing;

namespace {

/// One channel of a batch of 1x1 images.
Tensor channel(std::initializer_list<float> values) { return tensor(values).view({-1, 1, 1, 1}); }

/// Makes writes fail past `bytes` in any file, as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &previous_);
    const rlimit limit{bytes, previous_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &previous_);
    std::signal(SIGXFSZ, handler_);
  }
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;

 private:
  void (*handler_)(int);
  rlimit previous_{};
};

}  // namespace

MODE_TEST("a linear layer gets the same gradient from contiguous and strided input") {
  const nn::Sequential net{nn::Linear{3, 4}, nn::BatchNorm2d{2}};
  const nn::Parameter& weight = net.at<nn::Linear>(0).weight;
  const Tensor target = randn({5, 2, 3, 4});
  auto gradient = mode([&](const Tensor& x) {
    Tape tape;
    return tape.backward(sum(square(net(x) - target)))[weight];
  });
  for (int i = 0; i < kCallsToReplay; ++i) {
    const Tensor strided = randn({3, 3, 2, 5}).permute({3, 2, 1, 0});
    const Tensor expected = gradient(strided.contiguous());
    CHECK(amax(abs(expected)).item<double>() > 0.1);
    CHECK_CLOSE_TOL(gradient(strided), expected, 1e-4);
  }
}

MODE_TEST("tied weights stay one parameter through a load") {
  struct Net {
    nn::Parameter first{ones({1})};
    nn::Parameter second = first;
  } net;
  const TempDir dir;
  save(dir / "net", net);
  optim::SGD optimizer{nn::parameters(net), {.lr = 0.1}};
  auto step = mode([&] {
    Tape tape;
    optimizer.step(tape.backward(sum(2 * net.first + 3 * net.second)));
  });
  for (int i = 0; i < kCallsToReplay; ++i) {
    load(dir / "net", net);
    step();
    CHECK(nn::parameters(net).size() == 1);
    CHECK_CLOSE(net.first, tensor({0.5f}));
    CHECK_CLOSE(net.second, tensor({0.5f}));
  }
}

MODE_TEST("batch norm gradients accumulate") {
  const nn::BatchNorm2d bn{1};
  const auto backward = [&](const Tensor& x) {
    Tape tape;
    return tape.backward(sum(bn(x)));
  };
  auto step = mode([&](const Tensor& x) {
    Gradients total = backward(x);
    total += backward(x);
    return total[bn.bias];
  });
  for (int i = 0; i < kCallsToReplay; ++i) CHECK_CLOSE(step(channel({1, 2, 3, 5})), tensor({8.f}));
}

MODE_TEST("batch norm in evaluation differentiates through its running statistics") {
  nn::BatchNorm2d bn{1, {.eps = 1e-12}};
  bn.running_var.fill_(4);
  nn::eval(bn);
  auto gradient = mode([&](const Tensor& x) {
    Tape tape;
    tape.watch(x);
    return tape.backward(sum(bn(x)))[x];
  });
  for (int i = 0; i < kCallsToReplay; ++i) CHECK_CLOSE(gradient(channel({1, 3})), channel({0.5, 0.5}));
}

MODE_TEST("the running variance is the unbiased one") {
  const nn::BatchNorm2d bn{1, {.momentum = 1}};
  auto step = mode([&](const Tensor& x) { return bn(x); });
  for (int i = 0; i < kCallsToReplay; ++i) {
    bn.running_var.fill_(7);
    step(channel({1, 3}));
    CHECK_CLOSE(bn.running_var, tensor({2.f}));
  }
}

MODE_TEST("each call moves the running statistics exactly once") {
  const nn::BatchNorm2d bn{1};
  auto step = mode([&](const Tensor& x) { return bn(x); });
  for (int calls = 1; calls <= kCallsToReplay + 1; ++calls) {
    step(channel({0, 2}));
    CHECK_CLOSE(bn.running_mean, tensor({1 - std::pow(0.9, calls)}));
    CHECK(bn.num_batches_tracked.item<int>() == calls);
  }
}

MODE_TEST("an f16 overflow skips the step and spares the running statistics") {
  nn::Sequential net{nn::Conv2d{1, 1, 1, {.bias = false}}, nn::BatchNorm2d{1}};
  net.at<nn::Conv2d>(0).weight.fill_(100);
  optim::SGD optimizer{nn::parameters(net), {.lr = 0.01}};
  LossScale scale{{.init_scale = 8}};
  auto step = mode([&](const Tensor& x) {
    const Autocast autocast{DType::f16};
    Tape tape;
    optimizer.step(tape.backward(mean(square(net(x) - 1)), scale));
  });
  for (int i = 0; i < kCallsToReplay; ++i) step(channel({1, 2}));

  const auto& bn = net.at<nn::BatchNorm2d>(1);
  NamedTensors expected = snapshot(net);
  expected.back().second += 1;  // The batch is still counted.
  step(channel({1, 1000}));
  check_same(nn::state_dict(net), expected);
  CHECK(bn.bias.item<double>() > 0);
  nn::eval(net);
  CHECK(all(isfinite(net(channel({1, 2})))).item<bool>());
}

MODE_TEST("a save that fails half way leaves the old checkpoint whole") {
  const TempDir dir;
  nn::Linear net{512, 512};
  auto save_net = mode([&] { save(dir / "net", net); });
  for (int i = 0; i < kCallsToReplay; ++i) save_net();
  const NamedTensors saved = snapshot(net);
  net.weight.zero_();
  std::string problem;
  {
    // No check prints in here, as the test's output may be a file too.
    const FileSizeLimit limit{512 << 10};
    problem = missing_error(save_net, "File too large");
  }
  CHECK_MESSAGE(problem.empty(), problem);
  CHECK(count_files(dir) == 1);
  load(dir / "net", net);
  check_same(nn::state_dict(net), saved);
}
