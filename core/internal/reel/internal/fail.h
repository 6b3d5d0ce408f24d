#pragma once

#include <fmt/core.h>
#include <reel/core/error.h>
#include <reel/core/tensor.h>

#include <concepts>
#include <string_view>
#include <utility>

namespace reel {

/// Throws an `Error` with a formatted message, which should start with the op's name.
template <class... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error(fmt::format(format, std::forward<Arguments>(arguments)...));
}

template <class T>
concept Printable = std::same_as<T, DType> || std::same_as<T, Device> || std::same_as<T, Dims>;

}  // namespace reel

template <reel::Printable T>
struct fmt::formatter<T> {
  constexpr auto parse(format_parse_context& context) { return context.begin(); }
  auto format(const T& value, format_context& context) const {
    return fmt::format_to(context.out(), "{}", reel::to_string(value));
  }
};
