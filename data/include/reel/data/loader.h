#pragma once

#include <reel/core/random.h>
#include <reel/data/dataset.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

namespace reel::data {

/// torchvision's RandomCrop(size, padding): a window at a random place in the image and a border of zeros around it.
struct RandomCrop {
  /// The image's own size by default.
  std::optional<Size2> size{};
  Size2 padding = 0;
};

struct LoaderOptions {
  std::int64_t batch_size = 1;
  bool shuffle = false;
  /// Leaves out the last batch if it is short.
  bool drop_last = false;
  /// Decides the order and the augmentations of every epoch. By default it is drawn from the default generator.
  std::optional<std::uint64_t> seed{};
  /// The default device if left out.
  std::optional<Device> device{};
  /// For inputs [N, C, H, W], before normalization.
  RandomCrop crop{};
  /// Mirrors each image left to right with probability 1/2, after the crop.
  bool flip = false;
};

/// New tensors on the loader's device, which belong to the caller. Inputs [N, C, H, W] are stored channels-last.
struct Batch {
  Tensor inputs;
  Tensor targets;
};

class Epoch;

/// Keeps a data set on a device, and shuffles, augments and normalizes it there, one batch at a time:
///
///     data::Loader train{cifar.train, {.batch_size = 128, .shuffle = true, .crop = {.padding = 4}, .flip = true}};
///     for (auto [images, labels] : train) step(images, labels);
class Loader {
 public:
  struct End {};

  /// Walks one epoch, whatever then becomes of its loader.
  class Iterator {
   public:
    using value_type = Batch;
    using difference_type = std::ptrdiff_t;

    /// Builds the batch anew.
    Batch operator*() const;
    Iterator& operator++() {
      ++index_;
      return *this;
    }
    void operator++(int) { ++index_; }
    bool operator==(End /*end*/) const;

   private:
    friend class Loader;
    explicit Iterator(std::shared_ptr<const Epoch> epoch) : epoch_(std::move(epoch)) {}

    std::shared_ptr<const Epoch> epoch_;
    std::int64_t index_ = 0;
  };

  /// Copies the set to the device, unless it lies there already. Throws `OutOfMemory` if it does not fit.
  explicit Loader(const Dataset& set, const LoaderOptions& options = {});

  /// The number of batches in an epoch.
  [[nodiscard]] std::int64_t size() const;

  /// Starts the next epoch, with a new order and new augmentations.
  Iterator begin();
  static End end() { return {}; }

 private:
  LoaderOptions options_;
  Dataset set_;
  Generator generator_;
};

}  // namespace reel::data
