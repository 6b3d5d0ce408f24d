import torch.nn.functional as F

from . import variants

CASES = {
    **variants(F.conv2d, "conv2d", "conv2d 1x1", "conv2d whole image", "conv2d one channel", "conv2d unbatched"),
    **variants(F.conv2d, "conv2d fixed input", "conv2d fixed filter"),
    "conv2d same": lambda a, b: F.conv2d(a, b, padding=1),
    "conv2d stride": lambda a, b: F.conv2d(a, b, stride=2, padding=1),
    "conv2d unread border": lambda a, b: F.conv2d(a, b, stride=3),
    "conv2d 1x1 stride": lambda a, b: F.conv2d(a, b, stride=2),
    "conv2d dilation": lambda a, b: F.conv2d(a, b, padding=1, dilation=2),
    "conv2d uneven": lambda a, b: F.conv2d(a, b, stride=(2, 1), padding=(0, 2), dilation=(1, 2)),
    "conv2d wide padding": lambda a, b: F.conv2d(a, b, padding=3),
    "conv2d groups": lambda a, b, c: F.conv2d(a, b, c, groups=2),
    "conv2d depthwise": lambda a, b: F.conv2d(a, b, padding=1, groups=4),
    "conv2d multiplier": lambda a, b: F.conv2d(a, b, stride=2, groups=4),
}
