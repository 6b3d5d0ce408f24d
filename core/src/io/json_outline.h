#pragma once

#include <reel/internal/fail.h>

#include <cstddef>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <vector>

namespace reel::io {

/// Checks what a parsed document no longer shows, or shows too late: repeated keys, their order, and deep nesting.
class JsonOutline final : public nlohmann::json::json_sax_t {
 public:
  explicit JsonOutline(std::size_t max_depth) : max_depth_(max_depth) {}

  std::vector<std::string> take_keys() { return std::move(top_level_keys_); }

  bool key(std::string& key) override {
    if (!open_.back().insert(key).second) fail("the key '{}' appears twice", key);
    if (open_.size() == 1) top_level_keys_.push_back(key);
    return true;
  }
  bool start_object(std::size_t /*size*/) override { return open(); }
  bool start_array(std::size_t /*size*/) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    fail("its header is not valid JSON at byte {}", position);
  }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(std::int64_t /*value*/) override { return true; }
  bool number_unsigned(std::uint64_t /*value*/) override { return true; }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return true; }
  bool string(std::string& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }

 private:
  bool open() {
    if (open_.size() == max_depth_) fail("its header is nested more than {} levels deep", max_depth_);
    open_.emplace_back();
    return true;
  }
  bool close() {
    open_.pop_back();
    return true;
  }

  std::size_t max_depth_;
  std::vector<std::set<std::string>> open_;  ///< The keys so far of each object or array that is not closed yet.
  std::vector<std::string> top_level_keys_;
};

/// The keys of the JSON object `text` in their order. Throws if it is malformed, too deep, or repeats a key.
inline std::vector<std::string> top_level_keys(const std::string& text, std::size_t max_depth) {
  if (!text.starts_with('{')) fail("its header is not a JSON object");
  // The parser would take one for the end of the text.
  if (text.find('\0') != std::string::npos) fail("its header holds a null character");
  JsonOutline outline{max_depth};
  nlohmann::json::sax_parse(text, &outline);
  return outline.take_keys();
}

}  // namespace reel::io
