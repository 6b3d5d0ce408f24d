#pragma once

#include <reel/internal/op.h>
#include <reel/internal/window.h>

// Copying the windows of channels-last images to "patches" [N, C, windows..., kernel...], and adding them back.
namespace reel::ops {

struct Unfold {
  /// Of the patches in memory. Channels are innermost in both.
  enum class Order : std::int32_t { by_window, by_kernel_element };

  Window window;
  Order order;
  Extents count;

  static const char* name() { return "unfold"; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  void vjp(Backward& pass) const;
};

/// Patches with one channel may have any strides. Others are dense, with their channels innermost.
struct Fold {
  Window window;
  std::int32_t unused = 0;
  Extents image;

  static const char* name() { return "fold"; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  void vjp(Backward& pass) const;
};

/// The dimensions of patches, from the outermost in memory to the innermost.
Dims patch_dims(std::size_t rank, Unfold::Order order);

}  // namespace reel::ops
