#include <reel/nn/ctc_loss.h>

#include "ops/table/rows.h"

namespace reel::testing {
namespace {

/// Without a softmax, which would hide any error in the gradient that is the same for all classes.
Tensor of_raw_scores(const Tensor& scores, const Tensor& targets, const Tensor& lengths) {
  return ctc_loss(scores, targets + 1, lengths + 5, lengths, {.reduction = Reduction::none});
}

}  // namespace

std::vector<OpCase> ctc_cases() {
  using enum Reduction;
  const Input logits = real({8, N, 5});
  const Input targets = below(4, {N, 3});
  const Input lengths = below(4, {N});
  const Input many_lengths = below(4, {12});
  return {
      {"ctc_loss", FN(ctc_loss(log_softmax(a, 2), b + 1, c + 5, d)), {logits, targets, lengths, lengths}, kLarge},
      {"ctc_loss raw", FN(of_raw_scores(a, b, c)), {logits, targets, lengths}},
      {"ctc_loss last blank",
       FN(ctc_loss(log_softmax(a, 2), b, c + 5, d, {4, sum})),
       {logits, targets, lengths, lengths}},
      {"ctc_loss infeasible",
       FN(ctc_loss(log_softmax(a, 2), b + 1, c + 1, d, {0, none, true})),
       {real({4, 12, 3}), below(2, {12, 3}), many_lengths, many_lengths}},
      {"ctc_loss concatenated",
       FN(ctc_loss(log_softmax(a, 2), b + 1, tensor({7, 5, 6}), tensor({3, 0, 2}), {.reduction = none})),
       {real({7, 3, 4}), below(3, {5})}},
      {"ctc_loss one",
       FN(ctc_loss(log_softmax(a, 1), b + 1, tensor(6), tensor(2), {.reduction = none})),
       {real({7, 4}), below(3, {2})}},
      {"ctc_loss batch",
       FN(ctc_loss(log_softmax(a, 2), b + 1, c, d, {.zero_infinity = true})),
       {real({R, N, 32}), below(31, {N, W}), below(R, {N}), below(W, {N})},
       kTimed},
  };
}

}  // namespace reel::testing
