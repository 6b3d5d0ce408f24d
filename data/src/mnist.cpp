#include <reel/core/creation.h>
#include <reel/data/mnist.h>
#include <reel/internal/fail.h>

#include <string_view>
#include <vector>

#include "folder.h"
#include "idx_file.h"
#include "labels.h"

namespace reel::data {
namespace {

constexpr std::int64_t kPublishedTrainSize = 60'000;
constexpr std::int64_t kPublishedTestSize = 10'000;

/// `name` is the folder that torchvision keeps the set in.
FolderLayout layout_of(const std::string& name) {
  FolderLayout layout{.subfolders = {name + "/raw", "raw"}, .files = {}};
  for (const std::string_view split : {"train", "t10k"}) {
    for (const auto& [content, rank] : {std::pair{"images", 3}, std::pair{"labels", 1}}) {
      const std::string dashed = fmt::format("{}-{}-idx{}-ubyte", split, content, rank);
      const std::string dotted = fmt::format("{}-{}.idx{}-ubyte", split, content, rank);
      layout.files.push_back({dashed, dotted, dashed + ".gz", dotted + ".gz"});
    }
  }
  return layout;
}

/// The two files of the training set or of the test set, with headers that agree.
class SplitFiles {
 public:
  SplitFiles(std::string_view op, const std::string& images, const std::string& labels)
      : op_(op), images_(op, images, IdxFile::Content::images), labels_(op, labels, IdxFile::Content::labels) {
    if (labels_.shape()[0] != size()) {
      fail("{}: {} holds {} images, but {} holds {} labels. Were training and test files swapped?", op, images, size(),
           labels, labels_.shape()[0]);
    }
  }

  [[nodiscard]] const std::string& path() const { return images_.path(); }
  [[nodiscard]] std::int64_t size() const { return images_.shape()[0]; }
  [[nodiscard]] Size2 image_size() const { return {images_.shape()[1], images_.shape()[2]}; }

  Dataset read(const DatasetOptions& options) {
    const std::vector<std::uint8_t> labels = labels_.read_values();
    check_labels(op_, labels_.path(), labels, options.classes.size());
    const Tensor pixels = tensor(images_.read_values(), {.device = Device::cpu});
    return {pixels.view({size(), image_size().h, image_size().w, 1}).permute({0, 3, 1, 2}),
            tensor(labels, {.dtype = DType::i64, .device = Device::cpu}), options};
  }

 private:
  std::string_view op_;
  IdxFile images_;
  IdxFile labels_;
};

Splits read_splits(std::string_view op, const FolderLayout& layout, const std::string& dir,
                   const DatasetOptions& options) {
  const std::vector<std::string> paths = find_files(op, layout, dir);
  SplitFiles train{op, paths[0], paths[1]};
  SplitFiles test{op, paths[2], paths[3]};
  if (train.size() == kPublishedTestSize && test.size() == kPublishedTrainSize) {
    fail("{}: the training and test files are swapped: {} holds {} images, and {} holds {}", op, train.path(),
         train.size(), test.path(), test.size());
  }
  if (const Size2 a = train.image_size(), b = test.image_size(); a != b) {
    fail("{}: {} holds images of {}x{} pixels, but {} holds ones of {}x{}", op, train.path(), a.h, a.w, test.path(),
         b.h, b.w);
  }
  return {train.read(options), test.read(options)};
}

}  // namespace

Splits mnist(const std::string& dir) {
  return read_splits("mnist", layout_of("MNIST"), dir,
                     {.normalization = Normalization{.mean = {0.1307}, .deviation = {0.3081}},
                      .classes = {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"}});
}

Splits fashion_mnist(const std::string& dir) {
  return read_splits("fashion_mnist", layout_of("FashionMNIST"), dir,
                     {.normalization = Normalization{.mean = {0.2860}, .deviation = {0.3530}},
                      .classes = {"T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker",
                                  "Bag", "Ankle boot"}});
}

bool holds_mnist(const std::string& dir) { return holds_any(layout_of("MNIST"), dir); }

}  // namespace reel::data
