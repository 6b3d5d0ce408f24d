#include "ops/generate.h"

#include "cpu/kernels.h"
#include "cpu/parallel.h"
#include "cpu/tiles.h"

namespace reel::cpu {
namespace {

using element::Sequence;

template <Sequence kSequence, class T>
void generate(Arguments arguments, std::int64_t count) {
  const auto seed = arguments[0].number<element::u64>();
  const auto draw = arguments[1].number<element::u64>();
  auto* out = static_cast<T*>(arguments[2].data);
  parallel_for(ceil_div(count, 4), 8 * count, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t quad = begin; quad < end; ++quad) {
      const element::Quad<T> values = element::generate_quad<kSequence, T>(quad, seed, draw);
      for (std::int64_t i = 0; i < 4 && 4 * quad + i < count; ++i) out[4 * quad + i] = values.lanes[i];
    }
  });
}

}  // namespace

KernelPtr generate_kernel(const Instruction& instruction) {
  const ops::Generate& op = *instruction.op.as<ops::Generate>();
  const auto function = with_element_type(op.dtype, [&]<class T>(T) {
    if constexpr (element::kIsFloating<T>) {
      if (op.sequence == Sequence::uniform) return &generate<Sequence::uniform, T>;
      if (op.sequence == Sequence::normal) return &generate<Sequence::normal, T>;
    }
    return op.sequence == Sequence::bits ? &generate<Sequence::bits, element::i64> : &generate<Sequence::positions, T>;
  });
  return make_kernel("generate", 0, [function, count = numel(op.shape)](Arguments arguments, std::byte* /*workspace*/) {
    function(arguments, count);
  });
}

}  // namespace reel::cpu
