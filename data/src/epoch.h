#pragma once

#include <reel/data/loader.h>

#include <cstdint>
#include <optional>

#include "augmentation.h"
#include "normalizer.h"

namespace reel::data {

/// The number of batches that `samples` make.
std::int64_t batch_count(std::int64_t samples, const LoaderOptions& options);

/// One pass over a data set that lies on its device. All that is random is drawn up front, so a batch takes only a few
/// ops, moves nothing to or from the host, and does not depend on which batches were asked for before it.
class Epoch {
 public:
  Epoch(const Dataset& set, const LoaderOptions& options, Generator& generator);

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] Batch batch(std::int64_t index) const;

 private:
  Dataset set_;
  std::int64_t batch_size_;
  std::int64_t size_;
  Tensor order_;
  std::optional<Augmentation> augmentation_;
  std::optional<Normalizer> normalizer_;
};

}  // namespace reel::data
