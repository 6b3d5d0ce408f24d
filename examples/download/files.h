#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

namespace reel::examples {

struct File {
  std::string name;
  std::string bytes;
};

/// A file of more than `max_bytes` is an error.
std::string read_file(const std::filesystem::path& path, std::size_t max_bytes);

/// Throws unless `dir` is a folder that takes new files, or can be made one. Changes nothing.
void require_writable(const std::filesystem::path& dir);

/// Makes `dir` and puts `files` in it. None gets its name until all are on the disk.
void write_files(const std::vector<File>& files, const std::filesystem::path& dir);

}  // namespace reel::examples
