#include <cmath>

#include "recurrent/helpers.h"

namespace reel::testing {
namespace {

DEVICE_TEST("each sequence of a padded batch gives what it gives alone, whatever the padding holds") {
  const nn::LSTM lstm{3, 4, {.num_layers = 2, .batch_first = true, .bidirectional = true}};
  const nn::Lengths lengths{2, 5, 1, 4};
  const Tensor x = randn({4, 6, 3});
  for (std::int64_t i = 0; i < 4; ++i) x[i].slice(0, lengths[i], 6).fill_(NAN);

  const auto [output, state] = lstm(x, {}, lengths);
  const Tensor gradients = all_gradients(lstm, x, lengths);
  const Tensor dx = gradients.narrow(0, 0, x.numel()).view(x.shape());
  Tensor weight_gradients = zeros({nn::parameter_count(lstm)});
  for (std::int64_t i = 0; i < 4; ++i) {
    const Tensor alone = x[i].narrow(0, 0, lengths[i]);
    const Dims to_six_steps{0, 0, 0, 6 - lengths[i]};
    CHECK_CLOSE(output[i], pad(lstm(alone).output, to_six_steps));
    CHECK_CLOSE(state.h.select(1, i), lstm(alone).state.h);
    CHECK_CLOSE(state.c.select(1, i), lstm(alone).state.c);
    const Tensor own = all_gradients(lstm, alone);
    CHECK_CLOSE(dx[i], pad(own.narrow(0, 0, alone.numel()).view(alone.shape()), to_six_steps));
    weight_gradients += own.slice(0, alone.numel(), own.numel());
  }
  CHECK_CLOSE(gradients.slice(0, x.numel(), gradients.numel()), weight_gradients);
}

DEVICE_TEST("a compiled function follows the lengths of each call") {
  const nn::GRU gru{3, 4, {.bidirectional = true}};
  const Tensor x = randn({4, 9, 3});
  const auto gradients = compile([&](const nn::Lengths& lengths) { return all_gradients(gru, x, lengths); });
  for (int call = 0; call <= kCallsToReplay; ++call) {
    for (const nn::Lengths& lengths :
         {nn::Lengths{4, 1, 2, 3, 4, 4, 2, 1, 3}, nn::Lengths{4, 1, 2, 3, 4, 4, 2, 3, 1}}) {
      CHECK_CLOSE(gradients(lengths), all_gradients(gru, x, lengths));
    }
  }
  CHECK(gradients.stats().replayed >= 2 * kCallsToReplay);
}

DEVICE_TEST("a cell that is called in a loop is its layer") {
  const auto load_from = [](nn::ModelRef cell, nn::ConstModelRef layer) {
    NamedTensors state = nn::state_dict(layer);
    for (auto& [key, values] : state) key.resize(key.rfind("_l0"));
    nn::load_state_dict(cell, state);
  };
  const nn::RNN rnn{3, 4, {.nonlinearity = nn::RNNNonlinearity::relu}};
  const nn::GRU gru{3, 4};
  const nn::LSTM lstm{3, 4};
  nn::RNNCell rnn_cell{3, 4, {.nonlinearity = nn::RNNNonlinearity::relu}};
  nn::GRUCell gru_cell{3, 4};
  nn::LSTMCell lstm_cell{3, 4};
  load_from(rnn_cell, rnn);
  load_from(gru_cell, gru);
  load_from(lstm_cell, lstm);

  const Tensor x = randn({5, 2, 3});
  Tensor rnn_h;
  Tensor gru_h;
  LstmState state;
  for (std::int64_t t = 0; t < 5; ++t) {
    rnn_h = rnn_cell(x[t], rnn_h);
    gru_h = gru_cell(x[t], gru_h);
    state = lstm_cell(x[t], state);
  }
  CHECK_CLOSE(rnn_h, rnn(x).h[0]);
  CHECK(amin(rnn_h).item<double>() == 0);
  CHECK_CLOSE(gru_h, gru(x).h[0]);
  CHECK_CLOSE(state.h, lstm(x).output[-1]);
  CHECK_CLOSE(state.c, lstm(x).state.c[0]);
}

/// Passes its input through both layers unchanged, but for the dropout between them.
nn::RNN identity_layers(double dropout) {
  nn::RNN rnn{16, 16, {.num_layers = 2, .nonlinearity = nn::RNNNonlinearity::relu, .bias = false, .dropout = dropout}};
  for (const auto& [name, weight] : rnn.weights) weight.copy_(eye(16) * (name.starts_with("weight_ih") ? 1 : 0));
  return rnn;
}

MODE_TEST("dropout between layers drops its share, anew at each call, and backward uses the same mask") {
  const nn::RNN rnn = identity_layers(0.75);
  const Tensor x = ones({16, 16, 16});
  const auto step = mode([&] {
    Tape tape;
    tape.watch(x);
    const Tensor y = rnn(x).output;
    return std::pair{y, tape.backward(sum(y))[x]};
  });
  Tensor previous = x;
  for (int call = 0; call <= kCallsToReplay; ++call) {
    const auto [y, dx] = step();
    CHECK_CLOSE(y, (y > 0) * 4.0);
    CHECK(mean(y).item<double>() == doctest::Approx(1).epsilon(0.15).scale(0));
    CHECK_CLOSE(dx, y);
    CHECK(!equal(y, previous));
    previous = y;
  }
  CHECK_SAME(identity_layers(1)(x).output, zeros_like(x));
}

MODE_TEST("a second backward pass through a retained LSTM gives the same gradients") {
  const nn::LSTM lstm{3, 4, {.num_layers = 2, .dropout = 0.5}};
  const Tensor x = randn({5, 2, 3});
  const auto step = mode([&] {
    Tape tape;
    tape.watch(x);
    const Tensor loss = loss_of(lstm(x));
    return std::pair{tape.backward(loss, {.retain = true}), tape.backward(loss)};
  });
  for (int call = 0; call <= kCallsToReplay; ++call) {
    const auto [first, second] = step();
    CHECK_CLOSE(second[x], first[x]);
    for (const Tensor& weight : nn::parameters(lstm)) CHECK_CLOSE(second[weight], first[weight]);
  }
}

MODE_TEST("an LSTM in evaluation mode has the gradients of one without dropout") {
  nn::LSTM dropping{3, 4, {.num_layers = 2, .dropout = 0.5}};
  nn::LSTM plain{3, 4, {.num_layers = 2}};
  nn::load_state_dict(plain, nn::state_dict(dropping));
  nn::eval(dropping);
  const Tensor x = randn({5, 2, 3});
  const auto step = mode([&] { return all_gradients(dropping, x); });
  for (int call = 0; call <= kCallsToReplay; ++call) CHECK_CLOSE(step(), all_gradients(plain, x));
}

MODE_TEST("reseeding repeats an LSTM's dropout") {
  const nn::LSTM lstm{3, 16, {.num_layers = 2, .dropout = 0.5}};
  const Tensor x = randn({5, 4, 3});
  const auto step = mode([&] { return lstm(x).output; });
  const auto from_seed = [&](std::uint64_t seed) {
    manual_seed(seed);
    return step();
  };
  const Tensor first = from_seed(7);
  for (int call = 0; call <= kCallsToReplay; ++call) CHECK_SAME(from_seed(7), first);
  CHECK(!equal(from_seed(8), first));
}

DEVICE_TEST("deterministic recurrent layers repeat bit for bit") {
  set_deterministic(true);
  for (const std::int64_t hidden : {24, 136}) {
    const nn::LSTM lstm{16, hidden, {.num_layers = 2}};
    const Tensor x = randn({6, 20, 16});
    CHECK_SAME(all_gradients(lstm, x), all_gradients(lstm, x));
  }
  set_deterministic(false);
}

DEVICE_TEST("the gradient of a gradient penalty through an LSTM matches finite differences") {
  nn::LSTM lstm{2, 3, {.num_layers = 2, .dropout = 0.25}};
  nn::to(lstm, DType::f64);
  const auto penalty = [&](const std::vector<Tensor>& inputs) {
    manual_seed(1);
    const Tape outer;  // Keeps the calls that gradcheck does not record on the same dropout masks.
    Tape tape;
    tape.watch(inputs[0]);
    return sum(square(tape.backward(loss_of(lstm(inputs[0], {}, {3, 2})))[inputs[0]]));
  };
  const GradcheckReport report = gradcheck(penalty, {randn({3, 2, 2}, {.dtype = DType::f64})});
  CHECK_MESSAGE(static_cast<bool>(report), to_string(report));
}

}  // namespace
}  // namespace reel::testing
