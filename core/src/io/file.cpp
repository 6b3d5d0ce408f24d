#include "file.h"

#include <fcntl.h>
#include <reel/internal/fail.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace reel::io {

void fail_with_errno(std::string_view action, const std::string& path) {
  const std::string reason = std::generic_category().message(errno);
  fail("{} '{}': {}", action, path, reason);
}

void require_valid_path(std::string_view op, const std::string& path) {
  if (path.empty()) fail("{}: the path is empty", op);
  if (path.find('\0') != std::string::npos) fail("{}: the path holds a null character", op);
}

bool Descriptor::reset(int number) {
  if (number_ >= 0) ::close(number_);
  number_ = number;
  return number >= 0;
}

InputFile::InputFile(std::string path) : path_(std::move(path)) {
  require_valid_path("load", path_);
  struct stat status{};
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  if (!descriptor_.reset(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) ||
      ::fstat(descriptor_.get(), &status) != 0) {
    fail_with_errno("load: cannot open", path_);
  }
  if (!S_ISREG(status.st_mode)) fail("load: '{}' is not a regular file", path_);
  size_ = static_cast<std::uint64_t>(status.st_size);
}

void InputFile::read(std::uint64_t offset, void* destination, std::uint64_t count) const {
  for (std::uint64_t done = 0; done < count;) {
    const ssize_t got = ::pread(descriptor_.get(), static_cast<char*>(destination) + done, count - done,
                                static_cast<off_t>(offset + done));
    if (got == 0) fail("load: '{}' was truncated while it was being read", path_);
    if (got > 0) {
      done += static_cast<std::uint64_t>(got);
    } else if (errno != EINTR) {
      fail_with_errno("load: cannot read", path_);
    }
  }
}

}  // namespace reel::io
