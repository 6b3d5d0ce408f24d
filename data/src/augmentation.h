#pragma once

#include <reel/data/loader.h>

#include <cstdint>

namespace reel::data {

/// Whether `options` ask for a crop or a flip.
bool augments(const LoaderOptions& options);

/// Throws unless the crop and the flip can be applied to inputs of this shape.
void check_augmentation(const LoaderOptions& options, const Shape& inputs);

/// One epoch's crops and flips. Both only move pixels, so a batch is a single gather from the list of all pixels.
/// A pixel's place in that list is the sum of a part for its row and a part for its column, and these are tabulated
/// for the whole epoch at once.
class Augmentation {
 public:
  /// `images` are [N, C, H, W], channels-last, and `order` lists the epoch's samples.
  Augmentation(const Tensor& images, const Tensor& order, const LoaderOptions& options, Generator& generator);

  /// The images at `count` places of the epoch's order, from `start`.
  [[nodiscard]] Tensor images(std::int64_t start, std::int64_t count) const;

 private:
  Tensor pixels_;   ///< [N * H * W, C]
  Tensor rows_;     ///< [N, height, 1]
  Tensor columns_;  ///< [N, 1, width]
  bool has_border_;
};

}  // namespace reel::data
