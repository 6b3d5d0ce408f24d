#pragma once

#include <reel/nn/detail/node.h>

#include <string>
#include <typeinfo>
#include <vector>

namespace reel::nn::detail {

/// A place in a model that holds a defined parameter or buffer.
struct Slot {
  std::string path;
  // One of these is null.
  Parameter* parameter = nullptr;
  Buffer* buffer = nullptr;
  /// The index of the first slot that holds the same tensor: its own, unless it is tied to an earlier one.
  std::size_t first = 0;

  [[nodiscard]] const Tensor& tensor() const {
    return parameter != nullptr ? static_cast<Tensor&>(*parameter) : *buffer;
  }
};

/// All the state of a model, in order of declaration.
struct ModelState {
  std::vector<Slot> slots;
  std::vector<Mode*> modes;
};

ModelState state_of(Node model);

/// As it is spelled in source code.
std::string type_name(const std::type_info& type);

}  // namespace reel::nn::detail
