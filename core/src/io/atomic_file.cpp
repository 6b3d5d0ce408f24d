#include "atomic_file.h"

#include <fcntl.h>
#include <reel/internal/fail.h>
#include <reel/internal/write_file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>

namespace reel::io {
namespace {

constexpr int kMaxLinks = 40;
constexpr mode_t kNewFileMode = 0666;  // Less the umask.

/// Unlike `canonical`, this also follows a link to a file that does not exist yet.
std::filesystem::path follow_links(const std::string& op, const std::string& start) {
  std::filesystem::path path = start;
  for (int links = 0; links < kMaxLinks; ++links) {
    std::error_code not_a_link;
    const std::filesystem::path target = std::filesystem::read_symlink(path, not_a_link);
    if (not_a_link) return path;
    path = path.parent_path() / target;
  }
  fail("{}: '{}' is a loop of symbolic links", op, start);
}

std::string temporary_name(const std::string& folder) {
  std::random_device random;
  return fmt::format("{}/.reel-{:08x}{:08x}.tmp", folder, random(), random());
}

}  // namespace

AtomicFile::AtomicFile(std::string path, std::string op) : op_(std::move(op)), path_(std::move(path)) {
  require_valid_path(op_, path_);
  const std::filesystem::path target = follow_links(op_, path_);
  target_ = target;
  folder_ = target.has_parent_path() ? target.parent_path() : ".";

  struct stat old{};
  const bool exists = ::stat(target_.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) fail("{}: '{}' exists and is not a regular file", op_, path_);
  // A rename would replace a write-protected file too.
  if (exists && ::access(target_.c_str(), W_OK) != 0) fail_to_write();
  open_temporary();
  // Some file systems have no permissions, which is no reason to lose a checkpoint.
  if (exists) ::fchmod(descriptor_.get(), old.st_mode & ACCESSPERMS);
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void AtomicFile::open_temporary() {
  // A file without a name vanishes even if the process is killed. It takes /proc to name it later.
  if (::access("/proc/self/fd", X_OK) == 0 &&
      descriptor_.reset(::open(folder_.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kNewFileMode))) {
    return;
  }
  std::string name = temporary_name(folder_);
  if (!descriptor_.reset(::open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kNewFileMode))) fail_to_write();
  temporary_ = std::move(name);
}

void AtomicFile::write(const void* data, std::size_t count) {
  for (std::size_t done = 0; done < count;) {
    const ssize_t written = ::write(descriptor_.get(), static_cast<const char*>(data) + done, count - done);
    if (written >= 0) {
      done += static_cast<std::size_t>(written);
    } else if (errno != EINTR) {
      fail_to_write();
    }
  }
}

void AtomicFile::commit() {
  if (::fsync(descriptor_.get()) != 0) fail_to_write();
  if (temporary_.empty()) {
    const std::string unnamed = fmt::format("/proc/self/fd/{}", descriptor_.get());
    std::string name = temporary_name(folder_);
    if (::linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) fail_to_write();
    temporary_ = std::move(name);
  }
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail_to_write();
  temporary_.clear();

  // Makes the new name durable. Not every folder can be synchronized, and either way one whole file is there.
  Descriptor folder;
  if (folder.reset(::open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC))) ::fsync(folder.get());
}

void write_file(const char* op, const std::string& path, std::span<const std::byte> content) {
  AtomicFile file(path, op);
  file.write(content.data(), content.size());
  file.commit();
}

}  // namespace reel::io
