import torch

from . import named, variants

CASES = {
    **named(torch, "sum mean var amax amin argmax argmin all"),
    "max values": lambda a: a.max(1).values,
    "max indices": lambda a: a.max(0, keepdim=True).indices,
    "min values": lambda a: a.min(-3, keepdim=True).values,
    "sum 0-d": torch.sum,
    **variants(lambda a: a.sum(0), "sum rows", "sum long columns"),
    **variants(lambda a: a.sum(1), "sum long rows", "sum short rows", "sum size 1"),
    "sum columns": lambda a: a.sum(-1, keepdim=True),
    "sum per channel": lambda a: a.sum((0, 2, 3)),
    "sum middle": lambda a: a.sum((2, 1), keepdim=True),
    "sum_to_size": lambda a: a.sum_to_size(a.size(1), 1, a.size(3)),
    "mean rows": lambda a: a.mean(0),
    "mean per image": lambda a: a.mean((-2, -1), keepdim=True),
    "var columns": lambda a: a.var(1, keepdim=True),
    "var biased": lambda a: a.var((0, 2, 3), correction=0),
    "amax columns": lambda a: a.amax(1),
    "amax several": lambda a: a.amax((0, 2), keepdim=True),
    "amax ties": lambda a: torch.cat([a, a.detach(), a], 1).amax(1),
    "amin rows": lambda a: a.amin(0),
    "argmax columns": lambda a: a.argmax(1),
    "argmax several": lambda a: a.transpose(1, 2).flatten(2).argmax(2),
    "argmin rows": lambda a: a.argmin(0, keepdim=True),
    "logsumexp": lambda a: a.logsumexp(0),
    "logsumexp columns": lambda a: a.logsumexp(1),
    "logsumexp several": lambda a: a.logsumexp((0, 3), keepdim=True),
    "any": lambda a: (a > 1.9).any(),
    "any rows": lambda a: a.any(0),
    "all columns": lambda a: (a > -1.99).all(1, keepdim=True),
}
