#include "common/options.h"

#include <fmt/core.h>
#include <reel/core/random.h>

#include "common/command_line.h"
#include "common/downloader.h"

namespace reel::examples {

int run_example(const Example& example, int argc, char** argv) {
  Options options = example.defaults;
  CLI::App app{example.description, example.name};
  const auto add_count = [&](const char* flag, auto& value, int least, const char* meaning) {
    app.add_option(flag, value, fmt::format("{} (default: {})", meaning, value))
        ->transform(count_from(least))
        ->option_text("N");
  };
  const char* data_meaning = example.reads_text ? "Any text file" : "The data set's folder";
  const CLI::Option* data =
      app.add_option("--data", options.data, fmt::format("{} (default: {})", data_meaning, options.data))
          ->option_text(example.reads_text ? "FILE" : "DIR");
  if (example.reads_text) {
    add_count("--sample", options.sample, 1, "Bytes to write after training");
  } else {
    app.add_flag("--download", options.download, "First fetch the data set into its folder, and check its hash");
  }
  add_count("--epochs", options.epochs, 1, "Passes over the training set");
  add_count("--batch-size", options.batch_size, 1, "Samples in a step");
  add_count("--seed", options.seed, 0, "Decides the weights, the order and the augmentation");
  if (!options.output.empty()) {
    app.add_option("--output", options.output, fmt::format("The folder for pictures (default: {})", options.output))
        ->check(CLI::ExistingDirectory)
        ->option_text("DIR");
  }
  app.add_flag("--json", options.json, "End with the results as a line of JSON");

  return run_program(app, argc, argv, [&](const Compute& compute) {
    options.compute = compute;
    options.data_given = data->count() > 0;
    manual_seed(options.seed);
    if (options.download) download(example.data_set.empty() ? example.name : example.data_set, options.data);
    example.train(options);
  });
}

}  // namespace reel::examples
