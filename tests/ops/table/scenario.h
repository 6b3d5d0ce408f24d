#pragma once

#include <string>
#include <vector>

#include "ops/table/op_case.h"

namespace reel::testing {

/// The sizes and values that a case's inputs are given.
enum class Scenario : std::uint8_t {
  plain,
  empty,
  // Tens of thousands to millions of elements, in multiples of 8 and in sizes that nothing divides.
  aligned,
  odd,
  // Small integers in place of the floating inputs.
  i64,
  i32,
  u8,
  boolean,
  // For pointwise ops: every combination of special values.
  specials,
  // For the others: one such value in the first input, or all of it scaled.
  nan,
  infinity,
  negative_infinity,
  huge,
  tiny,
};

constexpr int kScenarioCount = static_cast<int>(Scenario::tiny) + 1;

std::string to_string(Scenario scenario);

bool applies(const OpCase& op, Scenario scenario);

/// Contiguous CPU tensors: f64, or f32 for extreme values, unless the scenario or the domain names another dtype.
/// They come from a hash on the host, so they are the same on every machine. The first 256 real values are distinct,
/// even in bf16, and at least 1/256 from every multiple of 1/2, so finite differences meet no kink.
std::vector<Tensor> make_inputs(const OpCase& op, Scenario scenario = Scenario::plain, std::uint64_t seed = 0);

}  // namespace reel::testing
