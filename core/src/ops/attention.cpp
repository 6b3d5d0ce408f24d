#include "ops/attention.h"

#include <reel/core/creation.h>
#include <reel/core/matmul.h>
#include <reel/core/pad.h>
#include <reel/core/pointwise.h>
#include <reel/core/reduce.h>
#include <reel/core/shape.h>
#include <reel/core/softmax.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/map.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>
#include <cmath>

#include "runtime/instruction.h"

namespace reel::ops {
namespace {

Tensor wide(const Tensor& x) { return x.to(widened(x.dtype())); }

/// `scores` [..., queries, keys], with -inf for the keys after each query. The queries are numbered from `first_query`.
Tensor hide_later_keys(const Tensor& scores, std::int64_t first_query) {
  const TensorOptions options{.device = scores.device()};
  const Tensor queries = arange(first_query, first_query + scores.size(-2), 1, options).unsqueeze(1);
  return where(arange(scores.size(-1), options) <= queries, scores, -INFINITY);
}

/// Some of the queries, and the keys that they may see, which start from the first.
struct Band {
  std::int64_t first_query;
  std::int64_t queries;
  std::int64_t keys;

  [[nodiscard]] Tensor of_queries(const Tensor& x) const { return x.narrow(2, first_query, queries); }
  [[nodiscard]] Tensor of_keys(const Tensor& x) const { return x.narrow(2, 0, keys); }
};

/// Attention's operands, in at least f32 and with equal numbers of heads.
class Operands {
 public:
  Operands(const Attention& op, const Tensor& query, const Tensor& key, Tensor bias)
      : is_causal_(op.is_causal),
        scaled_query_(
            map_to(
                widened(query.dtype()), {"scale"}, [](X a, X b) { return a * b; }, query, static_cast<double>(op.scale))
                .contiguous()),
        key_(with_heads(wide(key), query.size(1)).contiguous()),
        bias_(std::move(bias)) {}

  [[nodiscard]] const Tensor& scaled_query() const { return scaled_query_; }
  [[nodiscard]] const Tensor& key() const { return key_; }

  /// A band at a time, memory stays linear in the length, and a causal mask saves work.
  [[nodiscard]] std::vector<Band> bands() const {
    constexpr std::int64_t kMaxScores = 1 << 26;
    constexpr std::int64_t kFewestQueries = 128;
    constexpr std::int64_t kCausalBands = 8;
    const std::int64_t queries = scaled_query_.size(2);
    const std::int64_t keys = key_.size(2);
    std::int64_t step = kMaxScores / (key_.size(0) * key_.size(1) * keys);
    if (is_causal_) step = std::min(step, queries / kCausalBands);
    step = std::max<std::int64_t>(step / kFewestQueries, 1) * kFewestQueries;
    std::vector<Band> bands;
    for (std::int64_t first = 0; first < queries; first += step) {
      const std::int64_t end = std::min(first + step, queries);
      bands.push_back({first, end - first, is_causal_ ? std::min(round_up(end, 4), keys) : keys});
    }
    return bands;
  }

  [[nodiscard]] Tensor scores(const Band& band) const {
    Tensor scores = matmul(band.of_queries(scaled_query_), band.of_keys(key_).transpose(2, 3));
    if (bias_.defined()) scores = scores + band.of_queries(bias_).narrow(3, 0, band.keys);
    return is_causal_ ? hide_later_keys(scores, band.first_query) : scores;
  }

  [[nodiscard]] Tensor weights(const Tensor& scores) const {
    if (!bias_.defined()) return softmax(scores, 3);
    const Tensor is_blind = amax(detach(scores), 3, {.keepdim = true}) == -INFINITY;
    return where(is_blind, 0, softmax(where(is_blind, 0, scores), 3));
  }

