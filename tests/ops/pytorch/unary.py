import torch
import torch.nn.functional as F

from . import named

CASES = {
    **named(torch, "neg abs sign square reciprocal sqrt rsqrt exp expm1 log log1p sin cos erf floor ceil round"),
    **named(torch, "logical_not isnan isfinite relu sigmoid tanh"),
    **named(F, "leaky_relu silu gelu softplus"),
    **named(torch, "exp2 log2 log10 tan atan sinh cosh asinh erfc lgamma trunc frac isinf nan_to_num"),
    **named(F, "selu mish hardtanh elu"),
    "asin": lambda a: torch.asin(a / 2),
    "acos": lambda a: torch.acos(a / 2),
    "atanh": lambda a: torch.atanh(a / 2),
    "erfinv": lambda a: torch.erfinv(a / 2),
    "acosh": lambda a: torch.acosh(a + 1),
    "lgamma negative": lambda a: torch.lgamma(a / -4),
    "digamma": lambda a: torch.digamma(a * 128),
    "logit": lambda a: torch.logit(a / 4),
    "logit clamped": lambda a: torch.logit(a, 0.25),
    "nan_to_num values": lambda a: a.nan_to_num(1, 2, 3),
    "log_sigmoid": F.logsigmoid,
    "clipped_relu": lambda a: F.hardtanh(a, 0, 1),
    "relu6": lambda a: F.relu6(a * 4),
    "elu scaled": lambda a: F.elu(a, 0.5),
    "hardsigmoid": lambda a: F.hardtanh(a * 2 + 3, 0, 6) / 6,  # The gradient of F.hardsigmoid has 1/6 as an f32.
    "hardswish": lambda a: F.hardswish(a * 2),
    "softplus sharp": lambda a: F.softplus(a, 3, 3),
    "glu": lambda a: F.glu(a, 1),
    "glu columns": F.glu,
    "transposed copy": lambda a: a.t().contiguous(),
    "exp 0-d": torch.exp,
    "relu image": torch.relu,
    "leaky_relu steep": lambda a: F.leaky_relu(a, 1.5),
    "gelu tanh": lambda a: F.gelu(a, approximate="tanh"),
}
