#pragma once

#include <reel/core/tensor.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace reel::data {

/// Maps an input x to (x - mean) / deviation in f32 (f64 stays f64), as torchvision's ToTensor and Normalize do:
/// u8 values are first divided by 255. Each list has one number, or one for each channel (dimension 1).
struct Normalization {
  std::vector<double> mean{0.0};
  std::vector<double> deviation{1.0};
};

struct DatasetOptions {
  /// What a loader applies to each batch of inputs. Without it, batches have the values and the dtype of the set.
  std::optional<Normalization> normalization{};
  /// The name of each label.
  std::vector<std::string> classes{};
};

/// Samples held in memory: row i of `inputs` goes with row i of `targets`. Copies share the tensors.
class Dataset {
 public:
  /// The tensors may have any dtype, device and rank above zero. They are shared, and no gradient flows back to them.
  Dataset(const Tensor& inputs, const Tensor& targets, DatasetOptions options = {});

  [[nodiscard]] std::int64_t size() const { return inputs_.size(0); }
  /// As stored, before normalization.
  [[nodiscard]] const Tensor& inputs() const { return inputs_; }
  [[nodiscard]] const Tensor& targets() const { return targets_; }
  [[nodiscard]] const std::optional<Normalization>& normalization() const { return options_.normalization; }
  [[nodiscard]] const std::vector<std::string>& classes() const { return options_.classes; }

 private:
  Tensor inputs_;
  Tensor targets_;
  DatasetOptions options_;
};

/// The two parts of a published data set.
struct Splits {
  Dataset train;
  Dataset test;
};

}  // namespace reel::data
