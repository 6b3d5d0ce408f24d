// Random networks, sizes, options and strides on the default device, against the CPU in f64.
#include <algorithm>
#include <cmath>
#include <sstream>

#include "recurrent/helpers.h"
#include "support/dice.h"

namespace reel::testing {
namespace {

enum class Kind : std::uint8_t { tanh, relu, gru, lstm };

struct Case {
  Kind kind = Kind::lstm;
  DType dtype = DType::f32;
  bool autocast = false;
  bool flat = false;
  Tensor x{};
  LstmState state{};
  std::vector<RnnWeights> weights{};
  RecurrentOptions options{};
  std::string description{};
};

class Draw : Dice {
 public:
  using Dice::Dice;

  Case next() {
    Case c{.kind = static_cast<Kind>(up_to(4) - 1), .dtype = static_cast<DType>(up_to(4) - 1)};
    // In 16 bits, rounding moves values across the kink of a ReLU.
    if (c.kind == Kind::relu && is_half(c.dtype)) c.kind = Kind::tanh;
    c.autocast = is_half(c.dtype) && coin();
    c.flat = coin();
    c.options.bidirectional = coin();
    c.options.batch_first = coin();
    const std::int64_t steps = up_to(6);
    const std::int64_t batch = up_to(10);
    const std::int64_t inputs = up_to(20);
    const std::int64_t layers = up_to(3);
    // A few are too wide for cuDNN's persistent kernels.
    const bool wide = default_device() == Device::cuda && up_to(6) == 1;
    const std::int64_t hidden = up_to(24) + (wide ? (c.kind < Kind::gru ? 384 : 192) : 0);
    const std::int64_t projection = c.kind == Kind::lstm && coin() ? up_to(hidden) - 1 : 0;
    const std::int64_t outputs = projection > 0 ? projection : hidden;
    const std::int64_t directions = c.options.bidirectional ? 2 : 1;
    const std::int64_t rows = hidden * (c.kind == Kind::lstm ? 4 : c.kind == Kind::gru ? 3 : 1);
    const bool bias = coin();

    const auto values = [&](const Shape& shape, double scale = 1, bool present = true) {
      return present ? (randn(shape, {.dtype = DType::f64}) * scale).to(c.dtype).to(c.autocast ? DType::f32 : c.dtype)
                     : Tensor{};
    };
    const double scale = 0.6 / std::sqrt(hidden + 2);
    for (std::int64_t i = 0; i < layers * directions; ++i) {
      c.weights.push_back({values({rows, i < directions ? inputs : directions * outputs}, scale),
                           values({rows, outputs}, scale), values({rows}, scale, bias), values({rows}, scale, bias),
                           values({projection, hidden}, scale, projection > 0)});
    }
    if (c.flat) c.weights = flatten_weights(c.weights);
    c.x = coin() ? values({steps, batch, inputs})
                 : values({inputs + 1, batch, steps}).transpose(0, 2).narrow(2, 1, inputs);
    if (c.options.batch_first) c.x = c.x.transpose(0, 1);
    c.state.h = values({layers * directions, batch, outputs}, 1, coin());
    c.state.c = values({layers * directions, batch, hidden}, 1, c.kind == Kind::lstm && coin());
    c.options.lengths.resize(coin() ? batch : 0);
    for (std::int64_t& length : c.options.lengths) length = up_to(steps);

    std::ostringstream text;
    text << "kind " << static_cast<int>(c.kind) << ' ' << to_string(c.dtype) << " autocast " << c.autocast << " flat "
         << c.flat << " x " << c.x.shape() << " hidden " << hidden << " projection " << projection << " layers "
         << layers << " directions " << directions << " lengths " << c.options.lengths.size();
    c.description = text.str();
    return c;
  }

 private:
  std::int64_t up_to(std::int64_t most) { return between(1, most); }
};

/// The defined tensors of a case.
std::vector<Tensor*> tensors_of(Case& c) {
  std::vector<Tensor*> all{&c.x, &c.state.h, &c.state.c};
  for (auto& [ih, hh, bias_ih, bias_hh, hr] : c.weights) all.insert(all.end(), {&ih, &hh, &bias_ih, &bias_hh, &hr});
  std::erase_if(all, [](const Tensor* each) { return !each->defined(); });
  return all;
}

LstmResult forward(const Case& c) {
  const Autocast scope{c.autocast ? c.dtype : DType::f32};
  if (c.kind == Kind::lstm) return lstm(c.x, c.state, c.weights, c.options);
  const auto [output, h] = (c.kind == Kind::gru    ? gru
                            : c.kind == Kind::tanh ? rnn_tanh
                                                   : rnn_relu)(c.x, c.state.h, c.weights, c.options);
  return {output, {h}};
}

/// The results without a tape and with one, then the gradients.
std::vector<Tensor> outcome(Case c) {
  std::vector<Tensor> all{forward(c).output};
  Tape tape;
  for (const Tensor* each : tensors_of(c)) tape.watch(*each);
  const LstmResult result = forward(c);
  all.insert(all.end(), {result.output, result.state.h});
  if (result.state.c.defined()) all.push_back(result.state.c);
  LossScale scale{{.init_scale = 1}};
  const Gradients gradients = tape.backward(loss_of(result), scale);
  for (const Tensor* each : tensors_of(c)) all.push_back(gradients[*each]);
  return all;
}

DEVICE_TEST("random recurrent networks match the CPU in f64") {
  Draw draw{1};
  for (int round = 0; round < (default_device() == Device::cuda ? 150 : 30); ++round) {
    const Case c = draw.next();
    INFO("round ", round, ": ", c.description);
    Case exact = c;
    exact.autocast = false;
    for (Tensor* each : tensors_of(exact)) *each = each->to(Device::cpu, DType::f64);

    static_cast<void>(full({1 << 18}, NAN));  // What the allocator hands out next must not be taken for zeros.
    const std::vector<Tensor> actual = outcome(c);
    const std::vector<Tensor> expected = outcome(exact);
    CHECK(actual[0].dtype() == c.dtype);
    // cuDNN rounds the state and the gates to the network's type at every step.
    const double share = (is_half(c.dtype) ? 6 : 256) * epsilon(c.dtype);
    for (std::size_t i = 0; i < actual.size(); ++i) {
      CAPTURE(i);
      CHECK_CLOSE(actual[i], expected[i], Tolerance{share * std::max(amax(abs(expected[i])).item<double>(), 0.1)});
    }
  }
}

}  // namespace
}  // namespace reel::testing
