#include "common/mnist_set.h"

#include <fmt/core.h>
#include <reel/core/error.h>
#include <reel/data/mnist.h>

namespace reel::examples {

NamedSet load_mnist(const Options& options) {
  if (options.data_given || data::holds_mnist(options.data)) return {"MNIST", data::mnist(options.data)};
  const std::string dir = "/usr/share/datasets/fashion-mnist";
  if (!data::holds_mnist(dir)) {
    throw Error(fmt::format("MNIST is not in {}: pass --download to fetch it, or --data DIR", options.data));
  }
  fmt::print(stderr, "MNIST is not in {}, so this trains on Fashion-MNIST. Pass --download to fetch the real MNIST.\n",
             options.data);
  return {"Fashion-MNIST", data::fashion_mnist(dir)};
}

data::Dataset with_range(const data::Dataset& set, double black, double white) {
  const data::Normalization normalization{.mean = {black / (black - white)}, .deviation = {1 / (white - black)}};
  return {set.inputs(), set.targets(), {.normalization = normalization, .classes = set.classes()}};
}

}  // namespace reel::examples
