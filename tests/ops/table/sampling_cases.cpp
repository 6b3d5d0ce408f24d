#include "ops/table/rows.h"

namespace reel::testing {

std::vector<OpCase> sampling_cases() {
  const Input x = real({R, D});
  const Input scale = positive({D});
  const Input line = real({L});
  return {
      {"normal log_prob", FN(Normal(a, b).log_prob(c)), {x, scale, x}, kTimed},
      {"normal entropy", FN(Normal(a, b).entropy()), {constant(x), scale}},
      {"normal cdf", FN(Normal(a, b).cdf(c)), {x, scale, x}},
      {"normal icdf", FN(Normal(a, b).icdf(c / 4)), {x, scale, positive({R, D})}},
      {"normal kl", FN(kl_divergence(Normal(a, b), Normal(c, d))), {x, scale, real({D}), scale}},
      {"categorical log_prob", FN(Categorical::from_logits(a).log_prob(b).to(a.dtype())), {x, below(D, {R})}, kTimed},
      {"categorical samples",
       FN(Categorical::from_probs(a).log_prob(b).to(a.dtype())),
       {positive({3, D}), below(D, {4, 1})}},
      {"categorical entropy", FN(Categorical::from_logits(a).entropy().to(a.dtype())), {x}, kTimed},
      {"categorical kl",
       FN(kl_divergence(Categorical::from_logits(a), Categorical::from_probs(b)).to(a.dtype())),
       {real({3, D}), scale}},
      {"multinomial", FN(multinomial(a, 1)), {constant(positive({R, D}))}, kRandom | kTimed},
      {"multinomial several", FN(multinomial(a, 8)), {constant(positive({R, D}))}, kRandom | kTimed},
      {"multinomial replacing",
       FN(multinomial(a, 64, {.replacement = true})),
       {constant(positive({R, D}))},
       kRandom | kTimed},
      {"rand", FN(rand_like(a)), {constant(line)}, kRandom | kTimed},
      {"randn", FN(randn_like(a)), {constant(line)}, kRandom | kTimed},
      {"dropout", FN(dropout(a, 0.2)), {line}, kRandom | kTimed},
      {"dropout2d", FN(dropout2d(a, 0.2)), {real({N, C, H, W})}, kRandom | kTimed},
  };
}

}  // namespace reel::testing
