#include <reel/autograd/parameter.h>
#include <reel/core/untaped.h>
#include <reel/internal/apply.h>
#include <reel/internal/tensor_impl.h>

namespace reel {
namespace {

Tensor untaped_copy(const Tensor& value) {
  require_floating("Parameter", "the value", value);
  const Untaped untaped;
  return value.clone();
}

bool is_trainable(const Tensor& parameter) { return parameter.defined() && parameter.impl()->trainable; }

void mark_trainable(const Tensor& parameter, bool trainable) {
  require_floating("set_trainable", "the parameter", parameter);
  parameter.impl()->trainable = trainable;
}

}  // namespace

Parameter::Parameter(const Tensor& value) : Tensor(untaped_copy(value)), alive_(std::make_shared<char>()) {
  set_trainable(true);
}

bool Parameter::trainable() const { return is_trainable(*this); }
void Parameter::set_trainable(bool trainable) const { mark_trainable(*this, trainable); }

ParameterRef::ParameterRef(const Parameter& parameter, std::string name)
    : Tensor(parameter), name_(std::move(name)), alive_(parameter.alive_) {}

bool ParameterRef::trainable() const { return is_trainable(*this); }
void ParameterRef::set_trainable(bool trainable) const { mark_trainable(*this, trainable); }

}  // namespace reel
