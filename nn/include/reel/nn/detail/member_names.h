#pragma once

#include <reel/nn/detail/bind_members.h>

#include <array>
#include <cstddef>
#include <memory>
#include <utility>

// A compiler spells out a template's arguments in __PRETTY_FUNCTION__, and the address of a member is spelled
// with the member's name at its end.
namespace reel::nn::detail {

/// Room for a `T` that is never constructed: only addresses in it are taken. Unlike an `extern` declaration,
/// it also serves types that are local to a function or a file.
template <class T>
union Specimen {
  constexpr Specimen() : nothing() {}
  ~Specimen() {}  // NOLINT(modernize-use-equals-default): the default one is deleted.

  char nothing;
  T object;
};

template <class T>
inline Specimen<T> specimen;

struct AddressesOf {
  template <class... Members>
  constexpr std::array<const void*, sizeof...(Members)> operator()(Members&... members) const {
    return {std::addressof(members)...};
  }
};

template <class T, std::size_t Count>
constexpr auto member_addresses() {
  return bind_members(MemberCount<Count>{}, specimen<T>.object, AddressesOf{});
}

/// Binding a reference member reads it, which no constant expression may do to the specimen.
template <class T, std::size_t Count>
constexpr bool has_reference() {
  return !requires { typename MemberCount<member_addresses<T, Count>().size()>; };
}

/// Before version 18, clang takes a member's address as a template argument only inside a class.
struct Address {
  const void* pointer;
};

template <Address Member>
const char* spelling_of() {
  return __PRETTY_FUNCTION__;
}

/// For each member, a text whose last identifier is the member's name.
template <class T, std::size_t... I>
std::array<const char*, sizeof...(I)> member_spellings(std::index_sequence<I...> /*members*/) {
  constexpr auto kAddresses = member_addresses<T, sizeof...(I)>();
  return {spelling_of<Address{kAddresses[I]}>()...};
}

}  // namespace reel::nn::detail
