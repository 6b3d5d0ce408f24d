#pragma once

#include <reel/nn.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

#include "support/testing.h"

namespace reel::testing {

/// The keys, separated by spaces.
inline std::string keys_of(const NamedTensors& tensors) {
  std::string keys;
  for (const auto& [key, tensor] : tensors) keys += (keys.empty() ? "" : " ") + key;
  return keys;
}

inline std::string keys(nn::ConstModelRef model) { return keys_of(nn::state_dict(model)); }

/// The model's state as it is now.
inline NamedTensors snapshot(nn::ConstModelRef model) {
  NamedTensors state = nn::state_dict(model);
  for (auto& [key, tensor] : state) tensor = tensor.clone();
  return state;
}

inline void check_same(const NamedTensors& actual, const NamedTensors& expected) {
  REQUIRE(keys_of(actual) == keys_of(expected));
  for (std::size_t i = 0; i < actual.size(); ++i) {
    INFO(actual[i].first);
    CHECK(actual[i].second.dtype() == expected[i].second.dtype());
    CHECK_SAME(actual[i].second, expected[i].second);
  }
}

inline std::string read_bytes(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  return {std::istreambuf_iterator<char>(file), {}};
}

inline void write_bytes(const std::string& path, const std::string& bytes) {
  std::ofstream{path, std::ios::binary} << bytes;
}

inline std::int64_t count_files(const TempDir& dir) {
  return std::distance(std::filesystem::directory_iterator(dir.path()), {});
}

}  // namespace reel::testing
