#include "fetch.h"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <reel/internal/fail.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <iterator>
#include <system_error>
#include <utility>

#include "files.h"
#include "http.h"
#include "unpack.h"

namespace reel::examples {
namespace {

namespace fs = std::filesystem;

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

/// Whether `dir` holds the file or its contents: as `fetch` leaves them, or as gunzip or tar does.
bool is_complete(const RemoteFile& file, const fs::path& dir) {
  if (file.members.empty()) {
    const fs::path path = dir / file.name;
    return is_present(path) || (path.extension() == ".gz" && is_present(dir / path.stem()));
  }
  return std::ranges::all_of(file.members, [&](const fs::path& path) { return is_present(dir / path.filename()); }) ||
         std::ranges::all_of(file.members, [&](const fs::path& path) { return is_present(dir / path); });
}

std::string sha256_of(const std::string& bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, EVP_sha256(), nullptr) != 1) {
    fail("download: libcrypto cannot compute SHA-256");
  }
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string checked(std::string bytes, const RemoteFile& file, const std::string& origin) {
  if (const std::string hash = sha256_of(bytes); hash != file.sha256) {
    fail("download: {} is not the published file: it has {} bytes and the SHA-256 {}, but should have {} and {}",
         origin, bytes.size(), hash, file.bytes, file.sha256);
  }
  return bytes;
}

std::string obtain(const std::string& url, const RemoteFile& file, const fs::path& dir, const FetchOptions& options) {
  if (const fs::path local = dir / file.name; is_present(local)) {
    return checked(read_file(local, file.bytes), file, local.string());
  }
  const std::string address = url + (url.ends_with('/') ? "" : "/") + file.name;
  fmt::print(stderr, "Downloading {} ({:.1f} MB)\n", address, static_cast<double>(file.bytes) / 1e6);
  return checked(http_get(address, file.bytes, options.stall_seconds), file, address);
}

}  // namespace

void fetch(const std::string& url, const std::vector<RemoteFile>& files, const std::string& dir,
           const FetchOptions& options) {
  std::vector<File> arrived;
  for (const RemoteFile& file : files) {
    if (is_complete(file, dir)) continue;
    require_writable(dir);  // Before the wait, and not after it.
    std::string bytes = obtain(url, file, dir, options);
    if (file.members.empty()) {
      arrived.push_back({file.name, std::move(bytes)});
    } else {
      std::ranges::move(unpack({file.name, std::move(bytes)}, file.members), std::back_inserter(arrived));
    }
  }
  std::erase_if(arrived, [&](const File& file) { return is_present(fs::path(dir) / file.name); });
  if (!arrived.empty()) write_files(arrived, dir);
}

}  // namespace reel::examples
