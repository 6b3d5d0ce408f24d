#pragma once

#include <vector>

#include "cuda/cudnn/library.h"
#include "ops/recurrent/vendor.h"

namespace reel::cuda::cudnn {

/// What cuDNN needs to know of a recurrent op. Making one throws `Unsupported` at those of cuDNN's limits that show
/// without a launch.
class RecurrentDescriptors {
 public:
  /// `lengths` is empty if all sequences are whole.
  RecurrentDescriptors(const ops::Recurrent& op, std::span<const std::int64_t> lengths);

  /// The network's descriptor, drawing its masks from `random_state` if it drops.
  [[nodiscard]] cudnnRNNDescriptor_t network(void* random_state) const;
  [[nodiscard]] cudnnForwardMode_t mode() const {
    return op_.training ? CUDNN_FWD_MODE_TRAINING : CUDNN_FWD_MODE_INFERENCE;
  }
  /// Whether cuDNN looks for each weight where `weight_slots` puts it.
  [[nodiscard]] bool has_expected_layout() const;

  using Sequences = Owned<cudnnRNNDataDescriptor_t, cudnnDestroyRNNDataDescriptor>;
  Sequences x;
  Sequences y;
  TensorDescriptor h;
  TensorDescriptor c;
  std::size_t weight_bytes = 0;
  std::size_t workspace_bytes = 0;
  std::size_t reserve_bytes = 0;

 private:
  void set_network() const;

  ops::Recurrent op_;
  std::size_t state_bytes_ = 0;
  Owned<cudnnDropoutDescriptor_t, cudnnDestroyDropoutDescriptor> dropout_;
  Owned<cudnnRNNDescriptor_t, cudnnDestroyRNNDescriptor> network_;
};

}  // namespace reel::cuda::cudnn
