import torch
import torch.nn.functional as F

from . import variants


def hidden_probabilities(z, t, kernel):
    """Straight from the definition, as PyTorch has no such op."""
    denominator = torch.exp(-t) + F.avg_pool2d(z.exp(), kernel, divisor_override=1)
    return z.exp() / denominator.repeat_interleave(kernel[0], 2).repeat_interleave(kernel[1], 3)


def pooled_probabilities(z, t, kernel):
    hidden = hidden_probabilities(z.unsqueeze(2), t.unsqueeze(1), (1, kernel))
    return F.avg_pool2d(hidden, (1, kernel), divisor_override=1).squeeze(2)


CASES = {
    **variants(lambda a: F.max_pool2d(a, 2), "max_pool2d", "max_pool2d deep", "max_pool2d unbatched"),
    "max_pool2d overlap": lambda a: F.max_pool2d(a, 3, stride=2, padding=1),
    "max_pool2d negative": lambda a: F.max_pool2d(-a, 2, padding=1),
    "max_pool2d ceil": lambda a: F.max_pool2d(a, (2, 4), ceil_mode=True),
    "max_pool2d ceil padded": lambda a: F.max_pool2d(a, 2, padding=1, ceil_mode=True),
    "max_pool2d gaps": lambda a: F.max_pool2d(a, (1, 2), stride=(2, 3)),
    "max_pool2d ties": lambda a: F.max_pool2d(a - a.detach(), 2, stride=1),
    "avg_pool2d": lambda a: F.avg_pool2d(a, 2),
    "avg_pool2d overlap": lambda a: F.avg_pool2d(a, 3, stride=2, padding=1),
    "avg_pool2d inside": lambda a: F.avg_pool2d(a, 3, stride=1, padding=1, count_include_pad=False),
    "avg_pool2d ceil": lambda a: F.avg_pool2d(a, (2, 4), ceil_mode=True),
    "avg_pool2d ceil padded": lambda a: F.avg_pool2d(a, 3, stride=2, padding=1, ceil_mode=True),
    "avg_pool2d ceil inside": lambda a: F.avg_pool2d(a, 3, 2, 1, ceil_mode=True, count_include_pad=False),
    "avg_pool2d unbatched": lambda a: F.avg_pool2d(a, (3, 2)),
    "adaptive_max_pool2d": lambda a: F.adaptive_max_pool2d(a, (3, 4)),
    "adaptive_max_pool2d global": lambda a: F.adaptive_max_pool2d(a, 1),
    "adaptive_max_pool2d larger": lambda a: F.adaptive_max_pool2d(a, (4, 5)),
    "adaptive_avg_pool2d": lambda a: F.adaptive_avg_pool2d(a, (3, 4)),
    "adaptive_avg_pool2d global": lambda a: F.adaptive_avg_pool2d(a, 1),
    "adaptive_avg_pool2d divisible": lambda a: F.adaptive_avg_pool2d(a, (2, 3)),
    "adaptive_avg_pool2d larger": lambda a: F.adaptive_avg_pool2d(a, (4, 5)),
    "adaptive_avg_pool2d image": lambda a: F.adaptive_avg_pool2d(a, 1),
    "adaptive_max_pool2d image": lambda a: F.adaptive_max_pool2d(a, 1),
    "max_pool2d dilated": lambda a: F.max_pool2d(a, (2, 3), stride=1, padding=1, dilation=2),
    "max_pool2d with indices": lambda a: F.max_pool2d(a, 3, stride=2, return_indices=True)[0],
    "max_pool2d indices": lambda a: F.max_pool2d(a, 3, 2, 1, ceil_mode=True, return_indices=True)[1],
    "max_unpool2d": lambda a, b: F.max_unpool2d(b, F.max_pool2d(a, 2, return_indices=True)[1], 2, output_size=(5, 6)),
    "avg_pool2d divisor": lambda a: F.avg_pool2d(a, 2, ceil_mode=True, divisor_override=3),
    "max_pool1d": lambda a: F.max_pool1d(a, 3, stride=2, padding=1),
    "max_pool3d": lambda a: F.max_pool3d(a, 2),
    "max_pool3d overlap": lambda a: F.max_pool3d(a, (2, 3, 2), 1, 1, (1, 1, 2), ceil_mode=True),
    "avg_pool1d": lambda a: F.avg_pool1d(a, 3, 2, 1, ceil_mode=True, count_include_pad=False),
    "avg_pool3d": lambda a: F.avg_pool3d(a, 2),
    "avg_pool3d overlap": lambda a: F.avg_pool3d(a, 3, stride=(1, 2, 2), padding=1),
    "adaptive_max_pool1d": lambda a: F.adaptive_max_pool1d(a, 4),
    "adaptive_max_pool3d indices": lambda a: F.adaptive_max_pool3d(a, (2, 3, 1), return_indices=True)[1],
    "adaptive_avg_pool1d": lambda a: F.adaptive_avg_pool1d(a, 4),
    "adaptive_avg_pool3d": lambda a: F.adaptive_avg_pool3d(a, (2, 3, 4)),
    "probabilistic_max_pool2d hidden": lambda a, b: hidden_probabilities(a, b, (2, 3)),
    "probabilistic_max_pool1d pooled": lambda a, b: pooled_probabilities(a, b, 3),
    "stochastic_pool2d mean": lambda a: F.avg_pool2d(a * a, 3, 2) / F.avg_pool2d(a, 3, 2),
}
