#include "support/files.h"

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

namespace reel::testing {

namespace fs = std::filesystem;

TempDir::TempDir() : path_(fs::temp_directory_path() / "reel-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::system_error(errno, std::generic_category(), "mkdtemp " + path_);
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string fixture_path(std::string_view relative) {
  return fs::path(fs::is_directory(REEL_TESTS_DIR) ? REEL_TESTS_DIR : "tests") / relative;
}

}  // namespace reel::testing
