#include "plan/decomposition.h"

#include <reel/core/autocast.h>
#include <reel/core/untaped.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>

#include <algorithm>

#include "plan/recorder.h"
#include "plan/schedule.h"

namespace reel::plan {
namespace {

/// A decomposition's program, and how the operands of the whole map into it.
struct Expansion {
  struct BufferLink {
    std::size_t operand;
    std::size_t slot;
    std::int64_t offset;  ///< Of the operand, from the buffer's origin.
  };
  struct NumberLink {
    std::size_t operand;
    std::size_t slot;
  };

  Program program;
  std::vector<BufferLink> buffers;
  std::vector<NumberLink> forwarded_numbers;
  /// Every number, as the decomposition gave it. Those that are not forwarded are its constants.
  std::vector<Argument> numbers;
};

class Expander {
 public:
  explicit Expander(const Instruction& instruction) : instruction_(instruction) {
    recorder_.recording().start(instruction.device);
  }

  Expansion expand() {
    const Untaped untaped;
    const Autocast off{DType::f32};
    const UseRecorder use(&recorder_);

    const std::size_t given = instruction_.input_count + instruction_.target_count;
    std::vector<Tensor> operands;
    operands.reserve(given);
    for (std::size_t i = 0; i < given; ++i) operands.push_back(stand_in(i));
    const Results results = instruction_.op.decompose(Inputs(operands).first(instruction_.input_count),
                                                      Inputs(operands).subspan(instruction_.input_count));
    for (std::size_t i = 0; i < results.size(); ++i) deliver(results[i], given + i);

    Recording& recording = recorder_.recording();
    recording.seal();
    expansion_.program = recording.program();
    for (Buffer& buffer : expansion_.program.buffers) buffer.role = Buffer::Role::temporary;
    for (const auto& link : expansion_.buffers) expansion_.program.buffers[link.slot].role = Buffer::Role::external;

    for (const Recording::Number& number : recording.numbers()) {
      const auto source = std::ranges::find(operands, number.tensor_id, &Tensor::id);
      if (source != operands.end()) {
        const auto operand = static_cast<std::size_t>(source - operands.begin());
        expansion_.forwarded_numbers.push_back({operand, expansion_.numbers.size()});
      }
      expansion_.numbers.push_back({nullptr, number.bits});
    }
    return std::move(expansion_);
  }

 private:
  Tensor stand_in(std::size_t index) {
    const Access& operand = instruction_.operands[index];
    if (operand.is_number) return make_tensor(operand, nullptr);
    const std::int64_t offset = operand.misalignment();
    auto storage = std::make_shared<Storage>(instruction_.device, offset + span_bytes(operand));
    expansion_.buffers.push_back({index, recorder_.recording().declare(storage, false), offset});
    return make_tensor(operand, storage, offset);
  }

  /// Has the program compute `result` in the place of operand `index` if it can, and copy it there otherwise.
  void deliver(const Tensor& result, std::size_t index) {
    const Access& wanted = instruction_.operands[index];
    if (result.shape() != wanted.shape) {
      fail("{}: its decomposition gave shape {}", to_string(instruction_), result.shape());
    }
    const Storage& storage = *result.impl()->storage;
    const auto slot = static_cast<std::size_t>(recorder_.recording().slot_of(storage));
    const bool unclaimed = std::ranges::count(expansion_.buffers, slot, &Expansion::BufferLink::slot) == 0;
    if (unclaimed && result.dtype() == wanted.dtype && has_strides(result.spec(), wanted.strides) &&
        storage.bytes() == span_bytes(wanted)) {
      expansion_.buffers.push_back({index, slot, 0});
    } else {
      stand_in(index).copy_(result);
    }
  }

  const Instruction& instruction_;
  Recorder recorder_;
  Expansion expansion_;
};

Expansion expand(const Instruction& instruction) {
  if (instruction.op.type().decompose == nullptr) {
    fail("{}: {} has no kernel for it", to_string(instruction), instruction.device);
  }
  return Expander(instruction).expand();
}

class DecomposedKernel final : public Kernel {
 public:
  DecomposedKernel(const Instruction& instruction, Effort effort)
      : Kernel(fmt::format("decomposed {}", instruction.op.name())),
        expansion_(expand(instruction)),
        schedule_(expansion_.program, effort) {
    set_workspace_bytes(schedule_.arena_bytes());
    expansion_.program.instructions = {};
  }

 private:
  void run(Arguments arguments, std::byte* workspace) const override {
    std::vector<std::byte*> origins(expansion_.program.buffers.size());
    for (const auto& link : expansion_.buffers) {
      origins[link.slot] = static_cast<std::byte*>(arguments[link.operand].data) - link.offset;
    }
    std::vector<Argument> numbers = expansion_.numbers;
    for (const auto& link : expansion_.forwarded_numbers) numbers[link.slot] = arguments[link.operand];
    schedule_.launch({std::move(origins), std::move(numbers), workspace});
  }

  Expansion expansion_;
  Schedule schedule_;
};

}  // namespace

KernelPtr prepare_decomposition(const Instruction& instruction, Effort effort) {
  return std::make_shared<DecomposedKernel>(instruction, effort);
}

Program decomposed(const Instruction& instruction) { return expand(instruction).program; }

std::vector<Instruction> decomposed_into(Program& program, const Instruction& instruction) {
  Expansion expansion = expand(instruction);
  struct Place {
    std::size_t slot = SIZE_MAX;
    std::int64_t shift = 0;
  };
  std::vector<Place> buffers(expansion.program.buffers.size());
  for (const auto& link : expansion.buffers) {
    const Access& whole = instruction.operands[link.operand];
    buffers[link.slot] = {whole.slot, whole.offset - link.offset};
  }
  std::vector<Place> numbers(expansion.numbers.size());
  for (const auto& link : expansion.forwarded_numbers)
    numbers[link.slot].slot = instruction.operands[link.operand].slot;

  for (Instruction& part : expansion.program.instructions) {
    for (Access& operand : part.operands) {
      Place& place = (operand.is_number ? numbers : buffers)[operand.slot];
      if (place.slot == SIZE_MAX && operand.is_number) {
        place.slot = program.number_count + program.constants.size();
        program.constants.push_back(expansion.numbers[operand.slot].bits);
      } else if (place.slot == SIZE_MAX) {
        place.slot = program.add_temporary(operand).slot;
      }
      operand.slot = place.slot;
      operand.offset += place.shift;
    }
  }
  return std::move(expansion.program.instructions);
}

}  // namespace reel::plan
