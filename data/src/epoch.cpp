#include "epoch.h"

#include <reel/core/creation.h>
#include <reel/core/indexing.h>
#include <reel/internal/fail.h>

#include <algorithm>

namespace reel::data {

std::int64_t batch_count(std::int64_t samples, const LoaderOptions& options) {
  const bool has_short_batch = !options.drop_last && samples % options.batch_size != 0;
  return samples / options.batch_size + (has_short_batch ? 1 : 0);
}

Epoch::Epoch(const Dataset& set, const LoaderOptions& options, Generator& generator)
    : set_(set), batch_size_(options.batch_size), size_(batch_count(set.size(), options)) {
  const Device device = set.inputs().device();
  order_ = options.shuffle ? randperm(set.size(), {.device = device, .generator = &generator})
                           : arange(set.size(), {.device = device});
  if (augments(options)) augmentation_.emplace(set.inputs(), order_, options, generator);
  if (const auto& normalization = set.normalization()) normalizer_.emplace(*normalization, set.inputs());
}

Batch Epoch::batch(std::int64_t index) const {
  if (index >= size_) fail("Loader: asked for batch {}, but the epoch has only {} batches", index + 1, size_);
  const std::int64_t start = index * batch_size_;
  const std::int64_t count = std::min(batch_size_, set_.size() - start);
  const Tensor samples = order_.narrow(0, start, count);
  // Gathered even when they are in order: a view would let a write into the batch change the set.
  const Tensor inputs = augmentation_ ? augmentation_->images(start, count) : index_select(set_.inputs(), 0, samples);
  return {normalizer_ ? (*normalizer_)(inputs) : inputs, index_select(set_.targets(), 0, samples)};
}

}  // namespace reel::data
