#pragma once

#include <cstddef>

namespace reel::nn::detail {

template <std::size_t>
struct MemberCount {};

// bind_members(MemberCount<N>{}, object, use) returns use(member1, ..., memberN). C++20 has no variadic structured
// binding, so there is one overload for each count. A wrong count cannot compile.

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#define REEL_BIND(count, ...)                                         \
  template <class T, class Use>                                       \
  constexpr auto bind_members(MemberCount<count>, T& object, Use use) { \
    auto& [__VA_ARGS__] = object;                                     \
    return use(__VA_ARGS__);                                          \
  }
#define REEL_EIGHT(x) x##1, x##2, x##3, x##4, x##5, x##6, x##7, x##8,
#define REEL_BIND_EIGHT(before, x, ...)                                       \
  REEL_BIND(before + 1, __VA_ARGS__ x##1)                                     \
  REEL_BIND(before + 2, __VA_ARGS__ x##1, x##2)                               \
  REEL_BIND(before + 3, __VA_ARGS__ x##1, x##2, x##3)                         \
  REEL_BIND(before + 4, __VA_ARGS__ x##1, x##2, x##3, x##4)                   \
  REEL_BIND(before + 5, __VA_ARGS__ x##1, x##2, x##3, x##4, x##5)             \
  REEL_BIND(before + 6, __VA_ARGS__ x##1, x##2, x##3, x##4, x##5, x##6)       \
  REEL_BIND(before + 7, __VA_ARGS__ x##1, x##2, x##3, x##4, x##5, x##6, x##7) \
  REEL_BIND(before + 8, __VA_ARGS__ x##1, x##2, x##3, x##4, x##5, x##6, x##7, x##8)

REEL_BIND_EIGHT(0, a, )
REEL_BIND_EIGHT(8, b, REEL_EIGHT(a))
REEL_BIND_EIGHT(16, c, REEL_EIGHT(a) REEL_EIGHT(b))
REEL_BIND_EIGHT(24, d, REEL_EIGHT(a) REEL_EIGHT(b) REEL_EIGHT(c))
REEL_BIND_EIGHT(32, e, REEL_EIGHT(a) REEL_EIGHT(b) REEL_EIGHT(c) REEL_EIGHT(d))
REEL_BIND_EIGHT(40, f, REEL_EIGHT(a) REEL_EIGHT(b) REEL_EIGHT(c) REEL_EIGHT(d) REEL_EIGHT(e))
REEL_BIND_EIGHT(48, g, REEL_EIGHT(a) REEL_EIGHT(b) REEL_EIGHT(c) REEL_EIGHT(d) REEL_EIGHT(e) REEL_EIGHT(f))
REEL_BIND_EIGHT(56, h, REEL_EIGHT(a) REEL_EIGHT(b) REEL_EIGHT(c) REEL_EIGHT(d) REEL_EIGHT(e) REEL_EIGHT(f) REEL_EIGHT(g))

#undef REEL_BIND_EIGHT
#undef REEL_EIGHT
#undef REEL_BIND
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

}  // namespace reel::nn::detail
