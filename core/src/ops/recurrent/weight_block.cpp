#include "ops/recurrent/weight_block.h"

#include <reel/internal/apply.h>
#include <reel/internal/layout.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>

#include "runtime/instruction.h"

namespace reel::ops {
namespace {

/// The weights of `given`, in the order of their slots, to a block for `packed`.
struct PackWeights {
  Network given;
  Network packed;

  static constexpr bool kIsShorthand = true;
  static const char* name() { return "pack_weights"; }

  [[nodiscard]] ResultSpecs infer(Inputs inputs) const {
    return {dense_spec({weight_count(packed)}, packed.dtype, inputs[0].device())};
  }

  /// Calls `visit(i, slot, part)` with the part of `block` that holds input i, shaped as the slot's blocks.
  template <class Visit>
  void for_each_part(const Tensor& block, const Visit& visit) const {
    const std::vector<WeightSlot> slots = weight_slots(given);
    const std::vector<WeightSlot> places = weight_slots(packed);
    for (std::size_t i = 0; i < slots.size(); ++i) {
      const Tensor place = block.narrow(0, places[i].offset, numel(places[i].blocks)).view(places[i].blocks);
      visit(i, slots[i], place.narrow(1, 0, slots[i].blocks[1]).narrow(3, 0, slots[i].blocks[3]));
    }
  }

  [[nodiscard]] Results decompose(Inputs inputs, Inputs /*targets*/) const {
    const Tensor block = new_tensor(infer(inputs)[0]);
    if (packed != given) block.zero_();
    for_each_part(block, [&](std::size_t i, const WeightSlot& slot, const Tensor& part) {
      part.copy_(inputs[i].view(slot.blocks));
    });
    return {block};
  }

  void vjp(Backward& pass) const {
    for_each_part(pass.gradient(0), [&](std::size_t i, const WeightSlot& slot, const Tensor& part) {
      if (pass.needs(i)) pass.give(i, part.to(pass.input_spec(i).dtype).reshape(slot.shape));
    });
  }
};

bool lie_as_block(Inputs weights, const std::vector<WeightSlot>& slots, DType dtype) {
  const TensorImpl& first = *weights[0].impl();
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const TensorImpl& each = *weights[i].impl();
    if (each.storage != first.storage || each.spec.dtype != dtype || !weights[i].is_contiguous() ||
        each.offset != first.offset + slots[i].offset * size_of(dtype)) {
      return false;
    }
  }
  return first.offset % kVectorBytes == 0;
}

/// Tensor cores are fast only on rows of whole 16-byte vectors.
Network with_aligned_rows(Network network) {
  if (!is_half(network.dtype)) return network;
  const std::int64_t unit = kVectorBytes / size_of(network.dtype);
  network.inputs = round_up(network.inputs, unit);
  network.projection = round_up(network.projection, unit);
  // To cuDNN, a projection as wide as the hidden state means that there is none.
  network.hidden = std::max(round_up(network.hidden, unit), network.projection + unit);
  return network;
}

}  // namespace

WeightBlock weight_block(const Network& network, std::span<const RnnWeights> weights) {
  const std::vector<WeightSlot> slots = weight_slots(network);
  std::vector<Tensor> inputs;
  inputs.reserve(slots.size());
  for (const WeightSlot& slot : slots) inputs.push_back(weights[slot.sweep].*slot.member);

  if (!lie_as_block(inputs, slots, network.dtype)) {
    const Network packed = with_aligned_rows(network);
    return {apply(PackWeights{network, packed}, inputs)[0], packed};
  }
  // `apply` has no views of several inputs, so the tapes are told directly.
  const Tensor view = make_view(inputs[0], {slots.back().offset + inputs.back().numel()}, {1});
  OpObserver::notify_all(PackWeights{network, network}, inputs, {&view, 1});
  return {view, network};
}

}  // namespace reel::ops
