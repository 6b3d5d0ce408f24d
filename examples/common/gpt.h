#pragma once

#include <reel/nn.h>

#include <vector>

namespace reel::examples {

struct GptSizes {
  std::int64_t vocabulary = 0;
  std::int64_t context = 0;
  std::int64_t width = 0;
  std::int64_t heads = 0;
  std::int64_t layers = 0;
  double dropout = 0;
};

/// A decoder-only transformer with learned positions, from tokens [batch, length] to the logits of what follows each.
class Gpt {
 public:
  explicit Gpt(const GptSizes& sizes);

  Tensor operator()(const Tensor& tokens) const;
  void fields(nn::Fields& field);

 private:
  nn::Embedding embed_;
  nn::Parameter position_;
  std::vector<nn::TransformerEncoderLayer> blocks_;
  nn::Sequential head_;
};

}  // namespace reel::examples
