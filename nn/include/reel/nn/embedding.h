#pragma once

#include <reel/nn/fields.h>
#include <reel/nn/state.h>

#include <optional>

namespace reel::nn {

struct EmbeddingOptions {
  /// A row that starts at zero and gets no gradient. It may count from the end.
  std::optional<std::int64_t> padding_idx{};
};

/// Maps integers [...] to their rows of the weight, [..., embedding_dim]. The weight starts standard normal.
/// An index out of range is an error, raised as by `gather`.
class Embedding : detail::MoveOnly {
 public:
  Embedding(std::int64_t num_embeddings, std::int64_t embedding_dim, const EmbeddingOptions& options = {});

  Tensor operator()(const Tensor& indices) const;
  void fields(Fields& field);

  Parameter weight;  ///< [num_embeddings, embedding_dim]

 private:
  std::optional<std::int64_t> padding_idx_;
};

}  // namespace reel::nn
