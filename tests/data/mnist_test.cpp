#include <reel/data.h>

#include <array>
#include <filesystem>

#include "bytes.h"
#include "support/testing.h"

namespace reel::testing {
namespace {

namespace fs = std::filesystem;

enum FileIndex { train_images, train_labels, test_images, test_labels };
using Files = std::array<std::string, 4>;

const Files kNames{"train-images-idx3-ubyte", "train-labels-idx1-ubyte", "t10k-images-idx3-ubyte",
                   "t10k-labels-idx1-ubyte"};

std::string idx(const Shape& shape, const std::string& values) {
  std::string bytes{0, 0, 8, static_cast<char>(shape.size())};
  for (const std::int64_t size : shape) {
    for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(size >> shift);
  }
  return bytes + values;
}

Files small_files() {
  return {idx({3, 4, 5}, random_bytes(60, 1)), idx({3}, {9, 0, 4}), idx({2, 4, 5}, random_bytes(40, 2)),
          idx({2}, {7, 1})};
}

Files gzipped(Files files) {
  for (std::string& file : files) file = gzip(file);
  return files;
}

void write_files(const std::string& dir, const Files& files, const std::string& suffix = "") {
  for (std::size_t i = 0; i < files.size(); ++i) write_bytes(fs::path(dir) / (kNames[i] + suffix), files[i]);
}

data::Splits read(const Files& files) {
  const TempDir dir;
  write_files(dir.path(), files);
  return data::mnist(dir.path());
}

data::Splits read_with(FileIndex index, const std::string& bytes) {
  Files files = small_files();
  files[index] = bytes;
  return read(files);
}

std::string bytes_of(const Tensor& tensor) {
  const auto values = tensor.to_vector<std::uint8_t>();
  return {values.begin(), values.end()};
}

/// The plain files that hold `splits`.
Files files_of(const data::Splits& splits) {
  const auto images = [](const Tensor& x) { return idx({x.size(0), x.size(2), x.size(3)}, bytes_of(x)); };
  const auto labels = [](const Tensor& x) { return idx(x.shape(), bytes_of(x)); };
  return {images(splits.train.inputs()), labels(splits.train.targets()), images(splits.test.inputs()),
          labels(splits.test.targets())};
}

DEVICE_TEST("mnist keeps bytes on the host and loads normalized batches") {
  const data::Splits mnist = read(small_files());
  CHECK(files_of(mnist) == small_files());
  CHECK(mnist.train.size() == 3);
  CHECK(mnist.test.size() == 2);
  CHECK(mnist.train.inputs().dtype() == DType::u8);
  CHECK(mnist.train.inputs().device() == Device::cpu);
  CHECK(mnist.train.classes().at(7) == "7");

  const auto [images, labels] = *data::Loader{mnist.train, {.batch_size = 3}}.begin();
  CHECK(images.shape() == Shape{3, 1, 4, 5});
  CHECK(images.dtype() == DType::f32);
  CHECK(images.is_channels_last());
  CHECK(labels.dtype() == DType::i64);
  CHECK_CLOSE(images, (mnist.train.inputs() / 255.0 - 0.1307) / 0.3081);
  CHECK_SAME(labels, tensor({9, 0, 4}));
}

TEST_CASE("mnist finds its files in the forms that people keep them in") {
  const TempDir dir;
  SUBCASE("gzip'd") { write_files(dir.path(), gzipped(small_files()), ".gz"); }
  SUBCASE("unzipped by a browser that kept the name") { write_files(dir.path(), small_files(), ".gz"); }
  SUBCASE("in torchvision's folder") { write_files(dir / "MNIST/raw", small_files()); }
  SUBCASE("one level above torchvision's raw folder") { write_files(dir / "raw", small_files()); }
  SUBCASE("with dotted names, beside folders with the dashed ones") {
    for (std::size_t i = 0; i < kNames.size(); ++i) {
      std::string name = kNames[i];
      fs::create_directory(dir / name);
      name[name.find("-idx")] = '.';
      write_bytes(dir / name, small_files()[i]);
    }
  }
  SUBCASE("whole in a subfolder, beside a stray file") {
    write_files(dir / "MNIST/raw", small_files());
    write_bytes(dir / kNames[train_labels], idx({3}, {1, 1, 1}));
  }
  CHECK(data::holds_mnist(dir.path()));
  CHECK(files_of(data::mnist(dir.path())) == small_files());
}

TEST_CASE("mnist reads a file of several chunks") {
  Files files = small_files();
  files[train_images] = idx({3, 1024, 512}, random_bytes(3 << 19, 3));
  files[test_images] = idx({2, 1024, 512}, random_bytes(1 << 20, 4));
  CHECK(files_of(read(gzipped(files))) == files);
}

TEST_CASE("fashion_mnist has its own classes, normalization and folder") {
  const TempDir dir;
  write_files(dir / "FashionMNIST/raw", small_files());
  const data::Splits fashion = data::fashion_mnist(dir.path());
  CHECK(files_of(fashion) == small_files());
  CHECK(fashion.test.classes().at(9) == "Ankle boot");
  CHECK(fashion.test.normalization()->mean == std::vector{0.2860});
  CHECK_FALSE(data::holds_mnist(dir.path()));
}

TEST_CASE("mnist names what is missing") {
  const TempDir dir;
  CHECK_FALSE(data::holds_mnist(dir / "absent"));
  CHECK_ERROR(data::mnist(dir / "absent"), "absent\": No such file or directory");
  CHECK_FALSE(data::holds_mnist(dir.path()));
  CHECK_ERROR(data::mnist(dir.path()), "is missing train-images-idx3-ubyte, train-labels-idx1-ubyte");

  write_files(dir.path(), small_files());
  CHECK_ERROR(data::mnist(dir / kNames[train_images]), "Not a directory");
  fs::remove(dir / kNames[test_labels]);
  CHECK(data::holds_mnist(dir.path()));
  CHECK_ERROR(data::mnist(dir.path()), "is missing t10k-labels-idx1-ubyte");
}

TEST_CASE("mnist names a damaged file and the damage") {
  const std::string good = small_files()[test_images];
  const auto check = [](const std::string& bytes, const std::string& cause) {
    CHECK_ERROR(read_with(test_images, bytes), "t10k-images-idx3-ubyte" + cause);
  };
  check("", " is truncated: it ends before its header");
  check(good.substr(0, 10), " is truncated: it ends before its header");
  check(good.substr(0, good.size() - 1), " is truncated: it holds 39 of the 40 values");
  check(good + "x", " is corrupt or too long");
  check(gzip(good) + gzip(good), " is corrupt or too long");
  check("<html>Not Found</html>", " is not an IDX file of bytes: it starts with 3c 68 74 6d");
  check(idx({0, 4, 5}, ""), " is empty");
  check(idx({2, 5, 4}, random_bytes(40, 2)), " holds ones of 5x4");

  std::string packed = gzip(good);
  check(packed.substr(0, packed.size() / 2), " is truncated: its gzip stream");
  check(packed.substr(0, packed.size() - 8), " is truncated: its gzip stream");
  packed[packed.size() - 8] ^= 1;
  check(packed, ": incorrect data check");

  CHECK_ERROR(read_with(train_labels, idx({3}, {9, 10, 4})), "train-labels-idx1-ubyte gives sample 1 the label 10");
}

TEST_CASE("mnist does not take a header's word for the size") {
  CHECK_ERROR(read_with(test_images, idx({0xffffffff, 0xffffffff, 0xffffffff}, "")), "the limit is 2 GiB");
  CHECK_ERROR(read_with(test_images, idx({1 << 22, 1 << 21, 1 << 21}, "")), "the limit is 2 GiB");
  Files files = small_files();
  files[train_images] = idx({3, 1 << 15, 1 << 14}, "abc");
  files[test_images] = idx({2, 1 << 15, 1 << 14}, "abc");
  CHECK_ERROR(read(files), "it holds 3 of the 1610612736 values");
}

TEST_CASE("mnist notices swapped files") {
  const Files good = small_files();
  CHECK_ERROR(read_with(train_images, good[train_labels]), "idx3-ubyte holds labels, but should hold images");
  CHECK_ERROR(read_with(test_labels, good[test_images]), "idx1-ubyte holds images, but should hold labels");
  CHECK_ERROR(read_with(test_labels, good[train_labels]), "t10k-labels-idx1-ubyte holds 3 labels");

  const std::string few(10'000, '\0');
  const std::string many(60'000, '\0');
  Files files{idx({60'000, 1, 1}, many), idx({60'000}, many), idx({10'000, 1, 1}, few), idx({10'000}, few)};
  CHECK(read(files).train.size() == 60'000);
  CHECK_ERROR(read({files[2], files[3], files[0], files[1]}), "the training and test files are swapped");
}

TEST_CASE("a mutated mnist file is refused by name, or read as exactly what it says") {
  int refused = 0;
  for (std::uint32_t seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    const std::size_t target = seed % 4;
    const bool packed = seed % 8 >= 4;
    Files files = packed ? gzipped(small_files()) : small_files();
    files[target] = mutated(files[target], seed);
    try {
      // The checksum of a gzip'd file leaves no change of the values unnoticed.
      const Files loaded = files_of(read(files));
      CHECK(loaded == (packed ? small_files() : files));
    } catch (const Error& error) {
      CHECK(std::string_view(error.what()).find(kNames[target]) != std::string_view::npos);
      ++refused;
    }
  }
  CHECK(refused > 300);
  CHECK(refused < 600);
}

}  // namespace
}  // namespace reel::testing
