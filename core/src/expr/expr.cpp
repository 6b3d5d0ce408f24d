#include <reel/core/expr.h>

namespace reel::expr {
namespace {

struct Signature {
  const char* name;
  std::size_t arity;
};

#define REEL_SIGNATURE(name, arity) {#name, arity},
constexpr Signature kSignatures[] = {{"variable", 0}, {"constant", 0}, REEL_PRIMITIVES(REEL_SIGNATURE)};
#undef REEL_SIGNATURE

}  // namespace

const char* name_of(Primitive primitive) { return kSignatures[static_cast<std::size_t>(primitive)].name; }
std::size_t arity_of(Primitive primitive) { return kSignatures[static_cast<std::size_t>(primitive)].arity; }

Expr::Expr(double constant) : term_(std::make_shared<Term>(Term{Primitive::constant, {}, constant})) {}

Expr::Expr(Primitive primitive, const Expr& a, const Expr& b, const Expr& c)
    : term_(std::make_shared<Term>(Term{primitive, {a, b, c}, 0})) {}

}  // namespace reel::expr
