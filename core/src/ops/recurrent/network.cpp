#include "ops/recurrent/network.h"

#include <reel/core/autocast.h>
#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>

#include <array>

namespace reel {
namespace {

using Member = Tensor RnnWeights::*;

struct NamedMember {
  Member member;
  const char* name;
};

constexpr std::array<NamedMember, 5> kMembers{{{&RnnWeights::weight_ih, "weight_ih"},
                                               {&RnnWeights::weight_hh, "weight_hh"},
                                               {&RnnWeights::weight_hr, "weight_hr"},
                                               {&RnnWeights::bias_ih, "bias_ih"},
                                               {&RnnWeights::bias_hh, "bias_hh"}}};

/// Calls `visit(sweep, member)` in the order of the block.
template <class Visit>
void for_each_member(std::size_t sweeps, const Visit& visit) {
  for (const auto group : {std::span(kMembers).first(3), std::span(kMembers).last(2)}) {
    for (std::size_t sweep = 0; sweep < sweeps; ++sweep) {
      for (const NamedMember& member : group) visit(sweep, member);
    }
  }
}

bool is_bias(Member member) { return member == &RnnWeights::bias_ih || member == &RnnWeights::bias_hh; }

/// Empty if the network has no such weight.
Shape blocks_of(const ops::Network& net, std::size_t sweep, Member member) {
  if (is_bias(member)) return net.has_bias ? Shape{net.gates(), net.hidden, 1, 1} : Shape{};
  if (member == &RnnWeights::weight_hr) return net.projection > 0 ? Shape{1, net.projection, 1, net.hidden} : Shape{};
  if (member == &RnnWeights::weight_hh) return {net.gates(), net.hidden, 1, net.outputs()};
  if (static_cast<std::int64_t>(sweep) < net.directions()) return {net.gates(), net.hidden, 1, net.inputs};
  return {net.gates(), net.hidden, net.directions(), net.outputs()};
}

Shape shape_of(Member member, const Shape& blocks) {
  return is_bias(member) ? Shape{blocks[0] * blocks[1]} : Shape{blocks[0] * blocks[1], blocks[2] * blocks[3]};
}

DType autocast_type(DType dtype) {
  return Autocast::current() != DType::f32 && widened(dtype) == DType::f32 ? Autocast::current() : dtype;
}

void check_beside_input(const char* op, const char* name, const Tensor& values, const Tensor& x) {
  if (autocast_type(values.dtype()) != autocast_type(x.dtype())) {
    fail("{}: input {} is {}, but {} is {}: convert one with .to(dtype), or use Autocast", op, x.shape(), x.dtype(),
         name, values.dtype());
  }
  if (values.device() != x.device()) {
    fail("{}: input {} is on {}, but {} is on {}", op, x.shape(), x.device(), name, values.device());
  }
}

std::int64_t matrix_size(const char* op, const char* name, const Tensor& weight, int dim) {
  require_floating(op, name, weight);
  if (weight.dim() != 2 || weight.numel() == 0) {
    fail("{}: {} is {}, but must be a matrix with elements", op, name, weight.shape());
  }
  return weight.size(dim);
}

}  // namespace

const char* ops::name_of(Cell cell) {
  constexpr std::array kNames{"rnn_relu", "rnn_tanh", "lstm", "gru"};
  return kNames[static_cast<std::size_t>(cell)];
}

ops::Network ops::Network::of(const char* op, Cell cell, const Tensor& x, std::span<const RnnWeights> weights,
                              bool bidirectional) {
  if (weights.empty() || (bidirectional && weights.size() % 2 != 0)) {
    fail("{}: got {} sets of weights, but needs {} for each layer", op, weights.size(), bidirectional ? "two" : "one");
  }
  const RnnWeights& first = weights[0];
  const bool projects = cell == Cell::lstm && first.weight_hr.defined();
  const Network net{.inputs = matrix_size(op, "weight_ih", first.weight_ih, 1),
                    .hidden = projects ? matrix_size(op, "weight_hr", first.weight_hr, 1)
                                       : matrix_size(op, "weight_hh", first.weight_hh, 1),
                    .projection = projects ? first.weight_hr.size(0) : 0,
                    .layers = static_cast<std::int32_t>(weights.size() / (bidirectional ? 2 : 1)),
                    .cell = cell,
                    .dtype = autocast_type(x.dtype()),
                    .has_bias = first.bias_ih.defined(),
                    .bidirectional = bidirectional};
  if (x.size(-1) != net.inputs) {
    fail("{}: input {} has {} features, but weight_ih {} expects {}", op, x.shape(), x.size(-1),
         first.weight_ih.shape(), net.inputs);
  }
  for_each_member(weights.size(), [&](std::size_t sweep, const NamedMember& each) {
    const Tensor& weight = weights[sweep].*each.member;
    const Shape blocks = blocks_of(net, sweep, each.member);
    if (blocks.empty() ? weight.defined() : !weight.defined() || weight.shape() != shape_of(each.member, blocks)) {
      fail("{}: {} of set {} is {}, but must be {} with a hidden size of {}", op, each.name, sweep,
           weight.defined() ? to_string(weight.shape()) : "undefined",
           blocks.empty() ? "undefined" : to_string(shape_of(each.member, blocks)), net.hidden);
    }
    if (weight.defined()) check_beside_input(op, each.name, weight, x);
  });
  return net;
}

void ops::Network::check_state(const char* op, const LstmState& state, const Shape& leading, const Tensor& x) const {
  const auto check = [&](const char* name, const Tensor& values, std::int64_t size) {
    if (!values.defined()) return;
    Shape expected = leading;
    expected.push_back(size);
    if (values.shape() != expected) {
      fail("{}: {} is {}, but must be {} for input {}", op, name, values.shape(), expected, x.shape());
    }
    check_beside_input(op, name, values, x);
  };
  check("h", state.h, outputs());
  check("c", state.c, hidden);
}

std::vector<ops::WeightSlot> ops::weight_slots(const Network& network) {
  std::vector<WeightSlot> slots;
  std::int64_t offset = 0;
  for_each_member(network.sweeps(), [&](std::size_t sweep, const NamedMember& each) {
    const Shape blocks = blocks_of(network, sweep, each.member);
    if (blocks.empty()) return;
    slots.push_back({each.member, sweep, offset, blocks, shape_of(each.member, blocks)});
    offset += numel(blocks);
  });
  return slots;
}

std::int64_t ops::weight_count(const Network& network) {
  const WeightSlot last = weight_slots(network).back();
  return last.offset + numel(last.shape);
}

std::vector<RnnWeights> flatten_weights(const std::vector<RnnWeights>& weights) {
  if (weights.empty()) return {};
  const Tensor& first = weights[0].weight_ih;
  require_floating("flatten_weights", "weight_ih", first);
  std::vector<Tensor> parts;
  for_each_member(weights.size(), [&](std::size_t sweep, const NamedMember& each) {
    const Tensor& weight = weights[sweep].*each.member;
    if (!weight.defined()) return;
    if (weight.dtype() != first.dtype()) {
      fail("flatten_weights: {} of set {} is {}, but weight_ih is {}", each.name, sweep, weight.dtype(), first.dtype());
    }
    parts.push_back(weight.flatten());
  });
  const Tensor block = cat(parts);

  std::vector<RnnWeights> views = weights;
  std::int64_t offset = 0;
  for_each_member(weights.size(), [&](std::size_t sweep, const NamedMember& each) {
    Tensor& weight = views[sweep].*each.member;
    if (!weight.defined()) return;
    weight = block.narrow(0, offset, weight.numel()).view(weight.shape());
    offset += weight.numel();
  });
  return views;
}

}  // namespace reel
