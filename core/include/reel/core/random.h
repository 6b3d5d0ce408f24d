#pragma once

#include <reel/core/creation.h>

#include <cstdint>

namespace reel {

/// A stream of random tensors. Its whole state is these two numbers, and it gives the same draws on every device.
struct Generator {
  std::uint64_t seed = 0;
  std::uint64_t draws = 0;
};

/// Restarts the default generator and dropout. A program that never calls this starts from seed 0.
void manual_seed(std::uint64_t seed);

/// A generator of its own, seeded by one draw from the default generator.
Generator fork_generator();

struct RandomOptions {
  std::optional<DType> dtype{};
  std::optional<Device> device{};
  /// Null stands for the default generator.
  Generator* generator = nullptr;
};

/// Uniform in [0, 1).
Tensor rand(const Shape& shape, const RandomOptions& options = {});
/// Normal with mean 0 and deviation 1.
Tensor randn(const Shape& shape, const RandomOptions& options = {});
/// Uniform integers in [low, high), as i64 by default.
Tensor randint(std::int64_t low, std::int64_t high, const Shape& shape, const RandomOptions& options = {});
Tensor randint(std::int64_t high, const Shape& shape, const RandomOptions& options = {});
/// The integers below `count` in a random order, as i64 by default.
Tensor randperm(std::int64_t count, const RandomOptions& options = {});

Tensor rand_like(const Tensor& x);
Tensor randn_like(const Tensor& x);

}  // namespace reel
