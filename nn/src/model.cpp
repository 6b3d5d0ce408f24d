#include <reel/core/shape.h>
#include <reel/core/untaped.h>
#include <reel/internal/fail.h>
#include <reel/nn/clone.h>
#include <reel/nn/model.h>

#include <optional>

#include "walker.h"

namespace reel::nn {

using detail::Slot;
using detail::state_of;

namespace {

/// Gives each tensor for which `convert` returns values a new identity with those values, and keeps ties.
template <class Convert>
void replace_state(ModelRef model, const Convert& convert) {
  const Untaped untaped;
  const std::vector<Slot> slots = state_of(model.node()).slots;
  std::vector<Parameter> parameters(slots.size());
  std::vector<Buffer> buffers(slots.size());
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const Tensor values = slots[i].first == i ? convert(slots[i].tensor()) : Tensor{};
    if (!values.defined()) continue;
    if (slots[i].parameter != nullptr) {
      parameters[i] = Parameter{values};
      parameters[i].set_trainable(slots[i].parameter->trainable());
    } else {
      buffers[i] = Buffer{values};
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

Tensor untaped_copy(const Tensor& value) {
  if (!value.defined()) fail("Buffer: the tensor is undefined");
  const Untaped untaped;
  return value.clone();
}

}  // namespace

Buffer::Buffer(const Tensor& value) : Tensor(untaped_copy(value)) {}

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
  replace_state(model, [](const Tensor& old) { return old; });
}

}  // namespace reel::nn
