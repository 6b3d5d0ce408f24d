#include <reel/core/random.h>
#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>
#include <reel/internal/tensor_impl.h>

#include <mutex>
#include <numeric>

#include "ops/generate.h"

namespace reel {
namespace {

using element::Sequence;

struct DefaultGenerator {
  std::mutex mutex;
  Generator generator;
  std::uint64_t seedings = 0;
};
constinit DefaultGenerator global;

Tensor generate(const char* op, Sequence sequence, const Shape& shape, DType dtype, const RandomOptions& options) {
  check_shape(op, shape);
  if (sequence != Sequence::bits && !is_floating(dtype)) fail("{}: got {}, but a floating type is needed", op, dtype);
  const Generator state = ops::take_draw(options.generator);
  return call(ops::Generate{shape, sequence, dtype, ops::device_of(options.device)}, number(state.seed),
              number(state.draws));
}

/// Values go by logical position, so that a model starts from the same weights in any layout.
Tensor generate_like(const char* op, Sequence sequence, const Tensor& x, DType dtype) {
  return with_layout_of(generate(op, sequence, x.shape(), dtype, {.device = x.device()}), x.spec());
}

/// The integers in [low, high] must all be exact in `dtype`.
void require_exact(const char* op, std::int64_t low, std::int64_t high, DType dtype) {
  constexpr int kDigits[] = {53, 24, 8, 11, 63, 31, 8, 1};
  const auto limit = static_cast<std::int64_t>((std::uint64_t{1} << kDigits[static_cast<std::size_t>(dtype)]) - 1);
  const std::int64_t lowest = dtype >= DType::u8 ? 0 : -limit - 1;
  if (low < lowest || high > limit) fail("{}: {} cannot hold the integers from {} to {}", op, dtype, low, high);
}

void fill_affine(const Tensor& target, const Tensor& draws, double scale, double shift) {
  const auto affine = [](X draw, X factor, X offset) { return draw * factor + offset; };
  map_into(expr::formula({"rand"}, affine), std::array{draws, number(scale), number(shift)}, {&target, 1});
}

}  // namespace

Generator ops::take_draw(Generator* generator) {
  const std::scoped_lock lock(global.mutex);
  Generator& source = generator != nullptr ? *generator : global.generator;
  return {source.seed, source.draws++};
}

ops::Seeding ops::current_seeding() {
  const std::scoped_lock lock(global.mutex);
  return {global.generator.seed, global.seedings};
}

void manual_seed(std::uint64_t seed) {
  const std::scoped_lock lock(global.mutex);
  global.generator = {seed, 0};
  ++global.seedings;
}

Generator fork_generator() {
  const Generator state = ops::take_draw();
  return {element::philox(0, state.draws, state.seed).first, 0};
}

Tensor rand(const Shape& shape, const RandomOptions& options) {
  return generate("rand", Sequence::uniform, shape, options.dtype.value_or(DType::f32), options);
}

Tensor randn(const Shape& shape, const RandomOptions& options) {
  return generate("randn", Sequence::normal, shape, options.dtype.value_or(DType::f32), options);
}

Tensor randint(std::int64_t low, std::int64_t high, const Shape& shape, const RandomOptions& options) {
  // 63 random bits modulo a range this small are biased by less than one part in 2^15.
  constexpr std::int64_t kMaxRange = std::int64_t{1} << 48;
  std::int64_t range = 0;
  if (high <= low) fail("randint: the range [{}, {}) is empty", low, high);
  if (__builtin_sub_overflow(high, low, &range) || range > kMaxRange) {
    fail("randint: the range [{}, {}) is too wide: the limit is 2^48 values", low, high);
  }
  const DType dtype = options.dtype.value_or(DType::i64);
  require_exact("randint", low, high - 1, dtype);
  return map_to(
      dtype, {"randint"}, [](X bits, X first, X count) { return first + mod(bits, count); },
      generate("randint", Sequence::bits, shape, DType::i64, options), low, range);
}

Tensor randint(std::int64_t high, const Shape& shape, const RandomOptions& options) {
  return randint(0, high, shape, options);
}

// The Fisher-Yates shuffle is serial, so it runs on the host.
Tensor randperm(std::int64_t count, const RandomOptions& options) {
  check_shape("randperm", {count});
  const DType dtype = options.dtype.value_or(DType::i64);
  require_exact("randperm", 0, count - 1, dtype);
  const Generator state = ops::take_draw(options.generator);
  std::vector<std::int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t i = 1; i < order.size(); ++i) {
    std::swap(order[i], order[element::philox(i, state.draws, state.seed).first % (i + 1)]);
  }
  return from_host(order.data(), DType::i64, {count}, {.dtype = dtype, .device = options.device});
}

Tensor rand_like(const Tensor& x) { return generate_like("rand_like", Sequence::uniform, x, x.dtype()); }
Tensor randn_like(const Tensor& x) { return generate_like("randn_like", Sequence::normal, x, x.dtype()); }

const Tensor& Tensor::uniform_(double low, double high) const {
  require_floating("uniform_", "the target", *this);
  if (!(low <= high)) fail("uniform_: the range [{}, {}) is empty", low, high);
  fill_affine(*this, rand_like(*this), high - low, low);
  return *this;
}

const Tensor& Tensor::normal_(double mean, double deviation) const {
  require_floating("normal_", "the target", *this);
  if (!(deviation >= 0)) fail("normal_: the deviation is {}, but must not be negative", deviation);
  fill_affine(*this, generate_like("normal_", Sequence::normal, *this, widened(dtype())), deviation, mean);
  return *this;
}

}  // namespace reel
