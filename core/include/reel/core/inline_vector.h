#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <utility>

namespace reel {

namespace detail {
[[noreturn]] void throw_over_capacity(std::size_t capacity);
}

/// A vector of at most `Capacity` elements that never allocates. Unused places hold `T{}`, so equal vectors of
/// integers are equal byte for byte.
template <class T, std::size_t Capacity>
class InlineVector {
 public:
  using value_type = T;

  InlineVector() = default;
  InlineVector(std::initializer_list<T> values) {
    for (const T& value : values) push_back(value);
  }
  template <class Range>
    requires std::convertible_to<typename Range::value_type, T>
  explicit InlineVector(const Range& values) {
    for (const auto& value : values) push_back(value);
  }

  static InlineVector filled(std::size_t count, const T& value) {
    InlineVector result;
    while (result.size() < count) result.push_back(value);
    return result;
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  T* data() { return values_.data(); }
  [[nodiscard]] const T* data() const { return values_.data(); }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] const T* end() const { return data() + size_; }
  T& operator[](std::size_t index) { return values_[index]; }
  const T& operator[](std::size_t index) const { return values_[index]; }
  T& back() { return values_[size_ - 1]; }
  [[nodiscard]] const T& back() const { return values_[size_ - 1]; }

  void push_back(T value) {
    if (size_ == Capacity) detail::throw_over_capacity(Capacity);
    values_[size_++] = std::move(value);
  }
  void insert(std::size_t index, T value) {
    push_back(std::move(value));
    for (std::size_t i = size_ - 1; i > index; --i) std::swap(values_[i], values_[i - 1]);
  }
  void erase(std::size_t index) {
    for (std::size_t i = index; i + 1 < size_; ++i) values_[i] = std::move(values_[i + 1]);
    values_[--size_] = T{};
  }

  friend bool operator==(const InlineVector& a, const InlineVector& b) {
    if (a.size_ != b.size_) return false;
    for (std::size_t i = 0; i < a.size_; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

 private:
  std::size_t size_ = 0;
  std::array<T, Capacity> values_{};
};

}  // namespace reel
