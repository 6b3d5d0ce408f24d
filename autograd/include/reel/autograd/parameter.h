#pragma once

#include <reel/core/tensor.h>

#include <memory>
#include <string>
#include <vector>

namespace reel {

/// A tensor that every tape watches unless it is frozen. Copies are the same parameter, which is how weights are tied.
class Parameter : public Tensor {
 public:
  /// Undefined, as the bias of a layer that has none.
  Parameter() = default;
  /// A new trainable parameter that starts as a copy of the floating tensor `value`, in its layout.
  explicit Parameter(const Tensor& value);
  /// A new trainable parameter on the storage of the dense `value`. Parameters that share a storage still do so after
  /// `nn::to` and `nn::clone`.
  static Parameter sharing(const Tensor& value);

  [[nodiscard]] bool trainable() const;
  void set_trainable(bool trainable) const;

 private:
  friend class ParameterRef;
  std::shared_ptr<const void> alive_;
};

/// A parameter as others hold it: a tensor with a name, which notices when its model no longer has it.
class ParameterRef : public Tensor {
 public:
  ParameterRef(const Parameter& parameter, std::string name = {});

  /// Its path in the model, such as "layer1.0.conv1.weight".
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool trainable() const;
  void set_trainable(bool trainable) const;
  /// Whether every `Parameter` that it stood for was overwritten or destroyed.
  [[nodiscard]] bool replaced() const { return alive_.expired(); }

 private:
  std::string name_;
  std::weak_ptr<const void> alive_;
};

using ParameterList = std::vector<ParameterRef>;

}  // namespace reel
