#include "ops/ctc.h"

#include <reel/core/ctc.h>
#include <reel/core/pointwise.h>
#include <reel/core/reduce.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>

#include <algorithm>

namespace reel {
namespace {

/// Kernels number states and classes in 32 bits.
constexpr std::int64_t kMaxSize = 1 << 29;

void check_scores(const char* op, const char* name, const Tensor& scores, std::int64_t blank) {
  require_floating(op, name, scores);
  if (scores.dim() != 2 && scores.dim() != 3) {
    fail("{}: {} has shape {}, but must be [T, N, C] or [T, C]", op, name, scores.shape());
  }
  if (blank < 0 || blank >= scores.size(-1)) {
    fail("{}: blank is {}, but {} {} has {} classes", op, blank, name, scores.shape(), scores.size(-1));
  }
  if (std::ranges::max(scores.shape()) > kMaxSize) fail("{}: {} {} has a size above 2^29", op, name, scores.shape());
}

Tensor batched(const Tensor& scores) { return scores.dim() == 2 ? scores.unsqueeze(1) : scores; }

void require_integers(const char* op, const char* name, const Tensor& x) {
  if (!x.defined()) fail("{}: {} is an undefined tensor", op, name);
  if (is_floating(x.dtype()) || x.dtype() == DType::boolean) {
    fail("{}: {} {} is {}, but an integer type is needed", op, name, x.shape(), x.dtype());
  }
}

Tensor checked_lengths(const char* op, const char* name, const Tensor& lengths, std::int64_t batch) {
  require_integers(op, name, lengths);
  if (lengths.dim() > 1 || lengths.numel() != batch) {
    fail("{}: {} has shape {}, but must be [{}], one length for each sample", op, name, lengths.shape(), batch);
  }
  return lengths.reshape({batch});
}

element::u64 message(const char* text) { return std::bit_cast<element::u64>(text); }

}  // namespace

ResultSpecs ops::CtcPack::infer(Inputs inputs) const {
  const std::int64_t capacity = std::max<std::int64_t>(std::min(inputs[0].size(-1), frames), 1);
  return {dense_spec({inputs[1].numel(), element::kCtcHeader + capacity}, DType::i32, inputs[0].device())};
}

element::CtcPacking ops::packing_of(const Instruction& pack, Arguments arguments) {
  const CtcPack& op = *pack.op.as<CtcPack>();
  const Access& targets = pack.operands[0];
  const bool concatenated = targets.shape.size() == 1;
  const auto lengths = [&](std::size_t i) -> element::Integers {
    return {arguments[i].data, size_of(pack.operands[i].dtype), {pack.operands[i].strides[0], 0}};
  };
  return {
      .targets = {arguments[0].data,
                  size_of(targets.dtype),
                  {concatenated ? 0 : targets.strides[0], targets.strides.back()}},
      .input_lengths = lengths(1),
      .target_lengths = lengths(2),
      .samples = static_cast<element::i32*>(arguments[3].data),
      .batch = pack.operands[3].shape[0],
      .frames = op.frames,
      .classes = op.classes,
      .blank = op.blank,
      .capacity = pack.operands[3].shape[1] - element::kCtcHeader,
      .width = targets.shape.back(),
      .concatenated = concatenated ? 1 : 0,
      .bad_input_length = message("ctc_loss: input_lengths holds {0}, but must be from 0 to the {1} frames"),
      .bad_target_length = message("ctc_loss: target_lengths holds {0}, but must be from 0 to the targets' size {1}"),
      .bad_total_length = message("ctc_loss: target_lengths add up to {0}, but the targets hold {1} labels"),
      .bad_label = message("ctc_loss: label {0} is out of range for {1} classes"),
      .blank_label = message("ctc_loss: the target of sample {1} holds {0}, which is the blank")};
}

ResultSpecs ops::Ctc::infer(Inputs inputs) const {
  const TensorSpec& x = inputs[0].spec();
  ResultSpecs specs{dense_spec({x.shape[1]}, x.dtype, x.device)};
  if (with_gradient) specs.push_back(dense_like(x));
  return specs;
}

void ops::Ctc::vjp(Backward& pass) { pass.give(0, pass.result(1) * pass.gradient(0).unsqueeze(1)); }

Tensor ctc_negative_log_likelihood(const Tensor& log_probs, const Tensor& targets, const Tensor& input_lengths,
                                   const Tensor& target_lengths, std::int64_t blank) {
  constexpr const char* kOp = "ctc_loss";
  check_scores(kOp, "log_probs", log_probs, blank);
  require_integers(kOp, "targets", targets);
  const Tensor x = batched(log_probs).to(widened(log_probs.dtype()));
  const std::int64_t batch = x.size(1);
  if (targets.dim() != 1 && (targets.dim() != 2 || targets.size(0) != batch)) {
    fail("ctc_loss: targets has shape {}, but must be padded, [{}, S], or concatenated into one dimension",
         targets.shape(), batch);
  }
  const Tensor samples = call(ops::CtcPack{x.size(0), x.size(2), blank}, targets.to(x.device()),
                              checked_lengths(kOp, "input_lengths", input_lengths, batch).to(x.device()),
                              checked_lengths(kOp, "target_lengths", target_lengths, batch).to(x.device()));

  // The kernels give the gradient as a constant, which a second tape could not differentiate.
  const int tapes = OpObserver::count_tracking({&x, 1});
  const Tensor losses = tapes > 1 && x.numel() > 0
                            ? ops::ctc_by_frames(x, samples, blank)
                            : call(ops::Ctc{static_cast<std::int32_t>(blank), tapes > 0}, x, samples);
  return log_probs.dim() == 2 ? losses.squeeze(0) : losses;
}

std::vector<std::vector<std::int64_t>> ctc_greedy_decode(const Tensor& scores, const CtcDecodeOptions& options) {
  constexpr const char* kOp = "ctc_greedy_decode";
  check_scores(kOp, "scores", scores, options.blank);
  const Tensor x = batched(scores);
  const std::int64_t frames = x.size(0);
  const std::int64_t batch = x.size(1);
  const std::vector<std::int64_t> lengths =
      options.input_lengths.defined()
          ? checked_lengths(kOp, "input_lengths", options.input_lengths, batch).to_vector<std::int64_t>()
          : std::vector<std::int64_t>(batch, frames);
  const std::vector<std::int64_t> best = argmax(x, 2).to_vector<std::int64_t>();

  std::vector<std::vector<std::int64_t>> decoded(batch);
  for (std::int64_t n = 0; n < batch; ++n) {
    if (lengths[n] < 0 || lengths[n] > frames) {
      fail("{}: input_lengths holds {}, but must be from 0 to the {} frames", kOp, lengths[n], frames);
    }
    for (std::int64_t t = 0; t < lengths[n]; ++t) {
      const std::int64_t label = best[t * batch + n];
      if (label != options.blank && (t == 0 || label != best[(t - 1) * batch + n])) decoded[n].push_back(label);
    }
  }
  return decoded;
}

}  // namespace reel
