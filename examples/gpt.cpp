// Trains a small GPT to predict the next byte of a text file, and lets it write.
#include "common/gpt.h"

#include <reel/reel.h>

#include "common/language_modelling.h"

using namespace reel;

namespace {

void train(const examples::Options& options) {
  constexpr std::int64_t kContext = 128;
  const examples::Text text{options.data, kContext};
  examples::Gpt net{
      {.vocabulary = text.vocabulary(), .context = kContext, .width = 256, .heads = 4, .layers = 4, .dropout = 0.1}};

  // The model has no memory, so it reads the last of the text again for each new byte.
  Tensor window;
  const auto continue_with = [&](const Tensor& tokens) {
    window = window.defined() ? cat({window, tokens}, 1).narrow(1, -kContext, kContext) : tokens;
    return net(window).select(1, -1);
  };
  examples::learn_to_write(options, text, {net, std::cref(net), continue_with, 2e-3});
}

}  // namespace

int main(int argc, char** argv) {
  return examples::run_example(
      {.name = "gpt",
       .description = "Trains a small GPT on the bytes of a text file, and prints what it writes.",
       .reads_text = true,
       .defaults = {.data = "datasets/text.txt", .epochs = 25, .batch_size = 64},
       .train = train},
      argc, argv);
}
