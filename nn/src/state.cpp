#include <reel/core/shape.h>
#include <reel/internal/fail.h>
#include <reel/internal/tensor_impl.h>
#include <reel/nn/state.h>

#include <algorithm>

namespace reel::nn {

Buffer::Buffer(const Tensor& value) : Buffer(sharing(sharing(value).clone())) {}

Buffer Buffer::sharing(const Tensor& value) {
  if (!value.defined()) fail("Buffer: the tensor is undefined");
  Buffer buffer;
  static_cast<Tensor&>(buffer) = detach(value);
  buffer.impl()->storage->mark_as_model_state();
  return buffer;
}

void ParameterDict::insert(std::string name, Parameter parameter) {
  if (name.empty()) fail("ParameterDict: a name must not be empty");
  if (contains(name)) fail("ParameterDict: it has a '{}' already", name);
  entries_.push_back({std::move(name), std::move(parameter)});
}

bool ParameterDict::contains(std::string_view name) const {
  return std::ranges::find(entries_, name, &Entry::name) != entries_.end();
}

const Parameter& ParameterDict::operator[](std::string_view name) const {
  const auto entry = std::ranges::find(entries_, name, &Entry::name);
  if (entry != entries_.end()) return entry->parameter;
  std::string known;
  for (const Entry& each : entries_) known += (known.empty() ? ", only " : ", ") + each.name;
  fail("ParameterDict: it has no '{}'{}", name, known);
}

Parameter& ParameterDict::operator[](std::string_view name) {
  return const_cast<Parameter&>(std::as_const(*this)[name]);
}

}  // namespace reel::nn
