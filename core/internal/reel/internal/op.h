#pragma once

#include <reel/core/inline_vector.h>
#include <reel/core/tensor.h>

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <new>
#include <span>
#include <type_traits>

namespace reel {

constexpr std::size_t kMaxResults = 4;

using Inputs = std::span<const Tensor>;
using Results = InlineVector<Tensor, kMaxResults>;
using ResultSpecs = InlineVector<TensorSpec, kMaxResults>;

/// What `Autocast` does to an op's inputs.
enum class Precision : std::uint8_t { keep, lower, full };

/// A double among an op's attributes, which are compared as bytes.
class Real {
 public:
  Real(double value) : bits_(std::bit_cast<std::uint64_t>(value)) {}
  operator double() const { return std::bit_cast<double>(bits_); }

 private:
  std::uint64_t bits_;
};

/// A set of an op's inputs or results, by position. Positions past the last bit share it.
class Positions {
 public:
  constexpr Positions() = default;
  constexpr Positions(std::initializer_list<std::size_t> positions) {
    for (const std::size_t position : positions) add(position);
  }
  constexpr void add(std::size_t position, bool present = true) { bits_ |= present ? bit(position) : 0; }
  [[nodiscard]] constexpr bool has(std::size_t position) const { return (bits_ & bit(position)) != 0; }
  [[nodiscard]] constexpr bool empty() const { return bits_ == 0; }

 private:
  static constexpr std::uint32_t bit(std::size_t position) { return 1U << (position < 31 ? position : 31); }
  std::uint32_t bits_ = 0;
};

/// The tensors that an op's `vjp` reads, and a tape must therefore keep.
struct Saved {
  Positions inputs{};
  Positions results{};

  /// For a product, in which each of the first two inputs' gradients reads the other input.
  static constexpr Saved each_for_the_other(Positions needed) {
    Saved saved;
    saved.inputs.add(0, needed.has(1));
    saved.inputs.add(1, needed.has(0));
    return saved;
  }
};

/// Where a tensor goes within a longer dimension of `size`: its element i lands at `start + i * step`.
struct Placement {
  std::size_t dim = 0;
  std::int64_t start = 0;
  std::int64_t step = 1;
  std::int64_t size = 0;
};

/// An op's view of the backward pass.
class Backward {
 public:
  [[nodiscard]] virtual std::size_t input_count() const = 0;
  [[nodiscard]] virtual bool needs(std::size_t input) const = 0;
  [[nodiscard]] virtual const TensorSpec& input_spec(std::size_t input) const = 0;
  [[nodiscard]] virtual const Tensor& input(std::size_t input) const = 0;
  [[nodiscard]] virtual const Tensor& result(std::size_t result) const = 0;
  /// Undefined for a result that the loss does not depend on; at least one is defined.
  [[nodiscard]] virtual const Tensor& gradient(std::size_t result) const = 0;
  /// Adds to an input's gradient. The tape undoes any broadcasting and type promotion, so no op can forget to.
  virtual void give(std::size_t input, Tensor gradient) = 0;
  /// The same for a slice of the input, whose shape and type `gradient` has. The tape joins the slices in one pass.
  virtual void give_part(std::size_t input, Tensor gradient, const Placement& placement) = 0;

 protected:
  ~Backward() = default;
};

/// An op, as a small value. It wraps a struct of attributes without padding, whose bytes are its identity, with:
///
///   name()                      for errors and profiles
///   infer(inputs)               checks the inputs and describes the results; or else
///   evaluate(input)             makes the result without a kernel, as views do
///   precision()                 optional: its rule under `Autocast`
///   saves(needed), vjp(pass)    optional: its gradient, written in ordinary ops
///   decompose(inputs, targets)  optional: the same work in smaller ops, for wherever it has no kernel
///   repeat(inputs, kept)        optional, with targets: its results again, from those that it saves
///   kIsShorthand                optional: true if no back end has a kernel, so that plans may spell it out
///
/// An op with `decompose` but no `vjp` is differentiated through its decomposition.
class Op {
 public:
  static constexpr std::size_t kMaxWords = 12;

