#pragma once

#include <reel/core/random.h>
#include <reel/internal/layout.h>
#include <reel/internal/op.h>

#include "kernels/sequences.h"

namespace reel::ops {

/// A contiguous tensor whose values follow from their positions and two numbers, the seed and the draw.
struct Generate {
  Shape shape;
  element::Sequence sequence;
  DType dtype;
  Device device;
  std::array<std::uint8_t, 5> unused{};

  static const char* name() { return "generate"; }
  [[nodiscard]] ResultSpecs infer(Inputs /*inputs*/) const { return {dense_spec(shape, dtype, device)}; }
};

inline Device device_of(const std::optional<Device>& device) { return device ? *device : default_device(); }

/// The state of `generator`, or of the default one, before this draw. Each draw is a stream of its own, however many
/// values it has.
Generator take_draw(Generator* generator = nullptr);

/// Changes at every `manual_seed`, even to the same seed.
struct Seeding {
  std::uint64_t seed;
  std::uint64_t count;
};
Seeding current_seeding();

}  // namespace reel::ops
