#include <reel/autograd/parameter.h>
#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>
#include <reel/internal/tensor_impl.h>

namespace reel {
namespace {

/// No tape follows it back to `value`.
Tensor checked_view(const Tensor& value) {
  require_floating("Parameter", "the value", value);
  return detach(value);
}

bool is_trainable(const Tensor& parameter) { return parameter.defined() && parameter.impl()->trainable; }

void mark_trainable(const Tensor& parameter, bool trainable) {
  require_floating("set_trainable", "the parameter", parameter);
  parameter.impl()->trainable = trainable;
}

}  // namespace

Parameter::Parameter(const Tensor& value) : Parameter(sharing(checked_view(value).clone())) {}

Parameter Parameter::sharing(const Tensor& value) {
  Parameter parameter;
  static_cast<Tensor&>(parameter) = checked_view(value);
  if (!is_dense(value.spec())) {
    fail("Parameter::sharing: the value {} has strides {}, but must be dense", value.shape(), value.strides());
  }
  parameter.impl()->storage->mark_as_model_state();
  parameter.alive_ = std::make_shared<char>();
  parameter.set_trainable(true);
  return parameter;
}

bool Parameter::trainable() const { return is_trainable(*this); }
void Parameter::set_trainable(bool trainable) const { mark_trainable(*this, trainable); }

ParameterRef::ParameterRef(const Parameter& parameter, std::string name)
    : Tensor(parameter), name_(std::move(name)), alive_(parameter.alive_) {}

bool ParameterRef::trainable() const { return is_trainable(*this); }
void ParameterRef::set_trainable(bool trainable) const { mark_trainable(*this, trainable); }

}  // namespace reel
