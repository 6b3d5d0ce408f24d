#pragma once

#include <reel/data/dataset.h>

#include <string_view>

#include "common/options.h"

namespace reel::examples {

struct NamedSet {
  std::string_view name;
  data::Splits set;
};

/// MNIST from the data folder. If that is the default one and lacks it, Fashion-MNIST, which Debian and Ubuntu package.
NamedSet load_mnist(const Options& options);

/// The same samples, as a loader will give them with pixels from `black` to `white`.
data::Dataset with_range(const data::Dataset& set, double black, double white);

}  // namespace reel::examples
