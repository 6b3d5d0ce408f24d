#include "measure.h"

#include <reel/autograd.h>
#include <reel/core.h>
#include <reel/internal/apply.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "common/stopwatch.h"

namespace reel::bench {
namespace {

using testing::Domain;

/// Stands for a loss whose gradient by its input is given, at no cost.
struct GivenGradient {
  const Tensor* gradient;

  static const char* name() { return "given_gradient"; }
  static Tensor evaluate(const Tensor& x) { return make_view(x, {}, {}); }
  void vjp(Backward& pass) const { pass.give(0, *gradient); }
};

Tensor draw(const testing::Input& input, DType dtype) {
  switch (input.domain) {
    case Domain::index: return randint(input.limit, input.shape);
    case Domain::mask: return rand(input.shape) > 0.5;
    case Domain::real: return randn(input.shape, {.dtype = dtype});
    default: return rand(input.shape, {.dtype = dtype}) + 0.5;
  }
}

/// The best of a few bursts of calls, each waited for as a whole. compare_ops.py times PyTorch in the same way.
double microseconds(const std::function<void()>& call) {
  constexpr int kWarmUpCalls = 10;  // Ops are tuned once they are hot.
  constexpr double kBurstSeconds = 0.003;
  const auto burst = [&](int calls) {
    const examples::Stopwatch watch;
    for (int i = 0; i < calls; ++i) call();
    synchronize();
    return watch.seconds() / calls;
  };
  burst(kWarmUpCalls);
  const int calls = std::clamp(static_cast<int>(kBurstSeconds / burst(2)), 3, 200);
  return 1e6 * std::min({burst(calls), burst(calls), burst(calls)});
}

void add_times(nlohmann::json& line, const testing::OpCase& op, const std::vector<Tensor>& inputs) {
  const auto time = [&](const std::function<void()>& call) {
    // cuDNN compiles these for each shape. A plan has that done at once, while eager ops get to it over time.
    if (op.family == testing::Family::attention || op.family == testing::Family::norm) {
      const auto planned = compile(call);
      for (int i = 0; i < 3; ++i) planned();
    }
    return microseconds(call);
  };
  line["forward_us"] = time([&] { op(inputs); });
  std::vector<Tensor> watched;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (op.inputs[i].differentiable) watched.push_back(inputs[i]);
  }
  const Tensor result = op(inputs);
  if (watched.empty() || !is_floating(result.dtype())) return;
  const Tensor gradient = randn_like(result);
  line["both_us"] = time([&] {
    Tape tape;
    for (const Tensor& input : watched) tape.watch(input);
    tape.backward(call(GivenGradient{&gradient}, op(inputs)));
  });
}

}  // namespace

std::string measure(const testing::OpCase& op, Size size, DType dtype) {
  constexpr std::array kDomains{"real", "positive", "nonzero", "index", "mask"};
  nlohmann::json line{{"family", to_string(op.family)},
                      {"case", op.name},
                      {"size", kSizeNames[static_cast<std::size_t>(size)]},
                      {"dtype", to_string(dtype)},
                      {"device", to_string(default_device())}};
  try {
    std::vector<Tensor> inputs;
    for (const testing::Input& pattern : op.inputs) {
      const testing::Input input = at_size(pattern, op.family, size);
      const bool channels_last = is_image(pattern, op.family);
      const Tensor values = draw(input, dtype);
      inputs.push_back(channels_last ? values.channels_last() : values);
      line["inputs"].push_back({{"shape", std::vector(input.shape.begin(), input.shape.end())},
                                {"domain", kDomains[static_cast<std::size_t>(input.domain)]},
                                {"limit", input.limit},
                                {"differentiable", input.differentiable},
                                {"channels_last", channels_last}});
    }
    add_times(line, op, inputs);
  } catch (const Error& error) {
    line["error"] = error.what();
  }
  return line.dump();
}

}  // namespace reel::bench
