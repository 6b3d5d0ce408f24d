#include <algorithm>
#include <map>

#include "ops/map.h"
#include "ops/matmul.h"
#include "plan/passes/dataflow.h"
#include "plan/passes/editor.h"
#include "plan/passes/passes.h"

// Tensor cores are several times slower on rows that are not whole vectors. The copies to and from padded matrices fuse
// with the formulas around them, and one copy serves every product that reads it.
namespace reel::plan {
namespace {

constexpr std::int64_t kUnit = kVectorBytes / 2;
/// A thinner product takes too few operations for each byte to pay for a copy.
constexpr std::int64_t kLeastSide = 128;

bool gains(const Instruction& product) {
  const auto is_large = [](const Access& x) {
    return x.shape.size() <= 2 && is_half(x.dtype) && std::ranges::min(x.shape) >= kLeastSide;
  };
  const auto is_ragged = [](const Access& x) { return x.shape.back() % kUnit != 0; };
  return std::ranges::all_of(product.operands, is_large) && std::ranges::any_of(product.operands, is_ragged);
}

Access part_of(Access whole, std::size_t dim, std::int64_t start, std::int64_t end) {
  whole.offset += start * whole.strides[dim] * size_of(whole.dtype);
  whole.shape[dim] = end - start;
  return whole;
}

Access corner_of(Access whole, const Shape& shape) {
  whole.shape = shape;
  return whole;
}

class Padder {
 public:
  explicit Padder(Program& program) : program_(program), flow_(program), editor_(program) {}

  void run() {
    for (std::size_t index = 0; index < program_.instructions.size(); ++index) {
      Instruction& product = program_.instructions[index];
      if (product.op.as<ops::Matmul>() == nullptr || !gains(product)) continue;
      // Only a size that is some operand's row length needs padding, but then wherever it occurs.
      Dims ragged;
      for (const Access& operand : product.operands) ragged.push_back(operand.shape.back());
      for (std::size_t i = 0; i < product.operands.size(); ++i) {
        Access& operand = product.operands[i];
        Shape shape = operand.shape;
        for (std::int64_t& size : shape) size = std::ranges::count(ragged, size) > 0 ? round_up(size, kUnit) : size;
        if (shape == operand.shape) continue;
        operand = i < product.input_count ? padded_input(operand, shape, index) : padded_result(operand, shape, index);
      }
    }
    editor_.commit();
  }

 private:
  [[nodiscard]] Instruction copy(const Access& from, const Access& to) const {
    return {ops::Map::in_place_of(ops::identity()), program_.device, {from, to}, 1, 1};
  }

  Access padded_input(const Access& input, const Shape& shape, std::size_t user) {
    Key key;
    key.write_operand(input, false, input.slot, input.offset);
    key.write(static_cast<std::int64_t>(flow_.producer(input, user)));
    for (const std::int64_t size : shape) key.write(size);
    const auto [entry, is_new] = made_.try_emplace({key.words().begin(), key.words().end()});
    if (!is_new) return entry->second;
    const Access& padded = entry->second = program_.add_temporary(dense_spec(shape, input.dtype, input.device));
    editor_.insert_before(user, copy(input, corner_of(padded, input.shape)));
    for (std::size_t dim = 0; dim < shape.size(); ++dim) {
      if (shape[dim] == input.shape[dim]) continue;
      editor_.insert_before(user, copy(program_.add_constant(0), part_of(padded, dim, input.shape[dim], shape[dim])));
    }
    return padded;
  }

  Access padded_result(const Access& result, const Shape& shape, std::size_t maker) {
    const Access padded = program_.add_temporary(dense_spec(shape, result.dtype, result.device));
    editor_.insert_after(maker, copy(corner_of(padded, result.shape), result));
    return padded;
  }

  Program& program_;
  Dataflow flow_;
  Editor editor_;
  std::map<std::vector<std::int64_t>, Access> made_;
};

}  // namespace

void pad_products(Program& program) { Padder(program).run(); }

}  // namespace reel::plan
