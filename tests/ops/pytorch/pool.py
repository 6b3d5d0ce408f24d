import torch.nn.functional as F

from . import variants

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
}
