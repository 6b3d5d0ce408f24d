#pragma once

#include <cstdint>
#include <string>

// Makes and damages the files that the tests read.
namespace reel::testing {

/// Makes the file's folders, too.
void write_bytes(const std::string& path, const std::string& bytes);
std::string read_bytes(const std::string& path);

std::string gzip(const std::string& bytes);

/// The same for the same seed.
std::string random_bytes(std::size_t count, std::uint32_t seed);

/// `bytes` with one change that `seed` picks: a bit flipped, the end cut off, or a few bytes inserted or removed.
std::string mutated(std::string bytes, std::uint32_t seed);

}  // namespace reel::testing
