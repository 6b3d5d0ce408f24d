#pragma once

#include <reel/nn/detail/count_members.h>
#include <reel/nn/detail/member_names.h>
#include <reel/nn/state.h>

#include <array>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace reel::nn {
class Fields;
}

// Decides what a type is to a model, and says why where it cannot be part of one.
namespace reel::nn::detail {

class AnyLayer;

enum class Kind : std::uint8_t { setting, state, vector, array, optional, any_layer, listed, aggregate, refused };

template <class T, class... Choices>
concept OneOf = (std::same_as<T, Choices> || ...);

template <class T>
constexpr bool kSetting =
    std::is_arithmetic_v<T> || std::is_enum_v<T> || OneOf<T, std::string_view, Size2, Dims, Scalar>;
/// Strings, and the standard containers of settings.
template <class T>
  requires requires { typename T::allocator_type; }
constexpr bool kSetting<T> = kSetting<typename T::value_type>;
template <class First, class Second>
constexpr bool kSetting<std::pair<First, Second>> = kSetting<std::remove_const_t<First>> && kSetting<Second>;
template <class T, std::size_t Size>
constexpr bool kSetting<std::array<T, Size>> = kSetting<T>;
template <class T>
constexpr bool kSetting<std::optional<T>> = kSetting<T>;

template <class T>
constexpr Kind kContainerKind = Kind::refused;
template <class T>
constexpr Kind kContainerKind<std::vector<T>> = Kind::vector;
template <class T, std::size_t Size>
constexpr Kind kContainerKind<std::array<T, Size>> = Kind::array;
template <class T>
constexpr Kind kContainerKind<std::optional<T>> = Kind::optional;

/// Makes a static_assert wait for `T`.
template <class T>
constexpr bool kAllowed = false;

template <class Owner>
Owner* owner_of(void (Owner::*fields)(Fields&));

template <class Model>
constexpr Kind check_listed() {
  if constexpr (!requires { owner_of(&Model::fields); }) {
    static_assert(kAllowed<Model>, "reel: declare `fields` as `void fields(nn::Fields& field)`");
  } else if constexpr (sizeof(*owner_of(&Model::fields)) != sizeof(Model)) {
    static_assert(kAllowed<Model>,
                  "reel: this class adds members to its base, so it needs a `fields` function of its own, which "
                  "calls the base's");
  } else {
    return Kind::listed;
  }
  return Kind::refused;
}

template <class Model>
constexpr Kind check_aggregate() {
  constexpr std::size_t kCount = count_members<Model>();
  if constexpr (kCount == 0 || kCount > kMaxMembers) {
    static_assert(kAllowed<Model>,
                  "reel: cannot find the members of this struct. It may have at most 64, and no reference or C array "
                  "among them; group some in a nested struct, or list them in a `fields` function");
  } else if constexpr (has_base<Model>(std::make_index_sequence<kCount>{})) {
    static_assert(kAllowed<Model>,
                  "reel: a model struct cannot have a base class. Make the base a member, or list all members in a "
                  "`fields` function");
  } else if constexpr (has_c_array<Model>(std::make_index_sequence<kCount>{})) {
    static_assert(kAllowed<Model>, "reel: a C array cannot be a member of a model. Use std::array");
  } else if constexpr (has_reference<Model, kCount>()) {
    static_assert(kAllowed<Model>,
                  "reel: a reference cannot be a member of a model. Hold the layer itself, and share weights with "
                  "`b.weight = a.weight`");
  } else {
    return Kind::aggregate;
  }
  return Kind::refused;
}

template <class Member>
constexpr Kind kind_of() {
  using T = std::remove_const_t<Member>;
  if constexpr (kSetting<T> || std::is_empty_v<T>) {
    return Kind::setting;
  } else if constexpr (std::is_base_of_v<Tensor, T> && !OneOf<T, Parameter, Buffer>) {
    static_assert(kAllowed<T>,
                  "reel: a bare Tensor cannot be a member of a model. Use nn::Parameter if it is trained, and "
                  "nn::Buffer if it is not");
  } else if constexpr (std::is_pointer_v<T> || requires { typename T::element_type; }) {
    static_assert(kAllowed<T>,
                  "reel: a pointer cannot be a model or a member of one. Hold the value itself, in std::optional if "
                  "it may be absent");
  } else if constexpr (std::is_array_v<T>) {
    static_assert(kAllowed<T>, "reel: a C array cannot be a member of a model. Use std::array");
  } else if constexpr (std::is_const_v<Member> && !std::is_aggregate_v<T>) {
    static_assert(kAllowed<T>, "reel: only settings can be const members of a model. nn::freeze stops training");
  } else if constexpr (OneOf<T, Parameter, ParameterDict, Buffer, Mode>) {
    return Kind::state;
  } else if constexpr (kContainerKind<T> != Kind::refused) {
    return kContainerKind<T>;
  } else if constexpr (std::same_as<T, AnyLayer>) {
    return Kind::any_layer;
  } else if constexpr (requires(T& model, Fields& field) { model.fields(field); }) {
    return check_listed<T>();
  } else if constexpr (std::is_class_v<T> && std::is_aggregate_v<T> && !requires { std::tuple_size<T>::value; }) {
    return check_aggregate<T>();
  } else {
    static_assert(kAllowed<T>,
                  "reel: cannot look inside this type. A model is a plain struct of layers, nn::Parameter, nn::Buffer, "
                  "other models, settings, and std::vector, std::array or std::optional of them. A class with "
                  "constructors or private members lists them in a public `void fields(nn::Fields& field)`");
  }
  return Kind::refused;
}

}  // namespace reel::nn::detail
