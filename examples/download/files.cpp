#include "files.h"

#include <reel/internal/fail.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <system_error>

namespace reel::examples {
namespace {

namespace fs = std::filesystem;

using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

[[noreturn]] void fail_to(const char* action, const fs::path& path, int error = errno) {
  fail("download: cannot {} \"{}\": {}", action, path.string(), std::generic_category().message(error));
}

/// A new folder inside `parent`, which is removed with all that it still holds.
class StagingFolder {
 public:
  explicit StagingFolder(const fs::path& parent) : path_(parent / ".partial-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) fail_to("write in", parent);
  }
  ~StagingFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  StagingFolder(const StagingFolder&) = delete;
  StagingFolder& operator=(const StagingFolder&) = delete;

  fs::path operator/(const std::string& name) const { return fs::path(path_) / name; }

 private:
  std::string path_;
};

void write_file(const fs::path& path, const std::string& bytes) {
  const Stream stream{std::fopen(path.c_str(), "wbe"), std::fclose};
  const bool written = stream && std::fwrite(bytes.data(), 1, bytes.size(), stream.get()) == bytes.size() &&
                       std::fflush(stream.get()) == 0 && fsync(fileno(stream.get())) == 0;
  if (!written) fail_to("write", path);
}

}  // namespace

std::string read_file(const fs::path& path, std::size_t max_bytes) {
  const Stream stream{std::fopen(path.c_str(), "rbe"), std::fclose};
  if (!stream) fail_to("read", path);
  std::string bytes(max_bytes + 1, '\0');
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), stream.get()));
  if (std::ferror(stream.get()) != 0) fail_to("read", path);
  if (bytes.size() > max_bytes) {
    fail("download: {} is not the published file: it has over {} bytes", path.string(), max_bytes);
  }
  return bytes;
}

void require_writable(const fs::path& dir) {
  std::error_code error;
  fs::path nearest = fs::absolute(dir, error);
  while (!error && !fs::exists(nearest, error)) nearest = nearest.parent_path();
  if (error) fail_to("write in", dir, error.value());
  if (!fs::is_directory(nearest, error)) fail_to("write in", dir, ENOTDIR);
  if (access(nearest.c_str(), W_OK | X_OK) != 0) fail_to("write in", dir);
}

void write_files(const std::vector<File>& files, const fs::path& dir) {
  std::error_code error;
  fs::create_directories(dir, error);
  if (error) fail_to("make", dir, error.value());

  const StagingFolder staging{dir};
  for (const File& file : files) write_file(staging / file.name, file.bytes);
  for (const File& file : files) {
    fs::rename(staging / file.name, dir / file.name, error);
    if (error) fail_to("write", dir / file.name, error.value());
  }
}

}  // namespace reel::examples
