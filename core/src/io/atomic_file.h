#pragma once

#include <cstddef>
#include <string>

#include "file.h"

namespace reel::io {

/// A file that takes the place of `path` when it is committed, and leaves no trace if it is not.
/// A symbolic link at `path` is followed, and an older file hands on its permissions.
class AtomicFile {
 public:
  /// Errors start with `op`.
  explicit AtomicFile(std::string path, std::string op = "save");
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write(const void* data, std::size_t count);
  void commit();

 private:
  void open_temporary();
  [[noreturn]] void fail_to_write() const { fail_with_errno(op_ + ": cannot write", path_); }

  std::string op_;
  std::string path_;
  std::string target_;     ///< `path_` with its links followed.
  std::string folder_;     ///< That of `target_`: a rename cannot cross file systems.
  std::string temporary_;  ///< Empty while the new file has no name.
  Descriptor descriptor_;
};

}  // namespace reel::io
