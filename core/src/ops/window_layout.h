#pragma once

#include <optional>

#include "kernels/patches.h"
#include "kernels/pooling.h"
#include "ops/pooling.h"
#include "runtime/kernel.h"

// What the kernels of both devices need to know of a pooling, an unfold or a fold.
namespace reel::ops {

struct WindowLayout {
  element::Windows<element::i64, 3> windows{};
  /// How many of the last axes are in use.
  int rank = 0;
  /// The channels in a pack.
  std::int64_t width = 1;
  std::int64_t batch = 0;
  bool backward = false;

  [[nodiscard]] std::int64_t input_items() const { return windows.input.offset(batch, 0); }
  [[nodiscard]] std::int64_t output_items() const { return windows.output.offset(batch, 0); }
  /// How many pixels a window has, or about that for bins.
  [[nodiscard]] std::int64_t taps() const;
};

struct PoolLayout : WindowLayout {
  Pooling pooling{};
  std::int64_t divisor = 0;
  bool counts_padding = false;
  bool has_byte_indices = false;
  /// Whether the windows tile the image, so that the backward pass can go window by window.
  bool fills_cells_from_indices = false;

  /// Nothing unless `instruction` pools. Packs have at most `widest` channels, a power of two.
  static std::optional<PoolLayout> of(const Instruction& instruction, std::int64_t widest);
  /// The backward pass of a maximum without indices may keep its places in `workspace`.
  [[nodiscard]] element::PoolOperands operands(Arguments arguments, std::byte* workspace) const;
};

/// `backward` stands for a fold.
struct PatchLayout : WindowLayout {
  element::PatchStrides strides{};

  static std::optional<PatchLayout> of(const Instruction& instruction, std::int64_t widest);
};

}  // namespace reel::ops
