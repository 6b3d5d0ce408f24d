#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "helpers.h"

using namespace reel;
using namespace reel::testing;

namespace fs = std::filesystem;

namespace {

std::string with_length(std::uint64_t length, const std::string& rest) {
  std::string bytes(sizeof length, '\0');
  std::memcpy(bytes.data(), &length, sizeof length);
  return bytes + rest;
}

NamedTensors load_bytes(const std::string& bytes) {
  const TempDir dir;
  write_bytes(dir / "file", bytes);
  return load_safetensors(dir / "file");
}

NamedTensors load_parts(const std::string& header, const std::string& data = {}) {
  return load_bytes(with_length(header.size(), header + data));
}

std::string entry(const std::string& name, const std::string& dtype, const std::string& shape,
                  const std::string& offsets) {
  return '"' + name + R"(":{"dtype":")" + dtype + R"(","shape":)" + shape + R"(,"data_offsets":)" + offsets + "}";
}

NamedTensors load_one(const std::string& dtype, const std::string& shape, const std::string& offsets,
                      const std::string& data = {}) {
  return load_parts("{" + entry("x", dtype, shape, offsets) + "}", data);
}

NamedTensors load_two(const std::string& second_name, const std::string& second_offsets, const std::string& data) {
  return load_parts(
      "{" + entry("x", "U8", "[2]", "[0,2]") + "," + entry(second_name, "U8", "[2]", second_offsets) + "}", data);
}

}  // namespace

DEVICE_TEST("safetensors keep every dtype, shape and name, in order") {
  NamedTensors tensors{
      {"z \"quoted\"\n größe", tensor(2.5)}, {"empty", zeros({0, 3})}, {"", ones({2, 1}).expand({2, 3})}};
  for (const DType dtype :
       {DType::boolean, DType::u8, DType::f16, DType::f64, DType::bf16, DType::i32, DType::i64, DType::f32}) {
    tensors.emplace_back(to_string(dtype), arange(15).view({3, 5}).to(dtype).t());
  }
  const TempDir dir;
  save_safetensors(dir / "file", tensors);
  const NamedTensors loaded = load_safetensors(dir / "file");
  check_same(loaded, tensors);
  CHECK(loaded[0].second.device() == Device::cpu);

  save_safetensors(dir / "file", {});
  CHECK(load_safetensors(dir / "file").empty());
  CHECK(count_files(dir) == 1);
}

TEST_CASE("a file is a padded header, then row-major values with the widest type first") {
  const TempDir dir;
  const Tensor bytes = tensor<std::uint8_t>({{'a', 'b'}, {'c', 'd'}}).t();
  save_safetensors(dir / "file", {{"u", bytes}, {"i", tensor(0x34333231, {.dtype = DType::i32})}});
  const std::string header = R"({"__metadata__":{"format":"pt","reel_format":"1"},)"
                             R"("u":{"data_offsets":[4,8],"dtype":"U8","shape":[2,2]},)"
                             R"("i":{"data_offsets":[0,4],"dtype":"I32","shape":[]}}    )";
  CHECK(read_bytes(dir / "file") == with_length(160, header + "1234acbd"));
}

TEST_CASE("a newer format is refused, and other metadata is ignored") {
  CHECK(load_parts(R"({"__metadata__":{"author":"someone"}})").empty());
  CHECK_ERROR(load_parts(R"({"x":1,"__metadata__":{"reel_format":"2"}})"), "a newer Reel wrote it, in format 2");
  CHECK_ERROR(load_parts(R"({"__metadata__":{"reel_format":"1x"}})"), "'1x' is not a format version");
  CHECK_ERROR(load_parts(R"({"__metadata__":{"reel_format":1}})"), "must map names to strings");
}

TEST_CASE("files of another kind are named as such") {
  const TempDir dir;
  CHECK_ERROR(load_safetensors(dir / "absent"), "absent': No such file or directory");
  CHECK_ERROR(load_safetensors(dir.path()), "is not a regular file");
  REQUIRE(mkfifo((dir / "pipe").c_str(), 0600) == 0);
  CHECK_ERROR(load_safetensors(dir / "pipe"), "is not a regular file");
  CHECK_ERROR(load_bytes(""), "it has only 0 bytes");
  CHECK_ERROR(load_bytes("PK\x03\x04 and so on"), "is a zip archive, as torch.save writes");
  CHECK_ERROR(load_bytes("\x80\x02\x8a\x0a and so on"), "is a pickle, as torch.save writes");
  CHECK_ERROR(load_bytes("<!DOCTYPE html>"), "is not a safetensors file");
  CHECK_ERROR(load_bytes(with_length(100, "{}")), "is truncated: its header takes 100 bytes");
}

