#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace reel::examples {

struct RemoteFile {
  std::string name{};
  std::size_t bytes = 0;
  /// In lower-case hexadecimal.
  std::string sha256{};
  /// For a .tar.gz, the paths in it to keep in its place. They land without their folders.
  std::vector<std::string> members{};
};

struct FetchOptions {
  /// How long a server may take to connect, or go without sending.
  long stall_seconds = 30;
};

/// Completes `dir` with `files` from the folder at `url`. Files that are present are kept, and an archive that is
/// present is checked and unpacked. Nothing is written until all has arrived and passed its check.
void fetch(const std::string& url, const std::vector<RemoteFile>& files, const std::string& dir,
           const FetchOptions& options = {});

}  // namespace reel::examples
