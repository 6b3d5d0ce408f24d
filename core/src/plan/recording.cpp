#include "plan/recording.h"

namespace reel::plan {

void Recording::start(Device device) {
  clear();
  device_ = device;
  key_.write_settings(device);
}

void Recording::clear() {
  key_.clear();
  op_count_ = 0;
  slots_.clear();
  bindings_.clear();
  numbers_.clear();
}

std::size_t Recording::declare(std::shared_ptr<Storage> storage, bool made_here) {
  slots_.insert(storage->id(), static_cast<std::int32_t>(bindings_.size()));
  bindings_.push_back({std::move(storage), 0, made_here});
  return bindings_.size() - 1;
}

void Recording::append(const Op& op, Inputs inputs, Inputs targets, Inputs results) {
  // A tensor without values is refused before anything is written.
  for (const Inputs tensors : {inputs, targets}) {
    for (const Tensor& tensor : tensors) {
      const Storage* storage = tensor.impl()->storage.get();
      if (storage != nullptr && !storage->allocated() && slot_of(*storage) == IdMap::kAbsent) {
        static_cast<void>(storage->data());
      }
    }
  }
  key_.write_op(op, inputs.size(), targets.size(), results.size());
  for (const Inputs tensors : {inputs, targets, results}) {
    for (const Tensor& tensor : tensors) append_operand(*tensor.impl());
  }
  ++op_count_;
}

void Recording::append_operand(const TensorImpl& tensor) {
  if (tensor.storage == nullptr) {
    key_.write_operand(tensor.spec, true, numbers_.size(), 0);
    numbers_.push_back({tensor.number_bits, tensor.id});
    return;
  }
  std::int32_t slot = slot_of(*tensor.storage);
  if (slot == IdMap::kAbsent) {
    slot = static_cast<std::int32_t>(declare(tensor.storage, false));
    bindings_.back().origin = tensor.offset & -kVectorBytes;
  }
  key_.write_operand(tensor.spec, false, slot, tensor.offset - bindings_[slot].origin);
}

// Each binding ends the key with one word: its size if it is a result, and a negative mark otherwise.
constexpr std::int64_t kExternalMark = -1;
constexpr std::int64_t kTemporaryMark = -2;
constexpr std::int64_t kModelStateMark = -3;

void Recording::seal() {
  for (const Binding& binding : bindings_) {
    if (!binding.made_here) {
      key_.write(binding.storage->is_model_state() ? kModelStateMark : kExternalMark);
    } else {
      key_.write(binding.storage.use_count() > 1 ? binding.storage->bytes() : kTemporaryMark);
    }
  }
}

Program Recording::program() const {
  Program program{.device = device_, .instructions = {}, .buffers = {}, .number_count = numbers_.size()};
  for (const std::int64_t mark : key_.words().last(bindings_.size())) {
    Buffer& buffer = program.buffers.emplace_back();
    buffer.is_model_state = mark == kModelStateMark;
    if (mark >= 0) buffer.role = Buffer::Role::result;
    if (mark == kTemporaryMark) buffer.role = Buffer::Role::temporary;
  }

  std::size_t position = 1;  // Past the settings.
  program.instructions.reserve(op_count_);
  for (std::size_t index = 0; index < op_count_; ++index) {
    program.instructions.push_back(key_.read_instruction(position, device_));
  }
  program.measure_buffers();
  return program;
}

}  // namespace reel::plan
