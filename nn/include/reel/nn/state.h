#pragma once

#include <reel/autograd/parameter.h>
#include <reel/core/tensor.h>

// The three things a model's state is made of.
namespace reel::nn {

using reel::Parameter;

/// A tensor that is saved, moved and cloned with its model but not trained, such as a running mean.
/// Copies are the same buffer. Change its values in place, inside `Untaped`.
class Buffer : public Tensor {
 public:
  /// Undefined, and left out of the model's state.
  Buffer() = default;
  /// A new buffer that starts as a copy of `value`.
  explicit Buffer(const Tensor& value);
};

/// A member that `nn::train` and `nn::eval` switch.
/// It is too wide to pass for padding, so a `fields` function that leaves it out is caught.
struct alignas(8) Mode {
  bool training = true;
};

namespace detail {

/// The base of layers with state, whose copies would share it by accident.
struct MoveOnly {
  MoveOnly() = default;
  MoveOnly(const MoveOnly&) = delete;             // Models move, and nn::clone copies.
  MoveOnly& operator=(const MoveOnly&) = delete;  // Models move, and nn::clone copies.
  MoveOnly(MoveOnly&&) = default;
  MoveOnly& operator=(MoveOnly&&) = default;
  ~MoveOnly() = default;
};

}  // namespace detail

}  // namespace reel::nn
