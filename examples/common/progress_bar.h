#pragma once

#include <reel/core/tensor.h>

#include <cstdint>
#include <string>

#include "common/stopwatch.h"

namespace reel::examples {

/// Shows one epoch's steps and mean loss on standard output: redrawn in place on a terminal, and in a few whole lines
/// elsewhere. The loss is summed on the device and read only to be shown, as a read makes the host wait for the GPU.
class ProgressBar {
 public:
  ProgressBar(std::string label, std::int64_t steps);
  /// Ends an unfinished line, so that an error message starts on its own.
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void advance(const Tensor& loss);

 private:
  void draw();

  std::string label_;
  std::int64_t steps_;
  std::int64_t done_ = 0;
  Tensor total_loss_;
  bool on_terminal_;
  bool line_open_ = false;
  Stopwatch since_start_;
  Stopwatch since_drawn_;
};

}  // namespace reel::examples
