#include <reel/core/pointwise.h>
#include <reel/core/random.h>
#include <reel/core/shape.h>
#include <reel/internal/checked_index.h>
#include <reel/internal/fail.h>
#include <reel/nn/embedding.h>

#include "layer_support.h"

namespace reel::nn {

Embedding::Embedding(std::int64_t num_embeddings, std::int64_t embedding_dim, const EmbeddingOptions& options) {
  detail::require_at_least("Embedding", "num_embeddings", num_embeddings, 1);
  detail::require_at_least("Embedding", "embedding_dim", embedding_dim, 1);
  const Tensor values = randn({num_embeddings, embedding_dim});
  if (const std::optional<std::int64_t> row = options.padding_idx) {
    if (*row < -num_embeddings || *row >= num_embeddings) {
      fail("Embedding: padding_idx {} is out of range for {} embeddings", *row, num_embeddings);
    }
    padding_idx_ = *row < 0 ? *row + num_embeddings : *row;
    values[*row].zero_();
  }
  weight = Parameter{values};
}

Tensor Embedding::operator()(const Tensor& indices) const {
  if (indices.dtype() != DType::i64 && indices.dtype() != DType::i32) {
    fail("Embedding: the indices {} are {}, but i64 or i32 is needed", indices.shape(), indices.dtype());
  }
  const Tensor column = indices.reshape({indices.numel(), 1});
  Tensor rows = gather_checked(weight, 0, column.expand({-1, weight.size(1)}),
                               "Embedding: index {} is out of range for {} embeddings");
  if (padding_idx_) rows = where(column == *padding_idx_, detach(rows), rows);
  Shape shape = indices.shape();
  shape.push_back(weight.size(1));
  return rows.view(shape);
}

void Embedding::fields(Fields& field) {
  field("weight", weight);
  field("padding_idx", padding_idx_);
}

}  // namespace reel::nn
