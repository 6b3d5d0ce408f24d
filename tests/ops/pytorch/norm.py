import torch
import torch.nn.functional as F

from . import variants


def train(x, weight=None, bias=None):
    return F.batch_norm(x, None, None, weight, bias, training=True)


def moved_statistics(x, mean, variance):
    both = torch.stack([mean, variance])
    F.batch_norm(x, both[0], both[1], training=True, momentum=0.25)
    return both


CASES = {
    **variants(train, "batch_norm", "batch_norm deep", "batch_norm no affine", "batch_norm weight only"),
    **variants(train, "batch_norm rank 2", "batch_norm rank 3", "batch_norm rank 5"),
    "batch_norm bias only": lambda a, b: train(a, bias=b),
    "batch_norm layer": lambda *inputs: F.batch_norm(*inputs, training=True, eps=0.01),
    "batch_norm layer eval": lambda *inputs: F.batch_norm(*inputs, eps=0.01),
    **variants(F.batch_norm, "batch_norm eval", "batch_norm eval no affine"),
    "batch_norm statistics": moved_statistics,
    "softmax": lambda a: a.softmax(-1),
    **variants(lambda a: a.softmax(0), "softmax rows", "softmax long"),
    "softmax channels": lambda a: a.softmax(1),
    "log_softmax": lambda a: a.log_softmax(1),
    "log_softmax middle": lambda a: a.log_softmax(-2),
}
