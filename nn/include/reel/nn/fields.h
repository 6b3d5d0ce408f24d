#pragma once

#include <reel/nn/detail/node.h>
#include <reel/nn/detail/reflect.h>

#include <cstddef>
#include <new>
#include <string>
#include <string_view>
#include <type_traits>
#include <typeinfo>
#include <vector>

namespace reel::nn {

/// How a class with constructors or private members says what it holds:
///
///     void fields(nn::Fields& field) {
///       field("conv", conv_);
///       field("stride", stride_);
///       field.ignore(cache_);
///     }
///
/// Every member must appear, so that none is forgotten: using a model whose list has a gap throws.
class Fields {
 public:
  /// Lists a member under `name`, its part of a checkpoint key. An empty name adds no part.
  template <class Member>
  void operator()(std::string_view name, Member& member) {
    Field field{std::string(name), detail::node_of(member), sizeof(Member)};
    if constexpr (std::is_const_v<Member> || std::is_trivially_copyable_v<Member>) {
      field.refill = &keep;
    } else if constexpr (std::is_move_constructible_v<Member>) {
      field.refill = [](void* source, void* target) {
        replace(target, detail::shallow_copy(*static_cast<Member*>(source)));
      };
    }
    add(std::move(field));
  }

  /// Lists a member of any type that is no part of the model's state. `nn::clone` copies it as C++ would.
  template <class Member>
  void ignore(Member& member) {
    Field field{{}, {const_cast<void*>(static_cast<const void*>(std::addressof(member))), nullptr}, sizeof(Member)};
    if constexpr (std::is_const_v<Member> || std::is_trivially_copyable_v<Member>) {
      field.refill = &keep;
    } else if constexpr (std::is_copy_constructible_v<Member>) {
      field.refill = [](void* source, void* target) { replace(target, Member(*static_cast<Member*>(source))); };
    }
    add(std::move(field));
  }

 private:
  template <class T>
  friend void detail::walk(void* address, detail::Walker& walker);
  template <class T>
  friend std::remove_const_t<T> detail::shallow_copy(T& source);

  struct Field {
    std::string name;
    detail::Node node;  ///< Its `walk` is null if the member is ignored.
    std::size_t size = 0;
    /// Makes the moved-from member at `target` a shallow copy of that at `source`. Null if it cannot be copied.
    void (*refill)(void* source, void* target) = nullptr;
  };

  struct Owner {
    const std::type_info* type;
    void* address;
    std::size_t size;
    std::size_t alignment;
    bool polymorphic;
  };

  template <class Model>
  explicit Fields(Model* model)
      : owner_{&typeid(Model), model, sizeof(Model), alignof(Model), std::is_polymorphic_v<Model>} {
    model->fields(*this);
    require_complete();
  }

  /// For members that a move copies anyway.
  static void keep(void* /*source*/, void* /*target*/) {}

  template <class T>
  static void replace(void* target, T&& value) noexcept {
    static_cast<T*>(target)->~T();
    ::new (target) T(std::forward<T>(value));
  }

  void add(Field field);
  [[nodiscard]] std::size_t offset_of(const Field& field) const;
  void require_complete() const;
  void visit_all(detail::Walker& walker) const;
  /// Turns `shell`, a moved-from object of the owner's type, into a shallow copy of the owner.
  void refill(void* shell) const;

  Owner owner_;
  std::vector<Field> fields_;
};

}  // namespace reel::nn
