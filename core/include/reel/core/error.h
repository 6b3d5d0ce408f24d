#pragma once

#include <stdexcept>

namespace reel {

/// Base of everything Reel throws. The message starts with the op's name, and says what it got and what it wanted.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A device has no room for an allocation. The program may free tensors and carry on.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

}  // namespace reel
