import torch
import torch.nn.functional as F

from . import named

CASES = {
    **named(torch, "neg abs sign square reciprocal sqrt rsqrt exp expm1 log log1p sin cos erf floor ceil round"),
    **named(torch, "logical_not isnan isfinite relu sigmoid tanh"),
    **named(F, "leaky_relu silu gelu softplus"),
    "exp 0-d": torch.exp,
    "relu image": torch.relu,
    "leaky_relu steep": lambda a: F.leaky_relu(a, 1.5),
    "gelu tanh": lambda a: F.gelu(a, approximate="tanh"),
}
