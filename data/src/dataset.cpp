#include <reel/core/shape.h>
#include <reel/data/dataset.h>
#include <reel/internal/fail.h>

#include <utility>

#include "normalizer.h"

namespace reel::data {
namespace {

Tensor samples_of(const char* name, const Tensor& tensor) {
  if (!tensor.defined()) fail("Dataset: the {} are an undefined tensor", name);
  if (tensor.dim() == 0) fail("Dataset: the {} have no dimensions, but need one that counts the samples", name);
  return detach(tensor);
}

}  // namespace

Dataset::Dataset(const Tensor& inputs, const Tensor& targets, DatasetOptions options)
    : inputs_(samples_of("inputs", inputs)), targets_(samples_of("targets", targets)), options_(std::move(options)) {
  if (inputs_.size(0) != targets_.size(0)) {
    fail("Dataset: inputs {} hold {} samples, but targets {} hold {}", inputs_.shape(), inputs_.size(0),
         targets_.shape(), targets_.size(0));
  }
  if (options_.normalization) check_normalization(*options_.normalization, inputs_.shape());
}

}  // namespace reel::data