  struct Type {
    std::size_t words = 0;
    bool is_shorthand = false;
    const char* (*name)(const void*) = nullptr;
    ResultSpecs (*infer)(const void*, Inputs) = nullptr;
    Tensor (*evaluate)(const void*, const Tensor&) = nullptr;
    Precision (*precision)(const void*) = nullptr;
    Saved (*saves)(const void*, Positions) = nullptr;
    void (*vjp)(const void*, Backward&) = nullptr;
    Results (*decompose)(const void*, Inputs, Inputs) = nullptr;
    Results (*repeat)(const void*, Inputs, Inputs) = nullptr;
  };

  Op() = default;
  Op(const Type* type, const std::int64_t* words) : type_(type) {
    std::memcpy(words_.data(), words, type->words * sizeof(std::int64_t));
  }
  template <class T>
    requires requires(const T& attributes) { attributes.name(); } && (!std::is_same_v<T, Op>)
  Op(const T& attributes) : type_(&kTypeOf<T>) {
    static_assert(sizeof(T) <= sizeof(words_));
    static_assert(std::is_empty_v<T> || std::has_unique_object_representations_v<T>, "attributes have padding");
    if constexpr (!std::is_empty_v<T>) std::memcpy(words_.data(), &attributes, sizeof(T));
  }

  /// The attributes if the op is a `T`, otherwise null.
  template <class T>
  [[nodiscard]] const T* as() const {
    return type_ == &kTypeOf<T> ? &self<T>(words_.data()) : nullptr;
  }

  [[nodiscard]] const Type& type() const { return *type_; }
  [[nodiscard]] std::span<const std::int64_t> words() const { return {words_.data(), type_->words}; }

  [[nodiscard]] const char* name() const { return type_->name(words_.data()); }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const { return type_->infer(words_.data(), inputs); }
  [[nodiscard]] Tensor evaluate(const Tensor& input) const { return type_->evaluate(words_.data(), input); }
  [[nodiscard]] Precision precision() const {
    return type_->precision != nullptr ? type_->precision(words_.data()) : Precision::keep;
  }
  [[nodiscard]] Saved saves(Positions needed) const {
    return type_->saves != nullptr ? type_->saves(words_.data(), needed) : Saved{};
  }
  void vjp(Backward& pass) const { type_->vjp(words_.data(), pass); }
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const {
    return type_->decompose(words_.data(), inputs, targets);
  }
  [[nodiscard]] Results repeat(Inputs inputs, Inputs kept) const { return type_->repeat(words_.data(), inputs, kept); }

 private:
  template <class T>
  static const T& self(const void* words) {
    return *std::launder(static_cast<const T*>(words));
  }

  template <class T>
  static constexpr Type describe() {
    Type type{.words = (sizeof(T) + 7) / 8, .name = [](const void* op) { return self<T>(op).name(); }};
    if constexpr (requires { &T::evaluate; }) {
      type.evaluate = [](const void* op, const Tensor& input) { return self<T>(op).evaluate(input); };
    } else {
      type.infer = [](const void* op, Inputs inputs) { return self<T>(op).infer(inputs); };
    }
    if constexpr (requires { T::kIsShorthand; }) type.is_shorthand = T::kIsShorthand;
    if constexpr (requires { &T::precision; }) type.precision = [](const void* op) { return self<T>(op).precision(); };
    if constexpr (requires { &T::saves; }) {
      type.saves = [](const void* op, Positions needed) { return self<T>(op).saves(needed); };
    }
    if constexpr (requires { &T::vjp; }) type.vjp = [](const void* op, Backward& pass) { self<T>(op).vjp(pass); };
    if constexpr (requires { &T::decompose; }) {
      type.decompose = [](const void* op, Inputs in, Inputs targets) { return self<T>(op).decompose(in, targets); };
    }
    if constexpr (requires { &T::repeat; }) {
      type.repeat = [](const void* op, Inputs inputs, Inputs kept) { return self<T>(op).repeat(inputs, kept); };
    }
    return type;
  }

  template <class T>
  static constexpr Type kTypeOf = describe<T>();

  const Type* type_ = nullptr;
  std::array<std::int64_t, kMaxWords> words_{};
};

}  // namespace reel