TEST_CASE("malformed headers are refused") {
  CHECK_ERROR(load_parts("[]"), "not a JSON object");
  CHECK_ERROR(load_parts(R"({"x":)"), "not valid JSON");
  CHECK_ERROR(load_parts(std::string("{}\0x", 4)), "null character");
  CHECK_ERROR(load_parts(R"({"x":)" + std::string(100000, '[')), "nested more than 3 levels");
  CHECK_ERROR(load_parts(R"({"x":7})"), "tensor 'x' needs \"dtype\"");
  CHECK_ERROR(load_one("F8_E4M3", "[]", "[0,1]", "a"), "has dtype F8_E4M3");
  CHECK_ERROR(load_one("U8", "[-1]", "[0,1]", "a"), "needs \"shape\"");
  CHECK_ERROR(load_one("U8", "[1.0]", "[0,1]", "a"), "needs \"shape\"");
  CHECK_ERROR(load_one("U8", "[1,1,1,1,1,1,1,1,1]", "[0,1]", "a"), "9 dimensions, but the limit is 8");
  CHECK_ERROR(load_one("F32", "[4611686018427387904]", "[0,0]"), "too large");
  CHECK_ERROR(load_one("U8", "[0,4294967296,4294967296]", "[0,0]"), "too large");
  CHECK_ERROR(load_one("U8", "[18446744073709551615]", "[0,0]"), "too large");
  CHECK_ERROR(load_two("x", "[2,4]", "abcd"), "the key 'x' appears twice");
}

TEST_CASE("data that does not fit its header is refused") {
  CHECK_ERROR(load_one("U8", "[1]", "[1,0]", "a"), "must be a start and an end");
  CHECK_ERROR(load_one("U8", "[1]", "[0]", "a"), "must be a start and an end");
  CHECK_ERROR(load_one("F32", "[2]", "[0,4]", "abcd"), "takes 8 bytes, but its data_offsets span 4");
  CHECK_ERROR(load_one("U8", "[1000000000000]", "[0,1000000000000]", "a"), "it is truncated");
  CHECK_ERROR(load_one("BOOL", "[2]", "[0,2]", "\x01\x02"), "bytes other than 0 and 1");
  CHECK_ERROR(load_two("y", "[1,3]", "abc"), "tensor 'y' overlaps");
  CHECK_ERROR(load_two("y", "[3,5]", "abcde"), "gap before the data of tensor 'y'");
  CHECK_ERROR(load_two("y", "[2,4]", "abcdef"), "2 bytes follow its last tensor");
}

TEST_CASE("a refused save leaves the old file and nothing else") {
  const TempDir dir;
  const Tensor x = ones({1});
  write_bytes(dir / "file", "old");
  CHECK_ERROR(save_safetensors(dir / "file", {{"x", x}, {"x", x}}), "two tensors are named 'x'");
  CHECK_ERROR(save_safetensors(dir / "file", {{"__metadata__", x}}), "is reserved");
  CHECK_ERROR(save_safetensors(dir / "file", {{"\xff", x}}), "not UTF-8");
  CHECK_ERROR(save_safetensors(dir / "file", {{"x", {}}}), "tensor 'x' is undefined");
  CHECK_ERROR(save_safetensors(dir / "file", {{std::string(16 << 20, 'x'), x}}), "but the limit is");
  CHECK_ERROR(save_safetensors(dir / "absent/file", {}), "absent/file': No such file or directory");
  CHECK_ERROR(save_safetensors(dir.path(), {}), "is not a regular file");
  CHECK_ERROR(save_safetensors("", {}), "the path is empty");
  CHECK_ERROR(save_safetensors(dir / std::string("file\0.new", 9), {}), "null character");
  CHECK(read_bytes(dir / "file") == "old");
  CHECK(count_files(dir) == 1);
}

TEST_CASE("a save follows links and keeps permissions") {
  const TempDir dir;
  fs::create_symlink("target", dir / "link");
  save_safetensors(dir / "link", {});
  write_bytes(dir / "ordinary", "");
  CHECK(fs::status(dir / "target").permissions() == fs::status(dir / "ordinary").permissions());

  const fs::perms unusual = fs::perms::owner_all | fs::perms::group_read;
  fs::permissions(dir / "target", unusual);
  save_safetensors(dir / "link", {{"x", ones({1})}});
  CHECK(fs::is_symlink(dir / "link"));
  CHECK(keys_of(load_safetensors(dir / "target")) == "x");
  CHECK(fs::status(dir / "target").permissions() == unusual);

  fs::create_symlink("loop", dir / "loop");
  CHECK_ERROR(save_safetensors(dir / "loop", {}), "loop of symbolic links");
}

TEST_CASE("a save spares a write-protected file" * doctest::skip(geteuid() == 0)) {
  const TempDir dir;
  write_bytes(dir / "file", "old");
  fs::permissions(dir / "file", fs::perms::owner_read);
  CHECK_ERROR(save_safetensors(dir / "file", {}), "Permission denied");
  CHECK(read_bytes(dir / "file") == "old");
}
