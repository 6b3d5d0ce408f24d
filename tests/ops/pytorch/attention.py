from functools import partial

import torch
import torch.nn.functional as F

from . import variants

attend = F.scaled_dot_product_attention
causal = partial(attend, is_causal=True)

CASES = {
    **variants(attend, "attention", "attention mask", "attention padding", "attention blind rows", "attention bias"),
    **variants(attend, "attention learned bias", "attention one query", "attention no keys"),
    **variants(attend, "attention matrices", "attention broadcast"),
    **variants(causal, "attention causal", "attention causal wide", "attention causal tall"),
    "attention scale": lambda q, k, v: attend(-q, k, v, scale=0.3),
    "attention mask causal": lambda q, k, v, mask: attend(q, k, v, mask & torch.ones(4, 4, dtype=torch.bool).tril()),
    "attention grouped": partial(attend, enable_gqa=True),
    "attention weights": lambda q, k: causal(q, k, torch.eye(4, dtype=q.dtype)),
}
