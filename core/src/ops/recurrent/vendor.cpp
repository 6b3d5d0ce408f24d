#include "ops/recurrent/vendor.h"

#include <reel/core/creation.h>
#include <reel/core/settings.h>
#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>

#include "ops/dropout.h"
#include "ops/map.h"
#include "ops/pad.h"
#include "ops/recurrent/weight_block.h"
#include "runtime/backend.h"

namespace reel::ops {
namespace {

/// `x` as an operand of `dtype`, with zeros added to make its last dimension `width`.
Tensor as_operand(const Tensor& x, DType dtype, std::int64_t width) {
  if (!x.defined()) return number(0);
  const Tensor dense = x.dtype() == dtype ? x.contiguous() : copy(x, dtype, DimOrder::row_major());
  if (width != x.size(-1)) return pad(dense, {.dim = x.shape().size() - 1, .size = width}).contiguous();
  return dense.impl()->offset % kVectorBytes == 0 ? dense : dense.clone();
}

void append_lengths(std::vector<Tensor>& inputs, std::span<const std::int64_t> lengths, Device device) {
  if (lengths.empty()) return;
  const auto nothing = std::make_shared<Storage>(device, 0);
  while (!lengths.empty()) {
    Shape shape{0};
    for (; !lengths.empty() && shape.size() < kMaxRank; lengths = lengths.subspan(1)) shape.push_back(lengths[0]);
    inputs.push_back(make_tensor({shape, Strides::filled(shape.size(), 0), DType::u8, device}, nothing));
  }
}

}  // namespace

std::vector<std::int64_t> lengths_in(std::span<const Access> carriers) {
  std::vector<std::int64_t> lengths;
  for (const Access& carrier : carriers) lengths.insert(lengths.end(), carrier.shape.begin() + 1, carrier.shape.end());
  return lengths;
}

ResultSpecs Recurrent::result_specs(Device device) const {
  const auto spec = [&](const Shape& shape) { return dense_spec(shape, network.dtype, device); };
  return {spec({steps, batch, network.directions() * network.outputs()}),
          spec({network.sweeps(), batch, network.outputs()}),
          spec({network.sweeps(), batch, network.cell == Cell::lstm ? network.hidden : 0}),
          dense_spec({reserve_bytes}, DType::u8, device)};
}

Saved Recurrent::saves(Positions /*needed*/) {
  Saved saved{.results = {kY, kReserve}};
  for (std::size_t input = 0; input < 32; ++input) saved.inputs.add(input);
  return saved;
}

void Recurrent::vjp(Backward& pass) const {
  const Tensor& y = pass.result(kY);
  std::vector<Tensor> inputs;
  inputs.reserve(RecurrentBackward::kInputs + pass.input_count() - kInputs);
  for (std::size_t i = 0; i < kInputs; ++i) inputs.push_back(pass.input(i));
  inputs.insert(inputs.end(),
                {y, pass.result(kReserve),
                 pass.gradient(kY).defined() ? as_operand(pass.gradient(kY), y.dtype(), y.size(-1)) : zeros_like(y),
                 as_operand(pass.gradient(kLastH), y.dtype(), network.outputs()),
                 as_operand(pass.gradient(kLastC), y.dtype(), network.hidden),
                 dropout > 0 ? random_state(y.device()) : number(0)});
  for (std::size_t i = kInputs; i < pass.input_count(); ++i) inputs.push_back(pass.input(i));

  RecurrentBackward backward{*this};
  backward.forward.weight_gradient = pass.needs(kWeights);
  Results gradients = apply(backward, inputs);
  for (std::size_t i = 0; i < kInputs; ++i) {
    if (pass.needs(i)) pass.give(i, std::move(gradients[i]));
  }
}

const char* RecurrentBackward::name() const {
  constexpr std::array kNames{"rnn_relu_backward", "rnn_tanh_backward", "lstm_backward", "gru_backward"};
  return kNames[static_cast<std::size_t>(forward.network.cell)];
}

ResultSpecs RecurrentBackward::infer(Inputs inputs) const {
  ResultSpecs specs;
  for (std::size_t i = 0; i < Recurrent::kInputs; ++i) {
    const bool absent = is_number(inputs[i]) || (i == Recurrent::kWeights && !forward.weight_gradient);
    specs.push_back(dense_spec(absent ? Shape{0} : inputs[i].shape(), forward.network.dtype, inputs[0].device()));
  }
  return specs;
}

std::optional<LstmResult> run_on_vendor(const Network& network, std::span<const RnnWeights> weights, const Tensor& x,
                                        const LstmState& state, double dropout, std::span<const std::int64_t> lengths) {
  VendorRecurrent* vendor = backend(x.device()).vendor_recurrent();
  // Under two tapes the backward pass may itself be differentiated, which the library's cannot be.
  if (vendor == nullptr || x.numel() == 0 || dropout == 1 || OpObserver::is_nested()) return std::nullopt;

  const auto [block, wide] = weight_block(network, weights);
  std::vector<Tensor> inputs{as_operand(x, wide.dtype, wide.inputs), block,
                             as_operand(state.h, wide.dtype, wide.outputs()),
                             as_operand(state.c, wide.dtype, wide.hidden)};
  const std::optional<Recurrent> op = vendor->accept({.network = wide,
                                                      .steps = x.size(0),
                                                      .batch = x.size(1),
                                                      .dropout = dropout,
                                                      .training = dropout > 0 || OpObserver::any_tracks(inputs),
                                                      .has_lengths = !lengths.empty(),
                                                      .tf32 = allows_tf32()},
                                                     lengths);
  if (!op) return std::nullopt;
  append_lengths(inputs, lengths, x.device());
  const Results results = dropout > 0 ? apply(*op, inputs, std::array{random_state(x.device())}) : apply(*op, inputs);

  LstmResult result{results[Recurrent::kY], {.h = results[Recurrent::kLastH].narrow(2, 0, network.outputs())}};
  if (network.cell == Cell::lstm) result.state.c = results[Recurrent::kLastC].narrow(2, 0, network.hidden);
  if (wide.outputs() != network.outputs()) {
    result.output = result.output.unflatten(2, {network.directions(), -1}).narrow(3, 0, network.outputs()).flatten(2);
  }
  return result;
}

}  // namespace reel::ops
