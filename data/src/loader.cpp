#include <reel/data/loader.h>
#include <reel/internal/fail.h>

#include "augmentation.h"
#include "epoch.h"

namespace reel::data {
namespace {

LoaderOptions checked(const LoaderOptions& options, const Dataset& set) {
  if (options.batch_size < 1) fail("Loader: batch_size is {}, but must be at least 1", options.batch_size);
  if (augments(options)) check_augmentation(options, set.inputs().shape());
  return options;
}

double mebibytes(const Tensor& tensor) {
  return static_cast<double>(tensor.numel()) * static_cast<double>(size_of(tensor.dtype())) / (1 << 20);
}

Dataset upload(const Dataset& set, Device device) {
  try {
    const Tensor inputs = set.inputs().to(device);
    return {inputs.dim() == 4 ? inputs.channels_last() : inputs.contiguous(),
            set.targets().to(device).contiguous(),
            {.normalization = set.normalization()}};
  } catch (const OutOfMemory& error) {
    throw OutOfMemory(fmt::format(
        "Loader: the data set (inputs {}, {:.0f} MiB with its targets) does not fit on {}, where a loader keeps all of "
        "it. {} ({})",
        set.inputs().shape(), mebibytes(set.inputs()) + mebibytes(set.targets()), device,
        device == Device::cpu ? "Load it in parts" : "Pass {.device = Device::cpu} and move each batch", error.what()));
  }
}

Generator generator_for(const LoaderOptions& options) {
  if (options.seed) return {.seed = *options.seed};
  // Adding a loader that draws nothing, such as one for a test set, leaves the program's random numbers as they were.
  return options.shuffle || augments(options) ? fork_generator() : Generator{};
}

}  // namespace

Loader::Loader(const Dataset& set, const LoaderOptions& options)
    : options_(checked(options, set)),
      set_(upload(set, options.device ? *options.device : default_device())),
      generator_(generator_for(options)) {}

std::int64_t Loader::size() const { return batch_count(set_.size(), options_); }

Loader::Iterator Loader::begin() {
  Generator generator = generator_;  // An epoch that fails to start uses up no draws.
  Iterator first{std::make_shared<const Epoch>(set_, options_, generator)};
  generator_ = generator;
  return first;
}

Batch Loader::Iterator::operator*() const { return epoch_->batch(index_); }

bool Loader::Iterator::operator==(End /*end*/) const { return index_ >= epoch_->size(); }

}  // namespace reel::data
