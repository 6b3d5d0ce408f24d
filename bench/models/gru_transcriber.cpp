#include <reel/core.h>

#include "models.h"

namespace reel::bench {
namespace {

constexpr std::int64_t kHidden = 256;

struct Transcriber {
  nn::GRU gru;
  nn::Linear head;

  Tensor operator()(const Tensor& frames) const { return log_softmax(head(gru(frames).output), -1); }
};

}  // namespace

nn::Sequential gru_transcriber(std::int64_t features, std::int64_t classes) {
  return nn::Sequential{Transcriber{.gru = {features, kHidden, {.num_layers = 2, .bidirectional = true}},
                                    .head = {2 * kHidden, classes}}};
}

}  // namespace reel::bench