 private:
  bool is_causal_;
  Tensor scaled_query_;
  Tensor key_;
  Tensor bias_;
};

Operands operands_of(const Attention& op, Inputs inputs) {
  if (op.dropout_p > 0) {
    fail(
        "scaled_dot_product_attention: the fused dropout of query {} has no second derivative: open the outer tape "
        "before the forward pass",
        inputs[0].shape());
  }
  return {op, inputs[0], inputs[1], op.has_bias ? inputs[3] : Tensor{}};
}

Tensor joined(const std::vector<Tensor>& bands) { return bands.size() == 1 ? bands[0] : cat(bands, 2); }

/// Adds a band's share to the gradient of the keys or values `x`.
void accumulate(Tensor& total, const Tensor& share, const Tensor& x) {
  const std::int64_t group = share.size(1) / x.size(1);
  Tensor whole = group == 1 ? share : sum(share.unflatten(1, {x.size(1), group}), 2);
  if (whole.size(2) < x.size(2)) whole = pad(whole, {0, 0, 0, x.size(2) - whole.size(2)});
  total = total.defined() ? total + whole : whole;
}

/// A result lies as `x` does where it can, so that joining the heads again takes no copy.
TensorSpec result_like(const Tensor& x, std::int64_t width) {
  const bool has_heads_inside = x.strides()[1] < x.strides()[2];
  const Shape shape{x.size(0), x.size(1), x.size(2), width};
  TensorSpec spec = dense_spec(shape, x.dtype(), x.device());
  if (has_heads_inside) spec.strides = {spec.strides[0], width, x.size(1) * width, 1};
  return spec;
}

}  // namespace

Tensor with_heads(const Tensor& x, std::int64_t heads) {
  if (x.size(1) == heads) return x;
  return x.unsqueeze(2).expand({x.size(0), x.size(1), heads / x.size(1), x.size(2), x.size(3)}).flatten(1, 2);
}

Tensor plain_attention_weights(const Attention& op, const Tensor& query, const Tensor& key, const Tensor& bias) {
  const Operands operands(op, query, key, bias);
  return operands.weights(operands.scores({0, query.size(2), key.size(2)}));
}

ResultSpecs AttentionBias::infer(Inputs inputs) const {
  Shape shape = inputs[0].shape();
  shape[3] = width;
  return {dense_spec(shape, dtype, inputs[0].device())};
}

Results AttentionBias::decompose(Inputs inputs, Inputs /*targets*/) const {
  Tensor bias = inputs[0].dtype() == DType::boolean ? where(inputs[0], 0.0, -INFINITY) : inputs[0];
  if (is_causal) bias = hide_later_keys(bias, 0);
  const auto shifted = [](X entry, X top) { return where(top == -INFINITY, entry, entry - top); };
  bias = map_to(dtype, {"shift_bias"}, shifted, bias, amax(bias, 3, {.keepdim = true}));
  return {width > bias.size(3) ? pad(bias, {0, width - bias.size(3)}) : bias};
}

// The scores' gradient sums to zero over a row, and is zero where a key is hidden.
void AttentionBias::vjp(Backward& pass) { pass.give(0, pass.gradient(0).narrow(3, 0, pass.input_spec(0).shape[3])); }

ResultSpecs Attention::infer(Inputs inputs) {
  const Tensor& query = inputs[0];
  ResultSpecs specs{result_like(query, inputs[2].size(3))};
  if (is_half(query.dtype())) {
    specs.push_back(dense_spec({query.size(0), query.size(1), query.size(2), 1}, DType::f32, query.device()));
  }
  return specs;
}

Results Attention::decompose(Inputs inputs, Inputs /*targets*/) const {
  const Operands operands = operands_of(*this, inputs);
  const Tensor value = with_heads(wide(inputs[2]), inputs[0].size(1)).contiguous();
  std::vector<Tensor> outputs;
  std::vector<Tensor> logs;
  for (const Band& band : operands.bands()) {
    const Tensor scores = operands.scores(band);
    outputs.push_back(matmul(operands.weights(scores), band.of_keys(value)));
    if (!is_half(inputs[0].dtype())) continue;
    const Tensor log_total = logsumexp(scores, 3, {.keepdim = true});
    logs.push_back(where(log_total == -INFINITY, INFINITY, log_total));
  }
  return logs.empty() ? Results{joined(outputs)} : Results{joined(outputs), joined(logs)};
}

// The log-sum-exp never has a gradient, as the backward pass's decomposition does not read it.
void Attention::vjp(Backward& pass) const {
  const Tensor& output = pass.result(0);
  std::vector<Tensor> inputs;
  inputs.reserve(input_count() + 3);
  for (std::size_t i = 0; i < input_count(); ++i) inputs.push_back(pass.input(i));
  inputs.push_back(output);
  if (is_half(output.dtype())) inputs.push_back(pass.result(1));
  const Tensor gradient = with_layout_of(pass.gradient(0), output.spec());
  inputs.push_back(gradient.impl()->offset % kVectorBytes == 0 ? gradient : gradient.clone());

  const Results gradients = apply(AttentionBackward{*this, has_bias && pass.needs(3)}, inputs);
  for (std::size_t i = 0; i < gradients.size(); ++i) {
    if (pass.needs(i)) pass.give(i, gradients[i]);
  }
}

ResultSpecs AttentionBackward::infer(Inputs inputs) const {
  ResultSpecs specs;
  for (const Tensor& x : inputs.first(3)) specs.push_back(result_like(x, x.size(3)));
  if (wants_scores) {
    const Tensor& query = inputs[0];
    const Shape shape{query.size(0), query.size(1), query.size(2), inputs[1].size(2)};
    specs.push_back(dense_spec(shape, query.dtype(), query.device()));
  }
  return specs;
}

Results AttentionBackward::decompose(Inputs inputs, Inputs /*targets*/) const {
  const Operands operands = operands_of(forward, inputs);
  const Tensor value = with_heads(wide(inputs[2]), inputs[0].size(1)).contiguous();
  const Tensor gradient = wide(inputs.back()).contiguous();
  // Each query's weighted mean of its weights' gradients.
  const Tensor level = sum(gradient * inputs[forward.input_count()], 3, {.keepdim = true});

  std::vector<Tensor> of_query;
  std::vector<Tensor> of_scores;
  Tensor of_key;
  Tensor of_value;
  for (const Band& band : operands.bands()) {
    const Tensor weights = operands.weights(operands.scores(band));
    const Tensor of_output = band.of_queries(gradient);
    const Tensor slope = map(
        {"softmax_slope"}, [](X weight, X each, X mean) { return weight * (each - mean); }, weights,
        matmul(of_output, band.of_keys(value).transpose(2, 3)), band.of_queries(level));
    of_query.push_back(matmul(slope, band.of_keys(operands.key())));
    accumulate(of_key, matmul(slope.transpose(2, 3), band.of_queries(operands.scaled_query())), inputs[1]);
    accumulate(of_value, matmul(weights.transpose(2, 3), of_output), inputs[2]);
    if (wants_scores) of_scores.push_back(pad(slope, {0, value.size(2) - band.keys}));
  }
  Results results{joined(of_query) * static_cast<double>(forward.scale), of_key, of_value};
  if (wants_scores) results.push_back(joined(of_scores));
  return results;
}

}  // namespace reel::ops
