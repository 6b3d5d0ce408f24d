#include "runtime/disk_cache.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "support/testing.h"

namespace reel {
namespace {

TEST_CASE("the disk cache returns what was written, and a damaged entry is a miss") {
  const testing::TempDir folder;
  setenv("REEL_CACHE_DIR", (folder / "cache").c_str(), 1);
  const std::string value("binary\0value\n", 13);
  CHECK(!disk_cache::read("key"));
  disk_cache::write("key", value);
  CHECK(disk_cache::read("key") == value);
  CHECK(!disk_cache::read("other key"));

  const std::filesystem::path entry = std::filesystem::directory_iterator(folder / "cache")->path();
  SUBCASE("cut short") { std::filesystem::resize_file(entry, std::filesystem::file_size(entry) - 1); }
  SUBCASE("emptied") { std::filesystem::resize_file(entry, 0); }
  SUBCASE("changed") { std::fstream(entry).seekp(-2, std::ios::end).put('X'); }
  CHECK(!disk_cache::read("key"));
  unsetenv("REEL_CACHE_DIR");
}

TEST_CASE("a disk cache that cannot be written only misses") {
  const testing::TempDir folder;
  std::ofstream(folder / "file") << "not a folder";
  setenv("REEL_CACHE_DIR", (folder / "file/cache").c_str(), 1);
  disk_cache::write("key", "value");
  CHECK(!disk_cache::read("key"));
  unsetenv("REEL_CACHE_DIR");
}

}  // namespace
}  // namespace reel
