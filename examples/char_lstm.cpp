// Trains an LSTM to predict the next byte of a text file, and lets it write.
#include <reel/reel.h>

#include "common/language_modelling.h"

using namespace reel;

namespace {

struct CharLstm {
  static constexpr std::int64_t kEmbedding = 128, kHidden = 512;

  std::int64_t vocabulary = 0;
  nn::Embedding embed{vocabulary, kEmbedding};
  nn::LSTM lstm{kEmbedding, kHidden, {.num_layers = 2, .batch_first = true, .dropout = 0.3}};
  nn::Dropout drop{0.3};
  nn::Linear head{kHidden, vocabulary};

  /// Moves `state` on to the end of `tokens`.
  Tensor operator()(const Tensor& tokens, LstmState& state) const {
    const LstmResult result = lstm(embed(tokens), state);
    state = result.state;
    return head(drop(result.output));
  }
};

void train(const examples::Options& options) {
  const examples::Text text{options.data, 128};
  CharLstm net{text.vocabulary()};
  const auto from_rest = [&](const Tensor& tokens) {
    LstmState state;
    return net(tokens, state);
  };
  LstmState so_far;
  const auto continue_with = [&](const Tensor& tokens) { return net(tokens, so_far).select(1, -1); };
  examples::learn_to_write(options, text, {net, from_rest, continue_with, 4e-3});
}

}  // namespace

int main(int argc, char** argv) {
  return examples::run_example({.name = "char_lstm",
                                .description = "Trains an LSTM on the bytes of a text file, and prints what it writes.",
                                .reads_text = true,
                                .defaults = {.data = "datasets/text.txt", .epochs = 20, .batch_size = 64},
                                .train = train},
                               argc, argv);
}
