#include "folder.h"

#include <fmt/format.h>
#include <reel/internal/fail.h>

#include <system_error>
#include <utility>

namespace reel::data {
namespace {

namespace fs = std::filesystem;

struct Search {
  fs::path folder;
  std::vector<std::string> found;
  std::vector<std::string> missing;
};

Search search_in(const FolderLayout& layout, const fs::path& folder) {
  Search search{.folder = folder, .found = {}, .missing = {}};
  for (const auto& names : layout.files) {
    if (auto path = find_file(folder, names)) {
      search.found.push_back(std::move(*path));
    } else {
      search.missing.push_back(names.front());
    }
  }
  return search;
}

/// The first of the folders that hold the most files.
Search best_search(const FolderLayout& layout, const fs::path& dir) {
  Search best = search_in(layout, dir);
  for (const std::string& subfolder : layout.subfolders) {
    Search search = search_in(layout, dir / subfolder);
    if (search.found.size() > best.found.size()) best = std::move(search);
  }
  return best;
}

}  // namespace

bool holds_any(const FolderLayout& layout, const fs::path& dir) { return !best_search(layout, dir).found.empty(); }

std::vector<std::string> find_files(std::string_view op, const FolderLayout& layout, const fs::path& dir) {
  Search search = best_search(layout, dir);
  if (search.missing.empty()) return std::move(search.found);

  std::error_code error;
  [[maybe_unused]] const fs::directory_iterator listing{dir, error};
  if (error) {
    fail("{}: cannot open the folder \"{}\": {}. It should hold {}", op, dir.string(), error.message(),
         fmt::join(search.missing, ", "));
  }
  fail("{}: the folder \"{}\" is missing {}", op, search.folder.string(), fmt::join(search.missing, ", "));
}

std::optional<std::string> find_file(const fs::path& dir, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    std::error_code ignored;
    if (const fs::path path = dir / name; fs::is_regular_file(path, ignored)) return path.string();
  }
  return std::nullopt;
}

}  // namespace reel::data
