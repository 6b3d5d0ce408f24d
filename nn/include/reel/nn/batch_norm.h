#pragma once

#include <reel/nn/fields.h>
#include <reel/nn/state.h>

namespace reel::nn {

struct BatchNorm2dOptions {
  double eps = 1e-5;
  double momentum = 0.1;
  bool affine = true;
  /// Without running statistics, evaluation too uses those of the batch.
  bool track_running_stats = true;
};

/// Normalizes each channel of [N, num_features, H, W]: in training by the batch's statistics, which the running
/// ones follow, and in evaluation by the running ones.
class BatchNorm2d : detail::MoveOnly {
 public:
  explicit BatchNorm2d(std::int64_t num_features, const BatchNorm2dOptions& options = {});

  Tensor operator()(const Tensor& x) const;
  void fields(Fields& field);

  // Undefined unless `affine`.
  Parameter weight;
  Parameter bias;
  // Undefined unless `track_running_stats`.
  Buffer running_mean;
  Buffer running_var;
  Buffer num_batches_tracked;
  Mode mode;

 private:
  std::int64_t num_features_;
  double eps_;
  double momentum_;
};

}  // namespace reel::nn
