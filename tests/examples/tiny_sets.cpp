#include "tiny_sets.h"

#include <initializer_list>

#include "data/bytes.h"

namespace reel::testing {
namespace {

/// Five places for a stripe, in each of two directions. They lie further apart than the MNIST example's crop shifts.
std::string striped_plane(int side, int label) {
  const int start = 2 + 5 * (label % 5);
  std::string pixels;
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column) {
      const int place = label < 5 ? row : column;
      pixels += place >= start && place < start + 3 ? '\xff' : '\0';
    }
  }
  return pixels;
}

std::string idx_header(std::initializer_list<int> sizes) {
  std::string header{0, 0, 8, static_cast<char>(sizes.size())};
  for (const int size : sizes) {
    for (const int shift : {24, 16, 8, 0}) header += static_cast<char>(size >> shift);
  }
  return header;
}

void write_idx_pair(const std::string& prefix, int count) {
  std::string images = idx_header({count, 28, 28});
  std::string labels = idx_header({count});
  for (int index = 0; index < count; ++index) {
    images += striped_plane(28, index % 10);
    labels += static_cast<char>(index % 10);
  }
  write_bytes(prefix + "-images-idx3-ubyte", images);
  write_bytes(prefix + "-labels-idx1-ubyte", labels);
}

}  // namespace

void write_tiny_mnist(const std::string& dir, int train_images) {
  write_idx_pair(dir + "/train", train_images);
  write_idx_pair(dir + "/t10k", 20);
}

void write_tiny_cifar10(const std::string& dir) {
  for (int label = 0; label <= 5; ++label) {
    std::string record(1, static_cast<char>(label));
    for (int channel = 0; channel < 3; ++channel) record += striped_plane(32, label);
    write_bytes(dir + (label == 0 ? "/test_batch.bin" : "/data_batch_" + std::to_string(label) + ".bin"), record);
  }
}

}  // namespace reel::testing
