import torch
import torch.nn.functional as F

from . import variants


def strided_same(x, weight):
    """PyTorch's own "same" takes no stride. For a 3 x 3 kernel at stride 2, an even size has one zero, after it."""
    return F.conv2d(F.pad(x, (x.shape[3] % 2, 1, x.shape[2] % 2, 1)), weight, stride=2)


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
    "conv2d per channel": lambda a, b: F.conv2d(a, b, padding=1, groups=a.shape[1]),
    "conv2d even same": lambda a, b: F.conv2d(a, b, padding="same"),
    "conv2d strided same": strided_same,
    "conv2d before and after": lambda a, b: F.conv2d(F.pad(a, (0, 1, 2, 0)), b),
    "conv2d reflect": lambda a, b: F.conv2d(F.pad(a, (1,) * 4, "reflect"), b),
    "conv2d flip": lambda a, b: F.conv2d(a, b.flip(2, 3)),
    "conv1d": lambda a, b, c: F.conv1d(a, b, c, padding=1),
    "conv1d causal": lambda a, b: F.conv1d(F.pad(a, (4, 0)), b, dilation=2),
    "conv1d circular": lambda a, b: F.conv1d(F.pad(a, (2, 2), "circular"), b, stride=2, groups=2),
    "conv3d": lambda a, b, c: F.conv3d(a, b, c, padding=1),
    "conv3d uneven": lambda a, b: F.conv3d(a, b, stride=(1, 2, 1), padding=(0, 1, 1), dilation=(2, 1, 1)),
    "conv3d replicate": lambda a, b: F.conv3d(F.pad(a, (1,) * 6, "replicate"), b, stride=2, groups=2),
    "conv_transpose1d": lambda a, b, c: F.conv_transpose1d(a, b, c, stride=3, output_padding=2),
    "conv_transpose1d dilated": lambda a, b: F.conv_transpose1d(a, b, output_padding=2, dilation=3),
    "conv_transpose2d": lambda a, b: F.conv_transpose2d(a, b, stride=2, padding=1),
    "conv_transpose2d groups": lambda a, b, c: F.conv_transpose2d(a, b, c, (2, 1), 1, (1, 0), 2),
    "conv_transpose3d": lambda a, b: F.conv_transpose3d(a, b, stride=(1, 2, 1), padding=1),
    "conv2d_input_gradient": lambda a, b: torch.nn.grad.conv2d_input((len(b), 2, 6, 3), a, b, stride=2, padding=1),
    "conv2d_weight_gradient": lambda a, b: torch.nn.grad.conv2d_weight(a, (4, 2, 3, 3), b, stride=2, padding=1),
    "unfold": lambda a: F.unfold(a, (2, 3)),
    "unfold dilated": lambda a: F.unfold(a, 2, dilation=2, padding=(1, 2), stride=(1, 2)),
    "fold": lambda a: F.fold(a, (4, 5), 2),
    "fold dilated": lambda a: F.fold(a, (3, 4), 2, dilation=2, padding=1, stride=(1, 2)),
}
