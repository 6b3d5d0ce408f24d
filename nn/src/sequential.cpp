#include <reel/internal/fail.h>
#include <reel/nn/sequential.h>

#include "walker.h"

namespace reel::nn {

Sequential::Sequential() = default;
Sequential::Sequential(Sequential&& other) noexcept = default;
Sequential& Sequential::operator=(Sequential&& other) noexcept = default;
Sequential::~Sequential() = default;

Tensor Sequential::operator()(Tensor x) const {
  for (const detail::AnyLayer& layer : layers_) x = layer(std::move(x));
  return x;
}

void Sequential::fields(Fields& field) { field("", layers_); }

void Sequential::append(detail::AnyLayer layer) { layers_.push_back(std::move(layer)); }

const detail::AnyLayer& Sequential::layer_at(std::size_t index) const {
  if (index >= size()) fail("Sequential: there is no layer {} among {}", index, size());
  return layers_[index];
}

void Sequential::throw_other_type(std::size_t index, const std::type_info& wanted) {
  fail("Sequential: layer {} is not a {}", index, detail::type_name(wanted));
}

}  // namespace reel::nn
