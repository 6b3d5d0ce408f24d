#pragma once

#include <algorithm>
#include <cstdint>
#include <list>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace reel {

/// A bounded map from strings of words to values, which forgets the entry that was used longest ago.
template <class Value>
class LruCache {
 public:
  using Words = std::span<const std::int64_t>;

  explicit LruCache(std::size_t capacity) : capacity_(capacity) {}

  /// The value of `key`, which is default-constructed if the key is new.
  Value& operator[](Words key) {
    // A training loop asks for the same key again and again; that needs no hash.
    if (!entries_.empty() && bytes_of(entries_.front().key) == bytes_of(key)) return entries_.front().value;

    if (const auto found = index_.find(bytes_of(key)); found != index_.end()) {
      entries_.splice(entries_.begin(), entries_, found->second);
    } else {
      if (entries_.size() == capacity_) {
        index_.erase(bytes_of(entries_.back().key));
        entries_.pop_back();
      }
      entries_.emplace_front().key.assign(key.begin(), key.end());
      index_.emplace(bytes_of(entries_.front().key), entries_.begin());
    }
    return entries_.front().value;
  }

 private:
  struct Entry {
    std::vector<std::int64_t> key;
    Value value{};
  };

  static std::string_view bytes_of(Words key) { return {reinterpret_cast<const char*>(key.data()), key.size_bytes()}; }

  std::size_t capacity_;
  std::list<Entry> entries_;
  std::unordered_map<std::string_view, typename std::list<Entry>::iterator> index_;
};

}  // namespace reel
