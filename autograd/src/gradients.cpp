#include <reel/autograd/gradients.h>
#include <reel/core/creation.h>
#include <reel/core/pointwise.h>
#include <reel/internal/fail.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>

namespace reel {

const Gradients::Entry* Gradients::entry_of(std::uint64_t id) const {
  const auto entry = std::ranges::lower_bound(entries_, id, {}, &Entry::id);
  return entry != entries_.end() && entry->id == id ? &*entry : nullptr;
}

Tensor& Gradients::gradient_of(std::uint64_t id) {
  auto entry = std::ranges::lower_bound(entries_, id, {}, &Entry::id);
  if (entry == entries_.end() || entry->id != id) entry = entries_.insert(entry, {id, {}});
  return entry->gradient;
}

const Tensor* Gradients::find(const Tensor& x) const {
  const Entry* entry = entry_of(x.id());
  return entry != nullptr && entry->gradient.defined() ? &entry->gradient : nullptr;
}

Tensor Gradients::operator[](const Tensor& x) const {
  if (const Tensor* gradient = find(x)) return *gradient;
  if (entry_of(x.id()) == nullptr && !(covers_parameters_ && x.impl()->trainable)) {
    fail("Gradients: tensor {} was not watched: call tape.watch on it before its first use, and name it in any wrt",
         x.shape());
  }
  return zeros_like(x);
}

void Gradients::set(const Tensor& x, const Tensor& gradient) {
  if (gradient.shape() != x.shape() || gradient.dtype() != x.dtype() || gradient.device() != x.device()) {
    fail("Gradients::set: the gradient is {} {} on {}, but its tensor is {} {} on {}", gradient.dtype(),
         gradient.shape(), gradient.device(), x.dtype(), x.shape(), x.device());
  }
  gradient_of(x.id()) = gradient;
}

Gradients& Gradients::operator+=(const Gradients& other) {
  Gradients total = *this;  // If an op throws, nothing has changed.
  for (const auto& [id, gradient] : other.entries_) {
    Tensor& sum = total.gradient_of(id);
    if (gradient.defined()) sum = sum.defined() ? sum + gradient : gradient.clone();
  }
  if (other.finite_.defined()) total.finite_ = finite_.defined() ? logical_and(finite_, other.finite_) : other.finite_;
  total.covers_parameters_ = covers_parameters_ && other.covers_parameters_;
  return *this = std::move(total);
}

}  // namespace reel
