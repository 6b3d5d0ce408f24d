#include <reel/autograd/custom_function.h>
#include <reel/core/creation.h>
#include <reel/core/shape.h>
#include <reel/core/untaped.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>
#include <unordered_set>

#include "user_code.h"

namespace reel {
namespace {

/// Lists the tensors that ops read, but that they neither made nor were given.
class CaptureFinder final : public OpObserver {
 public:
  CaptureFinder(Inputs given, Tensors& captured) : captured_(captured) {
    for (const Tensor& x : given) known_.insert(x.id());
  }

  [[nodiscard]] bool tracks(const Tensor& /*x*/) const override { return false; }

  void record(const Op& /*op*/, Inputs inputs, Inputs results, bool /*has_targets*/) override {
    note_read(inputs);
    for (const Tensor& result : results) known_.insert(result.id());
  }

  void note_read(Inputs tensors) {
    for (const Tensor& x : tensors) {
      if (!is_number(x) && is_floating(x.dtype()) && known_.insert(x.id()).second) captured_.push_back(x);
    }
  }

 private:
  std::unordered_set<std::uint64_t> known_;
  Tensors& captured_;
};

void require_defined(const std::string& name, const char* role, const Tensors& tensors) {
  const auto missing = std::ranges::find_if_not(tensors, &Tensor::defined);
  if (missing != tensors.end()) fail("{}: {} {} is an undefined tensor", name, role, missing - tensors.begin());
}

}  // namespace

struct CustomFunction::Definition {
  std::string name;
  Forward forward;
  Backward backward;

  Tensors run_forward(FunctionContext& context, const Tensors& inputs) const {
    Tensors captured;
    Tensors outputs;
    {
      const Untaped untaped;
      CaptureFinder finder(inputs, captured);
      outputs = forward(context, inputs);
      require_defined(name, "output", outputs);
      require_defined(name, "saved tensor", context.saved);
      finder.note_read(outputs);
    }
    for (const Tensor& x : captured) {
      if (!OpObserver::any_tracks({&x, 1})) continue;
      fail("{}: forward reads the tracked tensor {}, whose gradient would be lost: pass it as an input, or detach it",
           name, x.shape());
    }
    return outputs;
  }
};

/// The op's results are the outputs, and then whatever else was saved. A gradient that reaches one of the latter means
/// that backward was differentiated through a value whose history no tape has seen.
class CustomFunction::Call final : public CustomCall {
 public:
  Call(std::shared_ptr<const Definition> definition, const Tensors& inputs, const Tensors& outputs,
       const Tensors& saved, Tensors& results)
      : definition_(std::move(definition)) {
    // Each result needs an identity of its own, even one that is an input.
    for (const Tensor& output : outputs) {
      results.push_back(detach(output));
      output_specs_.push_back(output.spec());
    }
    const auto position_in = [](const Tensors& list, const Tensor& x) {
      return static_cast<std::size_t>(std::ranges::find(list, x.id(), &Tensor::id) - list.begin());
    };
    for (const Tensor& x : saved) {
      Place place{true, position_in(inputs, x)};
      if (place.position == inputs.size()) place = {false, position_in(outputs, x)};
      if (!place.is_input && place.position == outputs.size()) {
        place.position = results.size();
        results.push_back(detach(x));
      }
      (place.is_input ? saves_.inputs : saves_.results).add(place.position);
      places_.push_back(place);
    }
  }

  [[nodiscard]] const char* name() const override { return definition_->name.c_str(); }
  [[nodiscard]] Saved saves() const override { return saves_; }

  void vjp(reel::Backward& pass) const override {
    const Tensors gradients = output_gradients(pass);
    const std::vector<LentGradient> lent(gradients.begin(), gradients.end());
    Tensors given = definition_->backward(context_of(pass), gradients);
    for (const LentGradient& each : lent) each.require_unchanged(name());
    if (given.size() != pass.input_count()) {
      fail("{}: backward returned {} gradients for {} inputs", name(), given.size(), pass.input_count());
    }
    for (std::size_t i = 0; i < given.size(); ++i) {
      if (!pass.needs(i) || !given[i].defined()) continue;
      const TensorSpec& input = pass.input_spec(i);
      if (broadcast_shapes(input.shape, given[i].shape()) != given[i].shape() || given[i].device() != input.device) {
        fail("{}: backward returned {} on {} for input {}, which is {} on {}", name(), given[i].shape(),
             given[i].device(), i, input.shape, input.device);
      }
      pass.give(i, std::move(given[i]));
    }
  }

 private:
  struct Place {
    bool is_input;
    std::size_t position;
  };

  [[nodiscard]] Tensors output_gradients(const reel::Backward& pass) const {
    Tensors gradients;
    for (const TensorSpec& spec : output_specs_) {
      const Tensor& gradient = pass.gradient(gradients.size());
      gradients.push_back(gradient.defined() ? gradient : zeros(spec.shape, {spec.dtype, spec.device}));
    }
    return gradients;
  }

  [[nodiscard]] FunctionContext context_of(const reel::Backward& pass) const {
    FunctionContext context;
    for (const auto& [is_input, position] : places_) {
      if (!is_input && position >= output_specs_.size() && pass.gradient(position).defined()) {
        fail("{}: a second derivative goes through saved tensor {}, which is neither an input nor an output", name(),
             context.saved.size());
      }
      context.saved.push_back(is_input ? pass.input(position) : pass.result(position));
    }
    for (std::size_t i = 0; i < pass.input_count(); ++i) context.needs_gradient.push_back(pass.needs(i));
    return context;
  }

  std::shared_ptr<const Definition> definition_;
  std::vector<TensorSpec> output_specs_;
  std::vector<Place> places_;
  Saved saves_;
};

CustomFunction::CustomFunction(std::string name, Forward forward, Backward backward) {
  if (!forward || !backward) fail("CustomFunction: {} needs both a forward and a backward", name);
  definition_ = std::make_shared<Definition>(Definition{std::move(name), std::move(forward), std::move(backward)});
}

Tensors CustomFunction::apply(const Tensors& inputs) const {
  require_defined(definition_->name, "input", inputs);
  FunctionContext context;
  const Tensors outputs = definition_->run_forward(context, inputs);
  Tensors results;
  const auto call = std::make_shared<Call>(definition_, inputs, outputs, context.saved, results);
  OpObserver::notify_all(CustomOp{{}, call.get()}, inputs, results);
  results.resize(outputs.size());
  return results;
}

Tensor CustomFunction::only_output(const Tensors& outputs) const {
  if (outputs.size() != 1) fail("{}: forward returned {} outputs: use apply", definition_->name, outputs.size());
  return outputs[0];
}

}  // namespace reel
