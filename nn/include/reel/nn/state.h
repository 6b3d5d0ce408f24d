#pragma once

#include <reel/autograd/parameter.h>
#include <reel/core/tensor.h>

#include <string>
#include <string_view>
#include <vector>

// What a model's state is made of.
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
  /// A new buffer on the storage of `value`.
  static Buffer sharing(const Tensor& value);
};

/// Parameters whose names are known only at run time. They keep the order in which they were inserted.
class ParameterDict {
 public:
  struct Entry {
    std::string name;
    Parameter parameter;
  };

  /// Throws if the name is taken.
  void insert(std::string name, Parameter parameter);
  [[nodiscard]] bool contains(std::string_view name) const;
  /// Throws if there is no such name.
  const Parameter& operator[](std::string_view name) const;
  Parameter& operator[](std::string_view name);

  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }

 private:
  std::vector<Entry> entries_;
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
