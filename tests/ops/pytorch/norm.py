import math

import torch
import torch.nn.functional as F

from . import variants


def train(x, weight=None, bias=None):
    return F.batch_norm(x, None, None, weight, bias, training=True)


def moved_statistics(norm, x, mean, variance):
    both = torch.stack([mean, variance])
    norm(x, both[0], both[1], None, None, True, 0.25)
    return both


def layer_norm(x, weight, bias=None):
    return F.layer_norm(x, weight.shape, weight, bias)


CASES = {
    **variants(train, "batch_norm", "batch_norm deep", "batch_norm no affine", "batch_norm weight only"),
    **variants(train, "batch_norm rank 2", "batch_norm features", "batch_norm rank 3", "batch_norm rank 5"),
    "batch_norm bias only": lambda a, b: train(a, bias=b),
    "batch_norm layer": lambda *inputs: F.batch_norm(*inputs, training=True, eps=0.01),
    "batch_norm layer eval": lambda *inputs: F.batch_norm(*inputs, eps=0.01),
    **variants(F.batch_norm, "batch_norm eval", "batch_norm eval image", "batch_norm eval no affine"),
    "batch_norm per activation": lambda a, b, c: train(a.flatten(1), b.flatten(), c.flatten()).view(a.shape),
    "batch_norm statistics": lambda *inputs: moved_statistics(F.batch_norm, *inputs),
    **variants(layer_norm, "layer_norm", "layer_norm no bias", "layer_norm image"),
    "layer_norm long": lambda a, b: F.layer_norm(a, b.shape, b, eps=0.01),
    "layer_norm tokens": lambda a, b, c: F.layer_norm(a, [24], b, c, eps=0.01),
    "layer_norm no affine": lambda a: F.layer_norm(a, a.shape[1:]),
    "rms_norm": lambda a, b: F.rms_norm(a, b.shape, b, eps=1e-6),
    "rms_norm no affine": lambda a: F.rms_norm(a, a.shape[1:], eps=0.01),
    "group_norm": lambda a, b, c: F.group_norm(a, math.gcd(a.shape[1], 32), b, c),
    "group_norm pairs": lambda a, b, c: F.group_norm(a, 3, b, c, eps=0.01),
    "group_norm sequence": lambda a, b, c: F.group_norm(a, 1, b, c),
    "group_norm rank 2": lambda a, b, c: F.group_norm(a, 2, b, c),
    "group_norm no affine": lambda a: F.group_norm(a, 2),
    "instance_norm": F.instance_norm,
    "instance_norm affine": lambda a, b, c: F.instance_norm(a, weight=b, bias=c, eps=0.01),
    "instance_norm eval": lambda *inputs: F.instance_norm(*inputs, use_input_stats=False),
    "instance_norm statistics": lambda *inputs: moved_statistics(F.instance_norm, *inputs),
    "local_response_norm": lambda a: F.local_response_norm(a, 5, alpha=0.5),
    "local_response_norm even": lambda a: F.local_response_norm(a, 4, 1, 0.5, 2),
    "local_response_norm wide": lambda a: F.local_response_norm(a, 17, 2, 1.5, 1),
    "softmax": lambda a: a.softmax(-1),
    **variants(lambda a: a.softmax(0), "softmax rows", "softmax long"),
    "softmax channels": lambda a: a.softmax(1),
    "log_softmax": lambda a: a.log_softmax(1),
    "log_softmax middle": lambda a: a.log_softmax(-2),
}
