#include <reel/core/shape.h>
#include <reel/core/untaped.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>
#include <reel/internal/tensor_impl.h>
#include <reel/nn/clone.h>
#include <reel/nn/model.h>

#include <optional>
#include <unordered_map>

#include "walker.h"

namespace reel::nn {

using detail::Slot;
using detail::state_of;

namespace {

/// For each slot that is the first to hold its tensor, what `convert` makes of it. Tensors that share a storage, as the
/// weights of a recurrent layer do, are converted as one, and keep their places in it.
template <class Convert>
std::vector<Tensor> converted(const std::vector<Slot>& slots, const Convert& convert) {
  std::unordered_map<const Storage*, std::vector<std::size_t>> sharers;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (slots[i].first == i) sharers[slots[i].tensor().impl()->storage.get()].push_back(i);
  }
  std::vector<Tensor> values(slots.size());
  for (std::size_t first = 0; first < slots.size(); ++first) {
    const Tensor& old = slots[first].tensor();
    const std::shared_ptr<Storage>& storage = old.impl()->storage;
    const std::vector<std::size_t>& group = sharers[storage.get()];
    if (group[0] != first) continue;
    if (group.size() == 1) {
      values[first] = convert(old);
      continue;
    }
    const std::int64_t element = size_of(old.dtype());
    const Tensor block =
        convert(make_tensor(dense_spec({storage->bytes() / element}, old.dtype(), old.device()), storage));
    if (!block.defined()) continue;
    for (const std::size_t i : group) {
      const Tensor& part = slots[i].tensor();
      values[i] = make_view(block, part.shape(), part.strides(), part.impl()->offset / element);
    }
  }
  return values;
}

/// Gives each tensor for which `convert` returns a copy a new identity on that copy, and keeps ties.
template <class Convert>
void replace_state(ModelRef model, const Convert& convert) {
  const Untaped untaped;
  const std::vector<Slot> slots = state_of(model.node()).slots;
  const std::vector<Tensor> values = converted(slots, convert);
  std::vector<Parameter> parameters(slots.size());
  std::vector<Buffer> buffers(slots.size());
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (!values[i].defined()) continue;
    if (slots[i].parameter != nullptr) {
      parameters[i] = Parameter::sharing(values[i]);
      parameters[i].set_trainable(slots[i].parameter->trainable());
    } else {
      buffers[i] = Buffer::sharing(values[i]);
    }
  }
  // Nothing throws from here on.
  for (const Slot& slot : slots) {
    if (parameters[slot.first].defined()) *slot.parameter = parameters[slot.first];
    if (buffers[slot.first].defined()) *slot.buffer = buffers[slot.first];
  }
}

void convert(ModelRef model, std::optional<Device> device, std::optional<DType> dtype) {
  if (dtype && !is_floating(*dtype)) fail("nn::to: got dtype {}, but a model needs a floating one", *dtype);
  replace_state(model, [&](const Tensor& old) {
    const Device new_device = device.value_or(old.device());
    const DType new_dtype = is_floating(old.dtype()) ? dtype.value_or(old.dtype()) : old.dtype();
    if (new_device == old.device() && new_dtype == old.dtype()) return Tensor{};
    return with_layout_of(old.to(new_device, new_dtype), old.spec());
  });
}

void set_trainable(ModelRef model, bool trainable) {
  for (const ParameterRef& parameter : parameters(model)) parameter.set_trainable(trainable);
}

}  // namespace

ParameterList parameters(ConstModelRef model) {
  const std::vector<Slot> slots = state_of(model.node()).slots;
  ParameterList list;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (slots[i].parameter != nullptr && slots[i].first == i) list.emplace_back(*slots[i].parameter, slots[i].path);
  }
  return list;
}

std::int64_t parameter_count(ConstModelRef model) {
  std::int64_t count = 0;
  for (const ParameterRef& parameter : parameters(model)) count += parameter.numel();
  return count;
}

NamedTensors state_dict(ConstModelRef model) {
  NamedTensors state;
  for (const Slot& slot : state_of(model.node()).slots) state.emplace_back(slot.path, slot.tensor());
  return state;
}

void train(ModelRef model, bool training) {
  for (Mode* mode : state_of(model.node()).modes) mode->training = training;
}

void freeze(ModelRef model) { set_trainable(model, false); }
void unfreeze(ModelRef model) { set_trainable(model, true); }

void to(ModelRef model, Device device) { convert(model, device, std::nullopt); }
void to(ModelRef model, DType dtype) { convert(model, std::nullopt, dtype); }
void to(ModelRef model, Device device, DType dtype) { convert(model, device, dtype); }

void detail::unshare(ModelRef model) {
  replace_state(model, [](const Tensor& old) { return old.clone(); });
}

}  // namespace reel::nn
