#include "common/language_modelling.h"

#include <fmt/core.h>
#include <reel/reel.h>

#include <algorithm>

#include "common/progress_bar.h"
#include "common/training.h"

namespace reel::examples {
namespace {

constexpr double kTemperature = 0.8;

Tensor loss_of(const LanguageModel& model, const Tensor& tokens, const Tensor& next) {
  return cross_entropy(model.predict(tokens).flatten(0, 1), next.flatten());
}

double train(const Options& options, const Text& text, const LanguageModel& model) {
  const std::int64_t epoch_steps =
      std::max<std::int64_t>(text.training_size() / text.context() / options.batch_size, 1);
  const std::int64_t steps = options.epochs * epoch_steps;
  optim::AdamW optimizer{nn::parameters(model.state), {.betas = {0.9, 0.99}, .weight_decay = 0.1}};
  const optim::WarmupCosine schedule{model.peak_lr, steps, {.warmup_steps = steps / 20}};
  const Step step = descent_step(options.compute, std::bind_front(loss_of, std::cref(model)), optimizer);

  const Stopwatch stopwatch;
  for (std::int64_t epoch = 0; epoch < options.epochs; ++epoch) {
    ProgressBar progress{epoch_label(epoch + 1, options.epochs), epoch_steps};
    for (std::int64_t i = 0; i < epoch_steps; ++i) {
      optimizer.set_lr(schedule(epoch * epoch_steps + i));
      const auto [tokens, next] = text.draw(options.batch_size);
      progress.advance(step(tokens, next));
    }
  }
  synchronize();
  return stopwatch.seconds();
}

double held_out_loss(const Options& options, const data::Dataset& set, const LanguageModel& model) {
  const Tensor total = zeros({});
  data::Loader batches{set, {.batch_size = options.batch_size}};
  for (auto [tokens, next] : batches) total += loss_of(model, tokens, next) * tokens.size(0);
  return total.item<double>() / static_cast<double>(set.size());
}

Tensor sample(const LanguageModel& model, Tensor tokens, std::int64_t length) {
  std::vector<Tensor> drawn;
  while (std::ssize(drawn) < length) {
    tokens = Categorical::from_logits(model.continue_with(tokens) / kTemperature).sample().unsqueeze(1);
    drawn.push_back(tokens);
  }
  return cat(drawn);
}

}  // namespace

void learn_to_write(const Options& options, const Text& text, const LanguageModel& model) {
  fmt::print("{} bytes of {} kinds, {} parameters, {}\n", text.training_size(), text.vocabulary(),
             nn::parameter_count(model.state), describe(options.compute));
  const double seconds = train(options, text, model);

  nn::eval(model.state);
  const Autocast scope{options.compute.precision};
  const data::Dataset held_out = text.held_out();
  const double loss = held_out_loss(options, held_out, model);
  fmt::print("\n{}\n\n", text.decode(sample(model, held_out.inputs().narrow(0, 0, 1), options.sample)));
  fmt::print("Held-out loss {:.3f} nats per byte after {:.1f} s of training\n", loss, seconds);
  report_json(options, "text", {{"held_out_loss", loss}, {"train_seconds", seconds}});
}

}  // namespace reel::examples
