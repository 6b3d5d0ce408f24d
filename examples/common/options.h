#pragma once

#include <cstdint>
#include <string>

#include "common/compute.h"

namespace reel::examples {

/// The flags of a training example.
struct Options {
  std::string data{};
  /// False if `data` is the example's default.
  bool data_given = false;
  bool download = false;
  std::int64_t epochs = 1;
  std::int64_t batch_size = 1;
  std::uint64_t seed = 1;
  bool json = false;
  /// The folder for pictures. An example that writes none leaves it empty, and has no such flag.
  std::string output{};
  /// The bytes that a language model writes.
  std::int64_t sample = 400;
  Compute compute{};
};

struct Example {
  std::string name{};
  /// For `download`, if it is not `name`.
  std::string data_set{};
  std::string description{};
  /// Whether its data is one text file, for which there is nothing to download.
  bool reads_text = false;
  Options defaults{};
  void (*train)(const Options& options) = nullptr;
};

/// The whole of an example's `main`: reads the flags, sets the device and the seed, downloads if asked to, and trains.
int run_example(const Example& example, int argc, char** argv);

}  // namespace reel::examples
