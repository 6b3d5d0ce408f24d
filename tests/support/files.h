#pragma once

#include <string>
#include <string_view>

namespace reel::testing {

/// A new, empty directory that is removed with all it holds.
class TempDir {
 public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + '/' + std::string(name); }

 private:
  std::string path_;
};

/// The path of a file under tests/: in the source tree that was built or, where the program has been copied to another
/// machine, under the current directory.
std::string fixture_path(std::string_view relative);

}  // namespace reel::testing
