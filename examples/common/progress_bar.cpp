#include "common/progress_bar.h"

#include <fmt/core.h>
#include <reel/core/creation.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

namespace reel::examples {
namespace {

constexpr std::int64_t kWidth = 24;
constexpr double kTerminalSeconds = 0.1;
constexpr double kLogSeconds = 30;

}  // namespace

ProgressBar::ProgressBar(std::string label, std::int64_t steps)
    : label_(std::move(label)), steps_(steps), total_loss_(zeros({})), on_terminal_(isatty(STDOUT_FILENO) == 1) {}

ProgressBar::~ProgressBar() {
  if (line_open_) std::putchar('\n');
}

void ProgressBar::advance(const Tensor& loss) {
  total_loss_ += loss;
  ++done_;
  if (done_ == steps_ || since_drawn_.seconds() >= (on_terminal_ ? kTerminalSeconds : kLogSeconds)) draw();
}

void ProgressBar::draw() {
  const double loss = total_loss_.item<double>() / static_cast<double>(done_);
  const std::string bar(kWidth * done_ / steps_, '#');
  const std::string line = fmt::format("{} [{:.<{}}] {}/{}  loss {:.4f}  {:.1f} s", label_, bar, kWidth, done_, steps_,
                                       loss, since_start_.seconds());
  if (on_terminal_) {
    fmt::print("\r{}\033[K", line);
    line_open_ = true;
  } else {
    fmt::print("{}\n", line);
  }
  std::fflush(stdout);
  since_drawn_ = {};
}

}  // namespace reel::examples
