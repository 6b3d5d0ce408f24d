#pragma once

#include <reel/core/dtype.h>

namespace reel {

/// Mixed precision for this thread until the scope ends. Products and convolutions run in `dtype`, bf16 or f16;
/// softmax, sums, losses and the pointwise ops that overflow easily run in f32. f64 is left alone.
/// `Autocast{DType::f32}` turns it off. Backward follows the forward pass, inside the scope or out of it.
class Autocast {
 public:
  explicit Autocast(DType dtype);
  ~Autocast();
  Autocast(const Autocast&) = delete;
  Autocast& operator=(const Autocast&) = delete;

  /// The type in force on this thread: f32 outside any scope.
  static DType current();

 private:
  DType previous_;
};

}  // namespace reel
