#include <reel/data.h>

#include <array>
#include <filesystem>

#include "bytes.h"
#include "support/testing.h"

namespace reel::testing {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kImageBytes = 3072;
constexpr std::size_t kRecordBytes = 1 + kImageBytes;
constexpr std::size_t kFullBytes = 10'000 * kRecordBytes;

using Files = std::array<std::string, 6>;

const Files kNames{"data_batch_1.bin", "data_batch_2.bin", "data_batch_3.bin",
                   "data_batch_4.bin", "data_batch_5.bin", "test_batch.bin"};

/// One record for each digit of `labels`.
std::string records(std::string_view labels) {
  std::string bytes;
  for (const char digit : labels) bytes += static_cast<char>(digit - '0') + random_bytes(kImageBytes, digit);
  return bytes;
}

Files small_files() { return {records("90"), records("1"), records("2"), records("34"), records("5"), records("867")}; }

void write_files(const std::string& dir, const Files& files) {
  for (std::size_t i = 0; i < files.size(); ++i) write_bytes(fs::path(dir) / kNames[i], files[i]);
}

/// The records that hold `set`. A record's planes are an image in row-major [C, H, W] order.
std::string records_of(const data::Dataset& set) {
  std::string bytes;
  for (std::int64_t i = 0; i < set.size(); ++i) {
    const auto planes = set.inputs()[i].to_vector<std::uint8_t>();
    bytes += static_cast<char>(set.targets()[i].item<int>());
    bytes.append(planes.begin(), planes.end());
  }
  return bytes;
}

bool holds_exactly(const data::Splits& splits, const Files& files) {
  return records_of(splits.train) == files[0] + files[1] + files[2] + files[3] + files[4] &&
         records_of(splits.test) == files[5];
}

DEVICE_TEST("cifar10 keeps bytes on the host and loads normalized batches") {
  const TempDir dir;
  write_files(dir.path(), small_files());
  const data::Splits cifar = data::cifar10(dir.path());
  CHECK(holds_exactly(cifar, small_files()));
  CHECK(cifar.train.inputs().shape() == Shape{7, 3, 32, 32});
  CHECK(cifar.train.inputs().dtype() == DType::u8);
  CHECK(cifar.train.inputs().device() == Device::cpu);
  CHECK(cifar.train.inputs().is_channels_last());
  CHECK(cifar.test.classes().at(8) == "ship");

  const auto [images, labels] = *data::Loader{cifar.test, {.batch_size = 3}}.begin();
  CHECK(images.dtype() == DType::f32);
  CHECK(images.is_channels_last());
  CHECK(labels.dtype() == DType::i64);
  const Tensor mean = tensor({0.4914, 0.4822, 0.4465}).view({3, 1, 1});
  const Tensor deviation = tensor({0.2470, 0.2435, 0.2616}).view({3, 1, 1});
  CHECK_CLOSE(images, (cifar.test.inputs().to(default_device()) / 255.0 - mean) / deviation);
  CHECK_SAME(labels, tensor({8, 6, 7}));
}

TEST_CASE("cifar10 reads the folder that its archive unpacks to, beside the archive") {
  const TempDir dir;
  write_files(dir / "cifar-10-batches-bin", small_files());
  write_bytes(dir / "cifar-10-binary.tar.gz", "packed");
  CHECK(data::holds_cifar10(dir.path()));
  CHECK(holds_exactly(data::cifar10(dir.path()), small_files()));
}

TEST_CASE("cifar10 names what is missing") {
  const TempDir dir;
  CHECK_FALSE(data::holds_cifar10(dir.path()));
  CHECK_ERROR(data::cifar10(dir / "absent"), "absent\": No such file or directory");
  write_files(dir.path(), small_files());
  fs::remove(dir / "data_batch_4.bin");
  CHECK(data::holds_cifar10(dir.path()));
  CHECK_ERROR(data::cifar10(dir.path()), "is missing data_batch_4.bin");
}

TEST_CASE("cifar10 names the forms that it cannot read, and the fix") {
  const auto check = [](const char* name, const std::string& advice) {
    const TempDir dir;
    write_bytes(dir / name, "anything");
    CHECK(data::holds_cifar10(dir.path()));
    CHECK_ERROR(data::cifar10(dir.path()), name + advice);
  };
  check("cifar-10-binary.tar.gz", " is still packed. Unpack it");
  for (const char* name : {"data_batch_1", "cifar-10-batches-py/data_batch_1", "cifar-10-python.tar.gz"}) {
    check(name, " is of the Python (pickle) version. Get the binary version");
  }
}

TEST_CASE("cifar10 names a damaged file and the damage") {
  const TempDir dir;
  write_files(dir.path(), small_files());
  const std::string path = dir / "data_batch_4.bin";
  const auto check = [&](std::size_t length, const std::string& cause) {
    fs::resize_file(path, length);
    CHECK_ERROR(data::cifar10(dir.path()), "data_batch_4.bin" + cause);
  };
  check(2 * kRecordBytes - 1, " is truncated");
  check(0, " is empty");
  check(kFullBytes + kRecordBytes, " is too long");
  write_bytes(path, records("3:"));
  CHECK_ERROR(data::cifar10(dir.path()), "data_batch_4.bin gives sample 1 the label 10");
}

TEST_CASE("cifar10 notices a file of a full set that was cut between two records") {
  const TempDir dir;
  write_files(dir.path(), small_files());
  for (const std::string& cut : kNames) {
    for (const std::string& name : kNames) fs::resize_file(dir / name, kFullBytes - (name == cut ? kRecordBytes : 0));
    CHECK_ERROR(data::cifar10(dir.path()), cut + " is truncated: it holds 9999 images");
  }
}

TEST_CASE("cifar10 knows a published file under another name") {
  const TempDir dir;
  write_files(dir.path(), small_files());
  const std::string path = dir / "test_batch.bin";
  const auto read_with_test_file = [&](std::string_view first_labels, std::size_t length) {
    write_bytes(path, records(first_labels));
    fs::resize_file(path, length);
    return data::cifar10(dir.path());
  };
  CHECK(read_with_test_file("38806616310957985786", kFullBytes).test.size() == 10'000);
  CHECK_ERROR(read_with_test_file("69941127834772999326", kFullBytes), "published as data_batch_1.bin");
  // A user may make a small set from the first records of any file.
  CHECK(read_with_test_file("69941127834772999326", 20 * kRecordBytes).test.size() == 20);
}

TEST_CASE("a mutated cifar10 file is refused by name, or read as exactly what it says") {
  const TempDir dir;
  const Files good = small_files();
  int refused = 0;
  for (std::uint32_t seed = 0; seed < 180; ++seed) {
    CAPTURE(seed);
    const std::size_t target = seed % good.size();
    Files files = good;
    files[target] = mutated(files[target], seed);
    write_files(dir.path(), files);
    try {
      const data::Splits cifar = data::cifar10(dir.path());
      CHECK(holds_exactly(cifar, files));
    } catch (const Error& error) {
      CHECK(std::string_view(error.what()).find(kNames[target]) != std::string_view::npos);
      ++refused;
    }
  }
  CHECK(refused > 60);
  CHECK(refused < 180);
}

}  // namespace
}  // namespace reel::testing
