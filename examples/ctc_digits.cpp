// Reads strings of one to five handwritten digits. The CTC loss needs only each string, and not where its digits lie.
#include <fmt/core.h>
#include <reel/reel.h>

#include <algorithm>

#include "common/mnist_set.h"
#include "common/training.h"

using namespace reel;

namespace {

constexpr std::int64_t kSide = 28, kMaxDigits = 5, kMargin = 20, kWidth = kMaxDigits * kSide + kMargin;
constexpr std::int64_t kBlank = 10;

struct Strings {
  Tensor images;   ///< [N, 1, kSide, kWidth]
  Tensor digits;   ///< [N, kMaxDigits], of which the first `lengths` count
  Tensor lengths;  ///< [N]
};

/// Sets the digits side by side in strings of random lengths, each moved right by a random amount.
Strings make_strings(const Tensor& images, const Tensor& labels) {
  const std::int64_t count = images.size(0) / kMaxDigits;
  const Tensor lengths = randint(1, kMaxDigits + 1, {count});
  const Tensor is_shown = (arange(kMaxDigits) < lengths.unsqueeze(1)).view({count, kMaxDigits, 1, 1});
  const Tensor tiles = images.narrow(0, 0, count * kMaxDigits).reshape({count, kMaxDigits, kSide, kSide}) * is_shown;
  const Tensor rows = pad(tiles.transpose(1, 2).flatten(2), {kMargin, kMargin});
  const Tensor columns = randint(kMargin + 1, {count, 1, 1}) + arange(kWidth);
  return {gather(rows, 2, columns.expand({-1, kSide, -1})).unsqueeze(1),
          labels.narrow(0, 0, count * kMaxDigits).view({count, kMaxDigits}), lengths};
}

struct Reader {
  nn::Sequential features{nn::Conv2d{1, 32, 3, {.padding = 1}},  nn::BatchNorm2d{32}, nn::ReLU{}, nn::MaxPool2d{2},
                          nn::Conv2d{32, 64, 3, {.padding = 1}}, nn::BatchNorm2d{64}, nn::ReLU{}, nn::MaxPool2d{2}};
  nn::GRU gru{64 * (kSide / 4), 128, {.bidirectional = true}};
  nn::Linear head{2 * 128, kBlank + 1};

  /// Log-probabilities [frames, N, classes], with a frame for every fourth column.
  Tensor operator()(const Tensor& images) const {
    return log_softmax(head(gru(features(images).permute({3, 0, 2, 1}).flatten(2)).output), -1);
  }
};

/// The share of strings that are read without a mistake.
double accuracy(const Reader& reader, const data::Dataset& set) {
  std::int64_t correct = 0, total = 0;
  data::Loader batches{set, {.batch_size = std::min<std::int64_t>(set.size(), 1000), .drop_last = true}};
  for (auto [images, labels] : batches) {
    const Strings strings = make_strings(images, labels);
    const auto digits = strings.digits.to_vector<std::int64_t>(), lengths = strings.lengths.to_vector<std::int64_t>();
    const auto readings = ctc_greedy_decode(reader(strings.images), {.blank = kBlank});
    for (std::size_t i = 0; i < readings.size(); ++i, ++total) {
      correct += std::ranges::equal(readings[i], std::span(digits).subspan(i * kMaxDigits, lengths[i])) ? 1 : 0;
    }
  }
  return static_cast<double>(correct) / static_cast<double>(total);
}

void train(const examples::Options& options) {
  const auto [set_name, set] = examples::load_mnist(options);
  if (std::min(set.train.size(), set.test.size()) < kMaxDigits)
    throw Error("the data set has too few digits for a string");
  examples::announce(options, set_name, set);
  const std::int64_t digits_per_step = std::min(kMaxDigits * options.batch_size, set.train.size());
  data::Loader batches{examples::with_range(set.train, 0, 1),
                       {.batch_size = digits_per_step, .shuffle = true, .drop_last = true, .crop = {.padding = 2}}};
  const std::int64_t steps = options.epochs * batches.size();

  Reader reader;
  const auto loss = [&](const Tensor& images, const Tensor& labels) {
    const Strings strings = make_strings(images, labels);
    const Tensor log_probs = reader(strings.images);
    const Tensor frames = full_like(strings.lengths, log_probs.size(0));
    return ctc_loss(log_probs, strings.digits, frames, strings.lengths, {.blank = kBlank});
  };
  optim::AdamW optimizer{nn::parameters(reader)};
  const optim::WarmupCosine schedule{3e-3, steps, {.warmup_steps = steps / 10}};
  const auto step = examples::descent_step(options.compute, loss, optimizer);
  const double seconds = examples::train_epochs(options, batches, step, optimizer, schedule);

  nn::eval(reader);
  const double share = accuracy(reader, examples::with_range(set.test, 0, 1));
  examples::report(options, {.set_name = set_name, .test_accuracy = share, .train_seconds = seconds});
}

}  // namespace

int main(int argc, char** argv) {
  return examples::run_example({.name = "ctc_digits",
                                .data_set = "mnist",
                                .description = "Trains a reader of digit strings, made from MNIST, with the CTC loss.",
                                .defaults = {.data = "datasets/mnist", .epochs = 20, .batch_size = 64},
                                .train = train},
                               argc, argv);
}
