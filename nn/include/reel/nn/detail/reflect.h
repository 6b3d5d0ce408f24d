#pragma once

#include <reel/nn/detail/kind.h>
#include <reel/nn/detail/node.h>

#include <cstddef>
#include <utility>

// The two things done to every kind of member: walking it and copying it.
namespace reel::nn::detail {

/// `Fields`, which is complete by the time that a `T` has listed its members in one.
template <class T>
using FieldsOf = std::conditional_t<std::is_class_v<T>, Fields, void>;

template <class T>
void walk(void* address, Walker& walker) {
  constexpr Kind kKind = kind_of<T>();
  [[maybe_unused]] T& object = *static_cast<T*>(address);
  if constexpr (kKind == Kind::state) {
    report(walker, object);
  } else if constexpr (kKind == Kind::vector || kKind == Kind::array) {
    for (std::size_t i = 0; i < object.size(); ++i) visit_element(walker, i, node_of(object[i]));
  } else if constexpr (kKind == Kind::optional) {
    if (object) visit_named(walker, {}, node_of(*object));
  } else if constexpr (kKind == Kind::any_layer) {
    visit_named(walker, {}, object.node());
  } else if constexpr (kKind == Kind::listed) {
    FieldsOf<T>(std::addressof(object)).visit_all(walker);
  } else if constexpr (kKind == Kind::aggregate) {
    constexpr std::size_t kCount = count_members<std::remove_const_t<T>>();
    const auto spellings = member_spellings<std::remove_const_t<T>>(std::make_index_sequence<kCount>{});
    bind_members(MemberCount<kCount>{}, object, [&](auto&... members) {
      std::size_t i = 0;
      (visit_spelled(walker, spellings[i++], node_of(members)), ...);
    });
  }
}

template <class T>
std::remove_const_t<T> shallow_copy(T& source) {
  using Copy = std::remove_const_t<T>;
  constexpr Kind kKind = kind_of<T>();
  if constexpr (kKind == Kind::vector) {
    Copy copy;
    copy.reserve(source.size());
    for (auto& element : source) copy.push_back(shallow_copy(element));
    return copy;
  } else if constexpr (kKind == Kind::array) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return Copy{{shallow_copy(source[I])...}};
    }(std::make_index_sequence<std::tuple_size_v<Copy>>{});
  } else if constexpr (kKind == Kind::optional) {
    return source ? Copy(std::in_place, shallow_copy(*source)) : Copy();
  } else if constexpr (kKind == Kind::any_layer) {
    return source.shallow_copy();
  } else if constexpr (kKind == Kind::listed) {
    static_assert(std::is_move_constructible_v<T>, "reel: a class with `fields` must be movable to be cloned");
    // A class that holds layers has no copy constructor and need have no default one, so the only way to a second
    // object is to move twice from the first. The source gets its contents back before anything can throw.
    T contents(std::move(source));
    T copy(std::move(source));  // NOLINT(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
    FieldsOf<T>::replace(std::addressof(source), std::move(contents));  // NOLINT(bugprone-use-after-move)
    FieldsOf<T>(std::addressof(source)).refill(std::addressof(copy));
    return copy;
  } else if constexpr (kKind == Kind::aggregate) {
    return bind_members(MemberCount<count_members<Copy>()>{}, source,
                        [](auto&... members) { return Copy{shallow_copy(members)...}; });
  } else if constexpr (kKind == Kind::refused) {
    __builtin_unreachable();  // `kind_of` has said why this does not compile.
  } else {
    return source;
  }
}

}  // namespace reel::nn::detail
