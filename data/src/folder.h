#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace reel::data {

/// Where a data set's files may lie, and what they may be called.
struct FolderLayout {
  /// Searched after the folder itself.
  std::vector<std::string> subfolders;
  /// For each file, the names it goes by, in order of preference.
  std::vector<std::vector<std::string>> files;
};

/// Whether any of the files is in `dir`.
bool holds_any(const FolderLayout& layout, const std::filesystem::path& dir);

/// The path of each file. All come from one folder, so that two copies of a set are never mixed.
/// Throws an error that starts with `op` and names those that are missing.
std::vector<std::string> find_files(std::string_view op, const FolderLayout& layout, const std::filesystem::path& dir);

/// The first of `names` that is a file in `dir`.
std::optional<std::string> find_file(const std::filesystem::path& dir, const std::vector<std::string>& names);

}  // namespace reel::data
