#pragma once

#include <reel/data/loader.h>
#include <reel/optim/optimizer.h>
#include <reel/optim/schedule.h>

#include <initializer_list>
#include <string_view>
#include <utility>

#include "common/compute.h"
#include "common/options.h"

namespace reel::examples {

/// Says what is about to be trained, and how.
void announce(const Options& options, std::string_view set_name, const data::Splits& set);

/// Such as "epoch  3/20".
std::string epoch_label(std::int64_t epoch, std::int64_t epochs);

/// Calls `step` on every batch of every epoch. Returns the seconds until the device is done.
double train_epochs(const Options& options, data::Loader& batches, const Step& step);
/// The same, at the rates of `schedule`.
double train_epochs(const Options& options, data::Loader& batches, const Step& step, optim::Optimizer& optimizer,
                    const optim::WarmupCosine& schedule);

/// The share of `set` that `net`, which should be in evaluation mode, classifies correctly.
double accuracy(const Compute& compute, Classifier net, const data::Dataset& set);

struct Results {
  std::string_view set_name{};
  double test_accuracy = 0;
  double train_seconds = 0;
};

/// Prints the results in words and, with --json, as a last line of JSON.
void report(const Options& options, const Results& results);

/// With --json, prints `figures` and the settings of the run as one line.
void report_json(const Options& options, std::string_view set_name,
                 std::initializer_list<std::pair<const char*, double>> figures);

}  // namespace reel::examples
