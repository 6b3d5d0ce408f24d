#include <reel/core/expr.h>
#include <reel/internal/fail.h>

#include <algorithm>

namespace reel::expr {
namespace {

struct Signature {
  const char* name;
  std::size_t arity;
};

#define REEL_SIGNATURE(name, arity) {#name, arity},
constexpr Signature kSignatures[] = {{"variable", 0}, {"constant", 0}, REEL_PRIMITIVES(REEL_SIGNATURE)};
#undef REEL_SIGNATURE

/// Expressions are walked and destroyed recursively.
std::size_t depth_above(std::initializer_list<const Term*> arguments) {
  constexpr std::size_t kMaxDepth = 4096;
  std::size_t depth = 0;
  for (const Term* term : arguments) depth = std::max(depth, term != nullptr ? term->depth + 1 : 0);
  if (depth > kMaxDepth) fail("Expr: an expression may be nested at most {} deep", kMaxDepth);
  return depth;
}

}  // namespace

const char* name_of(Primitive primitive) { return kSignatures[static_cast<std::size_t>(primitive)].name; }
std::size_t arity_of(Primitive primitive) { return kSignatures[static_cast<std::size_t>(primitive)].arity; }

Expr::Expr(double constant) : term_(std::make_shared<Term>(Term{Primitive::constant, {}, constant})) {}

Expr::Expr(Primitive primitive, const Expr& a, const Expr& b, const Expr& c)
    : term_(std::make_shared<Term>(Term{primitive, {a, b, c}, 0, depth_above({a.term(), b.term(), c.term()})})) {}

}  // namespace reel::expr
