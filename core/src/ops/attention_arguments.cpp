#include <reel/core/attention.h>
#include <reel/core/autocast.h>
#include <reel/core/dropout.h>
#include <reel/core/matmul.h>
#include <reel/core/pad.h>
#include <reel/core/pointwise.h>
#include <reel/core/random.h>
#include <reel/core/reduce.h>
#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>
#include <cmath>

#include "ops/attention.h"
#include "runtime/backend.h"

// From the arguments that users give attention to the operands of its ops.
namespace reel {
namespace {

constexpr const char* kName = "scaled_dot_product_attention";
/// The widest head that the fused kernels take on every GPU.
constexpr std::int64_t kMaxFusedWidth = 128;

Shape leading_sizes(Shape shape) {
  for (int i = 0; i < 2; ++i) shape.erase(shape.size() - 1);
  return shape;
}

Shape with_matrix(Shape leading, std::int64_t rows, std::int64_t columns) {
  leading.push_back(rows);
  leading.push_back(columns);
  return leading;
}

Tensor autocast(const Tensor& x) {
  const DType low = Autocast::current();
  return low != DType::f32 && widened(x.dtype()) == DType::f32 ? x.to(low) : x;
}

/// `x` with rows that are whole aligned packs, for which zeros are appended.
Tensor in_packs(const Tensor& x) {
  if (!is_half(x.dtype())) return x;
  const std::int64_t missing = round_up(x.size(3), ops::kAttentionPack) - x.size(3);
  Tensor whole = missing > 0 ? pad(x, {0, missing}) : x;
  bool is_packed = whole.strides()[3] == 1 && whole.impl()->offset % kVectorBytes == 0 && !is_broadcast(whole.spec());
  for (int dim = 0; dim < 3; ++dim)
    is_packed &= whole.size(dim) == 1 || whole.strides()[dim] % ops::kAttentionPack == 0;
  if (is_packed) return whole;
  return whole.is_contiguous() ? whole.clone() : whole.contiguous();
}

class Problem {
 public:
  Problem(const Tensor& query, const Tensor& key, const Tensor& value, const AttentionOptions& options)
      : dropout_p_(options.dropout_p), is_causal_(options.is_causal) {
    require_floating(kName, "query", query);
    require_floating(kName, "key", key);
    require_floating(kName, "value", value);
    query_ = autocast(query);
    key_ = autocast(key);
    value_ = autocast(value);
    check(options);
    scale_ = options.scale.value_or(1 / std::sqrt(static_cast<double>(std::max<std::int64_t>(query.size(-1), 1))));
    if (scale_ <= 0) {  // cuDNN scales after it has taken the largest score, and after it has hidden keys with -inf.
      query_ = query_ * (scale_ < 0 ? -1 : 0);
      scale_ = scale_ < 0 ? -scale_ : 1;
    }
    fold_batches(options.enable_gqa);
    if (options.attn_mask.defined()) prepare_bias(options.attn_mask);
  }

  [[nodiscard]] Tensor weights() const {
    const Autocast off{DType::f32};
    return delivered(dropped_weights());
  }

  [[nodiscard]] Tensor output() const {
    const Autocast off{DType::f32};
    if (can_fuse()) return delivered(fused());
    const Tensor weights = dropped_weights();
    return delivered(matmul(weights, ops::with_heads(value_.to(weights.dtype()), query_.size(1))));
  }

 private:
  void check(const AttentionOptions& options) const {
    if (query_.dim() < 2 || key_.dim() < 2 || value_.dim() < 2) {
      fail("{}: query {}, key {} and value {} must each be [..., length, width]", kName, query_.shape(), key_.shape(),
           value_.shape());
    }
    if (key_.dtype() != query_.dtype() || value_.dtype() != query_.dtype()) {
      fail("{}: query is {}, key is {} and value is {}: convert them with .to(dtype), or use Autocast", kName,
           query_.dtype(), key_.dtype(), value_.dtype());
    }
    if (key_.size(-1) != query_.size(-1)) {
      fail("{}: query {} has width {}, but key {} has {}", kName, query_.shape(), query_.size(-1), key_.shape(),
           key_.size(-1));
    }
    if (key_.size(-2) != value_.size(-2)) {
      fail("{}: key {} has length {}, but value {} has {}", kName, key_.shape(), key_.size(-2), value_.shape(),
           value_.size(-2));
    }
    if (!(dropout_p_ >= 0 && dropout_p_ <= 1)) fail("{}: dropout_p is {}, but must be from 0 to 1", kName, dropout_p_);
    if (options.scale && !std::isfinite(*options.scale)) {
      fail("{}: scale is {}, but must be finite", kName, *options.scale);
    }
  }

