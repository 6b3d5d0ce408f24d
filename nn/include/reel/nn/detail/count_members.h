#pragma once

#include <concepts>
#include <cstddef>
#include <utility>

// Finds the shape of an aggregate by asking which initializer lists it accepts.
namespace reel::nn::detail {

constexpr std::size_t kMaxMembers = 64;

/// Initializes a member of any type. The qualifiers make a value the better match where both conversions fit.
struct AnyValue {
  template <class T>
  operator T() const&& {
    __builtin_unreachable();
  }
  template <class T>
  operator T&() const& {
    __builtin_unreachable();
  }
};

template <class Derived>
struct AnyBaseOf {
  template <class T>
    requires(std::is_base_of_v<T, Derived> && !std::same_as<T, Derived>)
  operator T() const&& {
    __builtin_unreachable();
  }
};

template <std::size_t>
using AnyValueAt = AnyValue;

template <class T, std::size_t... I>
constexpr bool takes_values(std::index_sequence<I...> /*values*/) {
  return requires { T{AnyValueAt<I>{}...}; };
}

/// Too few initializers fail as well as too many, where a member has no default, so this looks for the end of a run.
template <class T, std::size_t Count>
concept TakesNoMoreThan =
    takes_values<T>(std::make_index_sequence<Count>{}) && !takes_values<T>(std::make_index_sequence<Count + 1>{});

/// The most initializers that `T` takes, or `kMaxMembers + 1` if that is more.
template <class T, std::size_t Count = 0>
constexpr std::size_t count_members() {
  if constexpr (Count > kMaxMembers || TakesNoMoreThan<T, Count>) {
    return Count;
  } else {
    return count_members<T, Count + 1>();
  }
}

/// A base class takes the first initializer.
template <class T, std::size_t First, std::size_t... I>
constexpr bool has_base(std::index_sequence<First, I...> /*members*/) {
  return requires { T{AnyBaseOf<T>{}, AnyValueAt<I>{}...}; };
}

/// Between braces a C array takes one initializer for each element, which parentheses do not allow.
template <class T, std::size_t... I>
constexpr bool has_c_array([[maybe_unused]] std::index_sequence<I...> members) {
#ifdef __cpp_aggregate_paren_init
  return sizeof...(I) > 1 && !requires { T(AnyValueAt<I>{}...); };
#else
  return false;  // Binding the members still fails, with the compiler's own message.
#endif
}

}  // namespace reel::nn::detail
