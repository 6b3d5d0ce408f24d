#include "download.h"

#include <archive.h>
#include <archive_entry.h>
#include <openssl/sha.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "bytes.h"
#include "fetch.h"
#include "http_server.h"
#include "support/testing.h"

namespace reel::testing {
namespace {

namespace fs = std::filesystem;
using examples::fetch;
using examples::RemoteFile;
using Contents = std::map<std::string, std::string>;
using Paths = std::vector<std::string>;

/// The test vector of FIPS 180.
const RemoteFile kAbc{"abc", 3, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"};

Reply ok(const std::string& body) { return http_reply("200 OK", body); }

RemoteFile published(const std::string& name, const std::string& bytes, const Paths& members = {}) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  std::string hash;
  for (const unsigned char byte : digest) hash += {kDigits[byte / 16], kDigits[byte % 16]};
  return {name, bytes.size(), hash, members};
}

/// Everything under `dir`, folders included.
Contents contents_of(const std::string& dir) {
  Contents contents;
  for (const auto& entry : fs::recursive_directory_iterator(dir)) {
    contents[entry.path().lexically_relative(dir)] = entry.is_directory() ? "folder" : read_bytes(entry.path());
  }
  return contents;
}

std::string tar_gz(const Contents& contents) {
  std::string tar(1 << 20, '\0');
  std::size_t length = 0;
  archive* writer = archive_write_new();
  archive_write_set_format_ustar(writer);
  archive_write_open_memory(writer, tar.data(), tar.size(), &length);
  for (const auto& [path, bytes] : contents) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, path.c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, std::ssize(bytes));
    CHECK(archive_write_header(writer, entry) == ARCHIVE_OK);
    CHECK(archive_write_data(writer, bytes.data(), bytes.size()) == std::ssize(bytes));
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return gzip(tar.substr(0, length));
}

TEST_CASE("fetch follows redirects, makes the folder, and asks for each file once") {
  const std::string large = random_bytes(300'000, 1);
  const HttpServer server{{{"/abc", http_reply("302 Found", "moved", "Location: /elsewhere\r\n")},
                           {"/elsewhere", ok("abc")},
                           {"/large", ok(large)}}};
  const TempDir root;
  const std::string dir = root / "it's new/$data";
  for (int run = 0; run < 2; ++run) {
    fetch(server.url(), {kAbc, published("large", large)}, dir);
    CHECK(contents_of(dir) == Contents{{"abc", "abc"}, {"large", large}});
    CHECK(server.requests() == Paths{"/abc", "/elsewhere", "/large"});
  }
}

TEST_CASE("fetch keeps a file that is present, even if it has been unzipped") {
  const HttpServer server{{{"/abc", ok("abc")}, {"/other", ok("new")}}};
  const TempDir dir;
  write_bytes(dir / "other", "mine");
  fetch(server.url() + "/", {published("other", "new"), published("other.gz", "new"), kAbc}, dir.path());
  CHECK(contents_of(dir.path()) == Contents{{"abc", "abc"}, {"other", "mine"}});
  CHECK(server.requests() == Paths{"/abc"});
}

TEST_CASE("a failed fetch names the cause and leaves nothing behind") {
  const auto check = [](const Reply& reply, const char* cause) {
    const HttpServer server{{{"/good", ok("good")}, {"/abc", reply}}};
    const TempDir dir;
    CHECK_ERROR(fetch(server.url(), {published("good", "good"), kAbc}, dir / "new", {.stall_seconds = 1}), cause);
    CHECK(contents_of(dir.path()).empty());
  };
  const std::string whole = ok("abc").bytes;
  check(ok("abd"), "/abc is not the published file: it has 3 bytes and the SHA-256 a52d159f");
  check(ok("abcd"), "/abc is not the published file: it has over 3 bytes");
  check(http_reply("404 Not Found", "abc"), "404");
  check(http_reply("302 Found", "", "Location: /abc\r\n"), "redirects");
  check({.bytes = whole.substr(0, whole.size() - 1)}, "partial file");
  check({.stalls = true}, "Timeout");
}

TEST_CASE("fetch refuses a folder that cannot be made before it asks for anything") {
  const HttpServer server{{{"/abc", ok("abc")}}};
  const TempDir dir;
  write_bytes(dir / "file", "mine");
  CHECK_ERROR(fetch(server.url(), {kAbc}, dir / "file/data"), "file/data\": Not a directory");
  CHECK(server.requests().empty());
}

TEST_CASE("fetch unpacks the wanted members of an archive") {
  const std::string large = random_bytes(200'000, 2);
  const std::string packed = tar_gz({{"set/a.bin", large}, {"set/b.bin", "b"}, {"set/readme.html", "unwanted"}});
  const RemoteFile file = published("set.tar.gz", packed, {"set/a.bin", "set/b.bin"});
  const HttpServer server{{{"/set.tar.gz", ok(packed)}, {"/abc", ok("abc")}}};
  const TempDir dir;
  const auto check = [&](const Contents& expected, std::size_t requests) {
    for (int run = 0; run < 2; ++run) fetch(server.url(), {file}, dir.path());
    CHECK(contents_of(dir.path()) == expected);
    CHECK(server.requests().size() == requests);
  };

  SUBCASE("into an empty folder") { check({{"a.bin", large}, {"b.bin", "b"}}, 1); }
  SUBCASE("beside a member that is present") {
    write_bytes(dir / "b.bin", "mine");
    check({{"a.bin", large}, {"b.bin", "mine"}}, 1);
  }
  SUBCASE("from an archive that is present") {
    write_bytes(dir / "set.tar.gz", packed);
    check({{"a.bin", large}, {"b.bin", "b"}, {"set.tar.gz", packed}}, 0);
  }
  SUBCASE("unless tar has done so") {
    write_bytes(dir / "set/a.bin", "a");
    write_bytes(dir / "set/b.bin", "b");
    check({{"set", "folder"}, {"set/a.bin", "a"}, {"set/b.bin", "b"}}, 0);
  }
  SUBCASE("unless the archive that is present is wrong") {
    for (const std::string& wrong : {packed.substr(1), packed + "x"}) {
      write_bytes(dir / "set.tar.gz", wrong);
      CHECK_ERROR(fetch(server.url(), {file}, dir.path()), dir / "set.tar.gz is not the published file");
      CHECK(contents_of(dir.path()) == Contents{{"set.tar.gz", wrong}});
    }
  }
  SUBCASE("unless one is missing, or it is no archive") {
    CHECK_ERROR(fetch(server.url(), {published("set.tar.gz", packed, {"set/a.bin", "set/c.bin"})}, dir.path()),
                "set.tar.gz does not hold set/c.bin");
    CHECK_ERROR(fetch(server.url(), {published("abc", "abc", {"a.bin"})}, dir.path()), "cannot unpack abc");
    CHECK(contents_of(dir.path()).empty());
  }
}

TEST_CASE("the data sets come from the mirror, and only the published files pass") {
  const HttpServer server{{{"/m/train-images-idx3-ubyte.gz", ok("fake")}, {"/m/cifar-10-binary.tar.gz", ok("fake")}}};
  REQUIRE(setenv("REEL_DATA_MIRROR", (server.url() + "/m").c_str(), 1) == 0);
  const TempDir dir;
  CHECK_ERROR(examples::download_mnist(dir.path()), "should have 9912422 and 440fcabf");
  CHECK_ERROR(examples::download_cifar10(dir.path()), "should have 170052171 and c4a38c50");
  CHECK(contents_of(dir.path()).empty());
}

}  // namespace
}  // namespace reel::testing