  void fold_batches(bool may_group) {
    const Shape of_query = leading_sizes(query_.shape());
    std::optional<Shape> shared = broadcast_shapes(leading_sizes(key_.shape()), leading_sizes(value_.shape()));
    const std::int64_t key_heads = shared && !shared->empty() ? shared->back() : 1;
    const bool groups = may_group && key_heads > 1 && !of_query.empty() && of_query.back() % key_heads == 0;
    if (groups) (*shared)[shared->size() - 1] = 1;
    const std::optional<Shape> leading = shared ? broadcast_shapes(of_query, *shared) : std::nullopt;
    if (!leading) {
      fail("{}: the leading dimensions of query {}, key {} and value {} do not broadcast together ({})", kName,
           query_.shape(), key_.shape(), value_.shape(),
           may_group ? "the keys' heads must divide the queries'" : "grouped heads need enable_gqa");
    }
    leading_ = *leading;
    query_ = folded(query_, leading_.empty() ? 1 : leading_.back());
    key_ = folded(key_, key_heads);
    value_ = folded(value_, key_heads);
  }

  /// `x` as [batch, heads, rows, columns].
  [[nodiscard]] Tensor folded(const Tensor& x, std::int64_t heads) const {
    Shape batch = leading_;
    if (!batch.empty()) batch.erase(batch.size() - 1);
    const Shape wanted{numel(batch), heads, x.size(-2), x.size(-1)};
    if (x.shape() == wanted) return x;
    batch.push_back(heads);
    return x.expand(with_matrix(batch, x.size(-2), x.size(-1))).reshape(wanted);
  }

  void prepare_bias(const Tensor& mask) {
    const std::int64_t queries = query_.size(2);
    const std::int64_t keys = key_.size(2);
    const Shape scores = with_matrix(leading_, queries, keys);
    if (broadcast_shapes(mask.shape(), scores) != scores) {
      fail("{}: attn_mask {} does not broadcast to the scores {}", kName, mask.shape(), scores);
    }
    if (mask.dtype() != DType::boolean && !is_floating(mask.dtype())) {
      fail("{}: attn_mask {} is {}, but must be bool or floating", kName, mask.shape(), mask.dtype());
    }
    if (numel(scores) == 0) return;

    Tensor bias = mask;
    while (bias.dim() < 4) bias = bias.unsqueeze(0);
    if (bias.dim() > 4 || (leading_.size() > 2 && bias.size(0) > 1)) bias = folded(bias, bias.size(-3));
    bias = bias.expand({bias.size(0), bias.size(1), is_causal_ ? queries : bias.size(2), keys});
    const std::int64_t width = is_half(query_.dtype()) ? round_up(keys, ops::kAttentionPack) : keys;
    bias_ = call(ops::AttentionBias{width, query_.dtype(), is_causal_}, bias).narrow(3, 0, keys);
  }

  [[nodiscard]] ops::Attention op() const {
    // The bias holds the causal mask too. The flag only saves work, and would leave the scores' gradient unwritten.
    const bool learns_bias = bias_.defined() && OpObserver::any_tracks({&bias_, 1});
    return {scale_, dropout_p_, is_causal_ && !learns_bias, bias_.defined()};
  }

  [[nodiscard]] Tensor whole_bias() const {
    return bias_.expand({bias_.size(0), bias_.size(1), query_.size(2), key_.size(2)});
  }

  [[nodiscard]] Tensor dropped_weights() const {
    const Tensor bias = bias_.defined() ? whole_bias() : Tensor{};
    return dropout(ops::plain_attention_weights(op(), query_, key_, bias), dropout_p_);
  }

  [[nodiscard]] bool can_fuse() const {
    if (query_.numel() == 0 || key_.numel() == 0 || value_.numel() == 0) return false;
    if (dropout_p_ == 0) return true;
    // Fused dropout has no decomposition to fall back on, for a library's limit or for a second derivative.
    return dropout_p_ < 1 && is_half(query_.dtype()) && backend(query_.device()).has_attention_dropout() &&
           std::max(query_.size(3), value_.size(3)) <= kMaxFusedWidth && query_.size(2) > 1 && key_.size(2) > 1 &&
           !(bias_.defined() && OpObserver::any_tracks({&bias_, 1})) && !OpObserver::is_nested();
  }

  [[nodiscard]] Tensor fused() const {
    std::vector<Tensor> inputs{in_packs(query_), in_packs(key_), in_packs(value_)};
    if (bias_.defined()) inputs.push_back(whole_bias());
    if (dropout_p_ > 0) inputs.push_back(randint(std::int64_t{1} << 48, {1, 1, 1, 1}, {.device = query_.device()}));
    const Tensor output = apply(op(), inputs)[0];
    return output.size(3) == value_.size(3) ? output : output.narrow(3, 0, value_.size(3));
  }

  [[nodiscard]] Tensor delivered(const Tensor& result) const {
    return result.to(query_.dtype()).reshape(with_matrix(leading_, result.size(2), result.size(3)));
  }

  double dropout_p_;
  bool is_causal_;
  double scale_ = 1;
  Shape leading_;
  Tensor query_;
  Tensor key_;
  Tensor value_;
  Tensor bias_;
};

}  // namespace

Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const AttentionOptions& options) {
  return Problem(query, key, value, options).output();
}

Tensor attention_weights(const Tensor& query, const Tensor& key, const AttentionOptions& options) {
  return Problem(query, key, key, options).weights();
}

}  // namespace reel
