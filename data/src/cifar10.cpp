#include <reel/core/creation.h>
#include <reel/data/cifar10.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "cifar10_file.h"
#include "folder.h"
#include "labels.h"

namespace reel::data {
namespace {

struct PublishedFile {
  std::string_view name;
  /// The format has no header, so these are all that tells the files apart.
  std::string_view first_labels;
};

constexpr std::array<PublishedFile, 6> kPublished{{{"data_batch_1.bin", "69941127834772999326"},
                                                   {"data_batch_2.bin", "16688346060366548326"},
                                                   {"data_batch_3.bin", "85069283627469007372"},
                                                   {"data_batch_4.bin", "06027212415663135581"},
                                                   {"data_batch_5.bin", "18515743827201596208"},
                                                   {"test_batch.bin", "38806616310957985786"}}};
constexpr std::size_t kTrainFiles = 5;

FolderLayout layout() {
  FolderLayout layout{.subfolders = {"cifar-10-batches-bin"}, .files = {}};
  for (const PublishedFile& file : kPublished) layout.files.push_back({std::string(file.name)});
  return layout;
}

/// If `dir` holds CIFAR-10 in a form that cannot be read, what that is and what to do about it.
std::optional<std::string> unreadable_form(const std::string& dir) {
  if (const auto path = find_file(dir, {"cifar-10-binary.tar.gz", "cifar-10-binary.tar"})) {
    return fmt::format("{} is still packed. Unpack it in its folder with `tar xf`", *path);
  }
  if (const auto path =
          find_file(dir, {"data_batch_1", "cifar-10-batches-py/data_batch_1", "cifar-10-python.tar.gz"})) {
    return fmt::format("{} is of the Python (pickle) version. Get the binary version, cifar-10-binary.tar.gz", *path);
  }
  return std::nullopt;
}

/// A file that was cut between two records looks like a small one, except beside the others of a full set.
void check_sizes(const std::vector<Cifar10File>& files) {
  const auto is_full = [](const Cifar10File& file) { return file.size() == Cifar10File::kFullSize; };
  const auto train = std::span(files).first(kTrainFiles);
  const auto full = std::ranges::find_if(train, is_full);
  const auto cut = std::ranges::find_if_not(files, is_full);
  if (full != train.end() && cut != files.end()) {
    fail("cifar10: {} is truncated: it holds {} images, beside the full {} of {}", cut->path(), cut->size(),
         full->size(), full->path());
  }
}

void check_not_swapped(const Cifar10File& file, std::span<const std::uint8_t> labels) {
  if (file.size() != Cifar10File::kFullSize) return;
  for (const auto& [name, first_labels] : kPublished) {
    const bool same = std::equal(first_labels.begin(), first_labels.end(), labels.begin(),
                                 [](char digit, std::uint8_t label) { return digit - '0' == label; });
    if (same && !file.path().ends_with(name)) {
      fail("cifar10: {} holds the samples that are published as {}. Were two files swapped?", file.path(), name);
    }
  }
}

Dataset read_split(std::span<const Cifar10File> files, const DatasetOptions& options) {
  std::int64_t size = 0;
  for (const Cifar10File& file : files) size += file.size();
  // Read straight into the tensor's memory: a copy of 150 MB would take about as long as the reading.
  const auto storage = std::make_shared<Storage>(Device::cpu, size * Cifar10File::kImageBytes);
  storage->allocate();
  const std::span pixels(reinterpret_cast<std::uint8_t*>(storage->data()), storage->bytes());
  std::vector<std::uint8_t> labels(size);

  std::int64_t start = 0;
  for (const Cifar10File& file : files) {
    const auto file_labels = std::span(labels).subspan(start, file.size());
    file.read(pixels.subspan(start * Cifar10File::kImageBytes), file_labels);
    check_labels("cifar10", file.path(), file_labels, options.classes.size());
    check_not_swapped(file, file_labels);
    start += file.size();
  }
  const Shape shape{size, Cifar10File::kChannels, Cifar10File::kSide, Cifar10File::kSide};
  return {make_tensor(dense_spec(shape, DType::u8, Device::cpu, DimOrder::channels_last(shape.size())), storage),
          tensor(labels, {.dtype = DType::i64, .device = Device::cpu}), options};
}

}  // namespace

Splits cifar10(const std::string& dir) {
  if (!holds_any(layout(), dir)) {
    if (const auto problem = unreadable_form(dir)) fail("cifar10: {}", *problem);
  }
  const std::vector<std::string> paths = find_files("cifar10", layout(), dir);
  const std::vector<Cifar10File> files(paths.begin(), paths.end());
  check_sizes(files);

  const DatasetOptions options{
      .normalization = Normalization{.mean = {0.4914, 0.4822, 0.4465}, .deviation = {0.2470, 0.2435, 0.2616}},
      .classes = {"airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"}};
  return {read_split(std::span(files).first(kTrainFiles), options),
          read_split(std::span(files).subspan(kTrainFiles), options)};
}

bool holds_cifar10(const std::string& dir) { return holds_any(layout(), dir) || unreadable_form(dir); }

}  // namespace reel::data
