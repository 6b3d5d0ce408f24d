#pragma once

#include <reel/nn/model.h>

#include <functional>

#include "common/options.h"
#include "common/text.h"

namespace reel::examples {

struct LanguageModel {
  nn::ModelRef state;
  /// From tokens [batch, length] to the logits of the token after each.
  Classifier predict;
  /// Takes a prompt [1, context] at the first call, and then each token [1, 1] that was drawn. Returns the logits
  /// [1, vocabulary] of the next.
  std::function<Tensor(const Tensor& tokens)> continue_with;
  double peak_lr;
};

/// Trains the model, prints a sample of its writing, and reports its loss on the held-out text.
void learn_to_write(const Options& options, const Text& text, const LanguageModel& model);

}  // namespace reel::examples
