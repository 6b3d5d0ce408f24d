#pragma once

#include <reel/core/tensor.h>

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

// The table of op cases. Testing a new op takes one row in table/FAMILY_cases.cpp and one in pytorch/FAMILY.py.

// Each family has tests and a fixture of its own, so that a run can be split over processes.
// clang-format off
#define REEL_FAMILIES(X, ...) \
  X(unary, __VA_ARGS__) X(binary, __VA_ARGS__) X(reduce, __VA_ARGS__) X(shape, __VA_ARGS__) \
  X(indexing, __VA_ARGS__) X(ordering, __VA_ARGS__) X(matmul, __VA_ARGS__) X(einsum, __VA_ARGS__) \
  X(conv, __VA_ARGS__) X(pool, __VA_ARGS__) X(norm, __VA_ARGS__) X(attention, __VA_ARGS__) \
  X(recurrent, __VA_ARGS__) X(spatial, __VA_ARGS__) X(loss, __VA_ARGS__) X(ctc, __VA_ARGS__) \
  X(sampling, __VA_ARGS__)
// clang-format on

namespace reel::testing {

#define REEL_ENUMERATOR(family, ...) family,
enum class Family : std::uint8_t { REEL_FAMILIES(REEL_ENUMERATOR) };
#undef REEL_ENUMERATOR

std::string_view to_string(Family family);

/// Sizes that a scenario fills in: images, channels, filters, height, width; rows, columns, and a long length.
/// N, R and L are the ones that become 0 in the empty scenario.
enum Extent : std::int8_t { N = -8, C, K, H, W, R, D, L };  // NOLINT(readability-identifier-naming)

enum class Domain : std::uint8_t { real, positive, nonzero, index, mask };

struct Input {
  Shape shape;
  Domain domain = Domain::real;
  /// Indices stay below this size.
  std::int64_t limit = 0;
  bool differentiable = true;
};

/// How the tests of a case differ from the usual ones.
enum Trait : std::uint8_t {
  kLarge = 1,     ///< Sizes that reach the vectorized, multi-block and split paths.
  kExtreme = 2,   ///< Infinities, NaN, and huge and tiny values.
  kIntegers = 4,  ///< Integer and bool dtypes in place of the floating ones.
  kKinked = 8,    ///< The tape differs from finite differences on purpose, so there is no gradcheck.
  kTimed = 16,    ///< The per-op benchmark times it, with larger extents.
  kRandom = 32,   ///< Its values are drawn, so it has tests of its own and is only timed here.
  kReads = 64,    ///< Its shape depends on values, so it cannot be recorded without running.
};

using Arguments = std::array<Tensor, 8>;

struct OpCase {
  std::string_view name;
  Tensor (*function)(const Arguments&) = nullptr;
  std::vector<Input> inputs;
  int traits = 0;
  Family family = Family::unary;

  Tensor operator()(const std::vector<Tensor>& tensors) const;
};

const std::vector<OpCase>& op_cases();

}  // namespace reel::testing
