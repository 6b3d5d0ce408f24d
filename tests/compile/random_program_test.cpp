// Random programs must mean the same compiled and eager, whatever a plan fuses, drops or reorders.
#include "random_program.h"

#include <algorithm>
#include <array>
#include <string>

#include "support/testing.h"

using namespace reel;
using testing::Program;
using testing::ProgramState;
using testing::random_reals;
using testing::Values;

namespace {

constexpr int kCalls = 12;
/// On the GPU, every new fused kernel has to be compiled.
constexpr std::uint64_t kProgramsOnGpu = 12;

struct Family {
  std::vector<Shape> shapes;
  std::int64_t percent_effects;
  std::uint64_t first_seed;
  std::uint64_t programs_on_cpu;

  /// Seeds are taken in turn, so each shape meets both dtypes.
  [[nodiscard]] const Shape& shape_of(std::uint64_t seed) const { return shapes[seed / 2 % shapes.size()]; }
};

Family aliased_squares() { return {{{4, 4}, {5, 5}, {8, 8}}, 60, 0, 150}; }
Family matrices() { return {{{16, 64}, {7, 13}, {33, 8}, {3, 130}, {24, 1}, {1, 40}}, 15, 1000, 96}; }
Family large_matrices() { return {{{2048, 8}, {3001, 5}, {4099, 1}, {1000, 24}, {5, 1031}, {8, 1024}}, 15, 2000, 12}; }
Family images() { return {{{2, 8, 4, 4}, {3, 5, 7, 3}, {4, 16, 5, 5}, {1, 3, 8, 8}, {5, 24, 1, 1}}, 15, 3000, 60}; }
Family large_images() { return {{{8, 8, 16, 16}, {7, 3, 19, 17}}, 15, 4000, 8}; }
Family aliased_images() { return {{{3, 8, 4, 4}, {2, 3, 5, 5}}, 50, 5000, 40}; }

void append(std::vector<Tensor>& all, const std::vector<Tensor>& more) {
  all.insert(all.end(), more.begin(), more.end());
}

/// Everything that a caller could look at after a series of calls.
Values observe(const Program& program, const Shape& full_shape, const auto& step) {
  manual_seed(program.seed);
  ProgramState state{full_shape, program.dtype};
  const Tensor steady = random_reals(full_shape, program.dtype);
  Values seen;
  for (int call = 0; call < kCalls; ++call) {
    Shape shape = full_shape;
    if (program.seed % 3 == 0 && call >= 4 && call < 8 && shape[0] > 2) --shape[0];
    Tensor fresh = random_reals(shape, program.dtype);
    if (shape.size() == 4 && program.seed % 7 != 0) fresh = fresh.channels_last();

    // The second input is one that stays, a moving window, the first again, or, once the plan is made, a surprise.
    const Tensor kept = steady.narrow(0, 0, shape[0]);
    const std::array seconds{kept, kept, state.window(shape, call % 2, 0), fresh, call == kCalls - 2 ? fresh : kept};
    const Values inputs{{fresh, seconds[program.seed % seconds.size()]}, {testing::random_wholes(shape, DType::f32)}};
    const Values results = step(state, inputs, 0.3 + 0.05 * call);
    append(seen.reals, results.reals);
    append(seen.wholes, results.wholes);

    seen.reals.push_back(fresh.mul_(-1));      // Shows in the results that should be its aliases, and in no others.
    if (call % 4 == 3) state.weight.mul_(-1);  // Shows if a plan keeps something that it made from the old weight.
  }
  append(seen.reals, {steady, state.board, state.carried, state.statistic, state.weight});
  seen.wholes.push_back(state.tally);
  return seen;
}

/// Describes the first pair that differs, since the later ones mostly follow from it.
std::string first_mismatch(const std::vector<Tensor>& actual, const std::vector<Tensor>& expected, double tolerance) {
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const std::string problem = testing::mismatch(actual[i], expected[i], tolerance);
    if (!problem.empty()) return "number " + std::to_string(i) + ": " + problem;
  }
  return {};
}

void check_alike(const Values& actual, const Values& expected, double tolerance) {
  testing::check_no_problem(__FILE__, __LINE__, "reals", first_mismatch(actual.reals, expected.reals, tolerance));
  testing::check_no_problem(__FILE__, __LINE__, "wholes", first_mismatch(actual.wholes, expected.wholes, 0));
}

double tolerance_of(DType dtype) { return dtype == DType::f64 ? 1e-10 : 1e-5; }

void check_compiled_against_eager(const Family& family) {
  const std::uint64_t count =
      default_device() == Device::cpu ? family.programs_on_cpu : std::min(family.programs_on_cpu, kProgramsOnGpu);
  std::uint64_t replayed = 0;
  for (std::uint64_t seed = family.first_seed; seed < family.first_seed + count; ++seed) {
    const Program program{seed, seed % 2 == 0 ? DType::f64 : DType::f32, family.percent_effects};
    const Shape& shape = family.shape_of(seed);
    CAPTURE(seed);
    CAPTURE(shape);
    const auto step = compile(program);
    check_alike(observe(program, shape, step), observe(program, shape, program), tolerance_of(program.dtype));
    replayed += step.stats().replayed;
  }
  CHECK(replayed > count * kCalls / 2);
}

}  // namespace

DEVICE_TEST("random programs match eager: aliased squares") { check_compiled_against_eager(aliased_squares()); }
DEVICE_TEST("random programs match eager: matrices") { check_compiled_against_eager(matrices()); }
DEVICE_TEST("random programs match eager: large matrices") { check_compiled_against_eager(large_matrices()); }
DEVICE_TEST("random programs match eager: images") { check_compiled_against_eager(images()); }
DEVICE_TEST("random programs match eager: large images") { check_compiled_against_eager(large_images()); }
DEVICE_TEST("random programs match eager: aliased images") { check_compiled_against_eager(aliased_images()); }

// If this fails, the generator is at fault, and a mismatch above may be no more than rounding.
TEST_CASE("random programs lose less to f32's rounding than a quarter of their tolerance") {
  const testing::DeviceScope scope{Device::cpu};
  for (const Family& family :
       {aliased_squares(), matrices(), large_matrices(), images(), large_images(), aliased_images()}) {
    for (std::uint64_t seed = family.first_seed + 1; seed < family.first_seed + family.programs_on_cpu; seed += 2) {
      CAPTURE(seed);
      const Program coarse{seed, DType::f32, family.percent_effects}, fine{seed, DType::f64, family.percent_effects};
      const Shape& shape = family.shape_of(seed);
      check_alike(observe(coarse, shape, coarse), observe(fine, shape, fine), tolerance_of(DType::f32) / 4);
    }
  }
}
