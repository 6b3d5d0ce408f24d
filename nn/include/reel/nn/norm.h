#pragma once

#include <reel/core/norm.h>
#include <reel/nn/fields.h>
#include <reel/nn/state.h>

#include <optional>

// The norms that act alike in training and in evaluation. Weights start at 1 and biases at 0, and those that the
// options leave out are undefined.
namespace reel::nn {

struct LayerNormOptions {
  double eps = 1e-5;
  bool elementwise_affine = true;
  bool bias = true;
};

class LayerNorm : detail::MoveOnly {
 public:
  explicit LayerNorm(const Shape& normalized_shape, const LayerNormOptions& options = {});
  explicit LayerNorm(std::int64_t width, const LayerNormOptions& options = {}) : LayerNorm(Shape{width}, options) {}

  Tensor operator()(const Tensor& x) const { return layer_norm(x, shape_, weight, bias, {.eps = eps_}); }
  void fields(Fields& field);

  Parameter weight;
  Parameter bias;

 private:
  Shape shape_;
  double eps_;
};

struct RMSNormOptions {
  /// By default as for `rms_norm`.
  std::optional<double> eps{};
  bool elementwise_affine = true;
};

class RMSNorm : detail::MoveOnly {
 public:
  explicit RMSNorm(const Shape& normalized_shape, const RMSNormOptions& options = {});
  explicit RMSNorm(std::int64_t width, const RMSNormOptions& options = {}) : RMSNorm(Shape{width}, options) {}

  Tensor operator()(const Tensor& x) const { return rms_norm(x, shape_, weight, {.eps = eps_}); }
  void fields(Fields& field);

  Parameter weight;

 private:
  Shape shape_;
  std::optional<double> eps_;
};

struct GroupNormOptions {
  double eps = 1e-5;
  bool affine = true;
};

class GroupNorm : detail::MoveOnly {
 public:
  GroupNorm(std::int64_t num_groups, std::int64_t num_channels, const GroupNormOptions& options = {});

  Tensor operator()(const Tensor& x) const;
  void fields(Fields& field);

  Parameter weight;
  Parameter bias;

 private:
  std::int64_t num_groups_;
  std::int64_t num_channels_;
  double eps_;
};

class LocalResponseNorm {
 public:
  explicit LocalResponseNorm(std::int64_t size, const LocalResponseNormOptions& options = {});

  Tensor operator()(const Tensor& x) const { return local_response_norm(x, size_, options_); }
  void fields(Fields& field);

 private:
  std::int64_t size_;
  LocalResponseNormOptions options_;
};

}  // namespace reel::nn
