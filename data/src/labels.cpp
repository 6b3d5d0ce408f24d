#include "labels.h"

#include <reel/internal/fail.h>

namespace reel::data {

void check_labels(std::string_view op, const std::string& path, std::span<const std::uint8_t> labels,
                  std::size_t classes) {
  for (std::size_t sample = 0; sample < labels.size(); ++sample) {
    if (labels[sample] >= classes) {
      fail("{}: {} gives sample {} the label {}, but labels run from 0 to {}", op, path, sample, labels[sample],
           classes - 1);
    }
  }
}

}  // namespace reel::data
