import torch
import torch.nn.functional as F
from torch.distributions import Categorical, Distribution, Normal, kl_divergence

Distribution.set_default_validate_args(False)  # Its checks make the host wait, which would flatter Reel's times.

CASES = {
    "normal log_prob": lambda a, b, c: Normal(a, b).log_prob(c),
    "normal entropy": lambda a, b: Normal(a, b).entropy(),
    "normal cdf": lambda a, b, c: Normal(a, b).cdf(c),
    "normal icdf": lambda a, b, c: Normal(a, b).icdf(c / 4),
    "normal kl": lambda a, b, c, d: kl_divergence(Normal(a, b), Normal(c, d)),
    "categorical log_prob": lambda a, b: Categorical(logits=a).log_prob(b),
    "categorical samples": lambda a, b: Categorical(a).log_prob(b),
    "categorical entropy": lambda a: Categorical(logits=a).entropy(),
    "categorical kl": lambda a, b: kl_divergence(Categorical(logits=a), Categorical(b)),
    "multinomial": lambda a: a.multinomial(1),
    "multinomial several": lambda a: a.multinomial(8),
    "multinomial replacing": lambda a: a.multinomial(64, replacement=True),
    "rand": torch.rand_like,
    "randn": torch.randn_like,
    "dropout": lambda a: F.dropout(a, 0.2),
    "dropout2d": lambda a: F.dropout2d(a, 0.2),
}
