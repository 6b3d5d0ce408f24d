#include <reel/core/autocast.h>
#include <reel/core/debug.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>

#include "plan/recorder.h"
#include "runtime/backend.h"
#include "runtime/nan_check.h"

namespace reel {
namespace {

Results apply_autocast(const Op& op, Inputs inputs, DType dtype) {
  const Autocast off{DType::f32};
  std::vector<Tensor> cast(inputs.begin(), inputs.end());
  for (Tensor& input : cast) {
    if (input.defined() && widened(input.dtype()) == DType::f32) input = input.to(dtype);
  }
  return apply(op, cast);
}

void require_one_device(const Op& op, Inputs inputs, Inputs targets) {
  const TensorSpec* first = nullptr;
  for (const Inputs tensors : {inputs, targets}) {
    for (const Tensor& tensor : tensors) {
      if (!tensor.defined()) fail("{}: got an undefined tensor", op.name());
      if (is_number(tensor)) continue;
      const TensorSpec& spec = tensor.impl()->spec;
      if (first == nullptr) first = &spec;
      if (spec.device == first->device) continue;
      fail("{}: tensor {} is on {}, but tensor {} is on {}: move one with .to(device)", op.name(), first->shape,
           first->device, spec.shape, spec.device);
    }
  }
}

void require_untracked_write(const Op& op, Inputs sources, Inputs targets) {
  const bool target_tracked = OpObserver::any_tracks(targets);
  if (!target_tracked && !OpObserver::any_tracks(sources)) return;
  const bool is_copy = std::string_view(op.name()) == "copy";
  fail(
      "{}_: an open tape tracks the {} of this in-place write, and its gradient would be lost: use the functional "
      "form, {}",
      op.name(), target_tracked ? "target" : "source",
      is_copy ? "such as y = x.clone()" : fmt::format("y = {}(...)", op.name()));
}

void run_now(const Op& op, Device device, Inputs inputs, Inputs targets, Inputs results) {
  Instruction instruction{op, device, {}, inputs.size(), targets.size()};
  std::vector<Argument> arguments;
  instruction.operands.reserve(inputs.size() + targets.size() + results.size());
  arguments.reserve(instruction.operands.capacity());
  for (const Inputs tensors : {inputs, targets, results}) {
    for (const Tensor& tensor : tensors) {
      const TensorImpl& impl = *tensor.impl();
      instruction.operands.push_back({impl.spec, is_number(tensor), 0, impl.offset});
      arguments.push_back({is_number(tensor) ? nullptr : data_of(tensor), impl.number_bits});
    }
  }
  execute(instruction, arguments);
  for (const Tensor& target : targets) target.impl()->storage->note_change();
  if (device == Device::cpu) poll_errors(device);
}

bool all_empty(Inputs tensors) {
  return std::ranges::all_of(tensors, [](const Tensor& tensor) { return numel(tensor.impl()->spec.shape) == 0; });
}

Results run_or_record(const Op& op, Inputs inputs, Inputs targets) {
  const ResultSpecs specs = op.infer(inputs);
  if (!targets.empty()) require_untracked_write(op, specs.empty() ? inputs : Inputs{}, targets);
  const Device device = specs.empty() ? targets[0].device() : specs[0].device;

  Results results;
  for (const TensorSpec& spec : specs) results.push_back(new_tensor(spec));
  if (all_empty(results) && all_empty(targets)) return results;

  if (plan::Recorder* recorder = plan::Recorder::active()) {
    recorder->append(op, device, inputs, targets, results);
  } else {
    run_now(op, device, inputs, targets, results);
  }
  for (const Tensor& target : targets) target.impl()->storage->note_write();
  if (detects_nan()) check_for_nan(op, inputs, targets, results);
  return results;
}

}  // namespace

Results Apply::operator()(const Op& op, Inputs inputs, Inputs targets) const {
  if (const Precision precision = op.precision(); precision != Precision::keep && targets.empty()) {
    const DType low = Autocast::current();
    if (low != DType::f32) return apply_autocast(op, inputs, precision == Precision::lower ? low : DType::f32);
  }
  require_one_device(op, inputs, targets);

  const Op::Type& type = op.type();
  if (type.vjp == nullptr && type.decompose != nullptr && targets.empty() && OpObserver::any_tracks(inputs)) {
    return op.decompose(inputs, targets);
  }
  Results results = type.evaluate != nullptr ? Results{op.evaluate(inputs[0])} : run_or_record(op, inputs, targets);
  OpObserver::notify_all(op, inputs, results, !targets.empty());
  return results;
}

Tensor new_tensor(const TensorSpec& spec) {
  auto storage = std::make_shared<Storage>(spec.device, numel(spec.shape) * size_of(spec.dtype));
  if (plan::Recorder* recorder = plan::Recorder::active()) {
    recorder->adopt(storage);
  } else {
    storage->allocate();
  }
  return make_tensor(spec, std::move(storage));
}

bool is_sole_owner(const Tensor& x) {
  const std::shared_ptr<Storage>& storage = x.impl()->storage;
  return x.impl().use_count() == 1 && storage.use_count() == (plan::is_pending(*storage) ? 2 : 1);
}

void require_floating(const char* op, const char* argument, const Tensor& x) {
  if (!x.defined()) fail("{}: {} is an undefined tensor", op, argument);
  if (!is_floating(x.dtype())) {
    fail("{}: {} {} is {}, but a floating type is needed", op, argument, x.shape(), x.dtype());
  }
}

}  // namespace reel
