#pragma once

#include <reel/core/tensor.h>

#include <cstdint>
#include <vector>

namespace reel {

/// What `Tape::backward` found. Each gradient has the shape, dtype and layout of its tensor, and storage of its own.
class Gradients {
 public:
  /// The gradient of `x`: zeros if it was watched but the loss does not depend on it. Throws if it was not watched.
  Tensor operator[](const Tensor& x) const;

  /// Whether the loss depends on `x`.
  [[nodiscard]] bool contains(const Tensor& x) const { return find(x) != nullptr; }
  /// The gradient of `x` if the loss depends on it, otherwise null.
  [[nodiscard]] const Tensor* find(const Tensor& x) const;

  /// Replaces or adds the gradient of `x`.
  void set(const Tensor& x, const Tensor& gradient);

  /// Adds gradient by gradient, taking over those that only `other` has.
  Gradients& operator+=(const Gradients& other);

  /// After a backward pass with a `LossScale`, a bool on the device: whether no gradient overflowed. Otherwise
  /// undefined. Optimizers skip their step where it is false.
  [[nodiscard]] const Tensor& finite() const { return finite_; }

 private:
  friend class Tape;

  struct Entry {
    std::uint64_t id;
    Tensor gradient;  ///< Undefined if the tensor was watched but not reached.
  };

  [[nodiscard]] const Entry* entry_of(std::uint64_t id) const;
  Tensor& gradient_of(std::uint64_t id);

  std::vector<Entry> entries_;  ///< Sorted by id.
  Tensor finite_;
  bool covers_parameters_ = true;  ///< False if `wrt` left parameters out, whose gradients are then unknown.
};

}  // namespace reel
