#include <reel/nn/loss.h>

#include "ops/table/rows.h"

namespace reel::testing {

std::vector<OpCase> loss_cases() {
  using enum Reduction;
  const Input x = real({R, D});
  const Input p = positive({R, D});  // Within (0.25, 2.25), so a quarter of it is a probability.
  const Input labels = below(D, {R});
  const Input weights = constant(positive({D}));
  const Input logit_map = real({N, C, 2, W});
  const Input label_map = below(C, {N, 2, W});
  return {
      {"cross_entropy", FN(cross_entropy(a, b)), {x, labels}, kLarge | kExtreme | kTimed},
      {"cross_entropy sum", FN(cross_entropy(a, b.to(DType::i32), {sum})), {x, labels}},
      {"cross_entropy none", FN(cross_entropy(a, b, {none})), {x, labels}, kExtreme},
      {"cross_entropy smooth", FN(cross_entropy(a, b, {.label_smoothing = 0.1})), {x, labels}, kLarge | kTimed},
      {"cross_entropy one", FN(cross_entropy(a, b)), {real({D}), below(D, {})}},
      {"cross_entropy map", FN(cross_entropy(a, b, {none, 0.2})), {logit_map, label_map}, kLarge},
      {"cross_entropy ignored", FN(cross_entropy(a, where(b == 1, -100, b))), {logit_map, label_map}, kLarge},
      {"cross_entropy weighted", FN(cross_entropy(a, b, {.weight = c})), {x, labels, weights}, kLarge},
      {"cross_entropy everything",
       FN(cross_entropy(a, b, {mean, 0.2, 2, c})),
       {logit_map, label_map, constant(positive({C}))}},
      {"cross_entropy soft", FN(cross_entropy(a, b)), {x, p}, kLarge},
      {"cross_entropy soft constant", FN(cross_entropy(a, b)), {x, constant(p)}, kLarge | kTimed},
      {"cross_entropy soft map",
       FN(cross_entropy(a, b, {.reduction = none, .label_smoothing = 0.1, .weight = c})),
       {logit_map, constant(positive({N, C, 2, W})), constant(positive({C}))}},
      {"cross_entropy soft weighted",
       FN(cross_entropy(a, b, {.reduction = none, .label_smoothing = 0.1, .weight = c})),
       {x, p, weights}},
      {"nll_loss", FN(nll_loss(a, b)), {p, labels}, kLarge | kTimed},
      {"nll_loss weighted", FN(nll_loss(a, b, {none, 0, c})), {logit_map, label_map, constant(positive({C}))}},

      {"mse_loss", FN(mse_loss(a, b)), {x, x}, kLarge | kExtreme | kTimed},
      {"mse_loss none", FN(mse_loss(a, b, {none})), {x, x}},
      {"l1_loss", FN(l1_loss(a, b)), {x, x}, kExtreme | kTimed},
      {"l1_loss sum", FN(l1_loss(a, b, {sum})), {x, x}},
      {"huber_loss", FN(huber_loss(a, b)), {x, x}, kLarge | kExtreme | kTimed},
      {"huber_loss narrow", FN(huber_loss(a, b, {none, 0.3})), {x, x}},
      {"bce", FN(binary_cross_entropy(a / 4, b / 4)), {p, p}, kLarge | kTimed},
      {"bce weighted", FN(binary_cross_entropy(a / 4, b / 4, {none, c})), {p, p, weights}},
      {"bce logits", FN(binary_cross_entropy_with_logits(a, b / 4)), {x, p}, kLarge | kTimed},
      {"bce logits weighted", FN(binary_cross_entropy_with_logits(a, b / 4, {none, c, d})), {x, p, weights, weights}},
      {"kl_div", FN(kl_div(-a - 2, b, {sum})), {p, p}, kLarge | kTimed},
      {"kl_div log target", FN(kl_div(a, b, {none, true})), {x, x}},
  };
}

}  // namespace reel::testing
