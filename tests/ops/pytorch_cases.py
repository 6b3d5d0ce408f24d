"""The cases of table/*_cases.cpp, spelled in PyTorch."""

import torch
import torch.nn.functional as F


def train(x, weight=None, bias=None):
    return F.batch_norm(x, None, None, weight, bias, training=True)


def moved_statistics(x, mean, variance):
    both = torch.stack([mean, variance])
    F.batch_norm(x, both[0], both[1], training=True, momentum=0.25)
    return both


def named(module, names):
    return {name: getattr(module, name) for name in names.split()}


def variants(function, *names):
    """Cases that differ only in their inputs."""
    return dict.fromkeys(names, function)


UNARY = {
    **named(torch, "neg abs sign square reciprocal sqrt rsqrt exp expm1 log log1p sin cos erf floor ceil round"),
    **named(torch, "logical_not isnan isfinite relu sigmoid tanh"),
    **named(F, "leaky_relu silu gelu softplus"),
    "exp 0-d": torch.exp,
    "relu image": torch.relu,
    "leaky_relu steep": lambda a: F.leaky_relu(a, 1.5),
    "gelu tanh": lambda a: F.gelu(a, approximate="tanh"),
}

BINARY = {
    **named(torch, "sub div floor_divide remainder pow maximum minimum eq ne lt le gt ge logical_and logical_or"),
    **variants(torch.add, "add", "add row", "add channel"),
    **variants(torch.mul, "mul", "mul column", "mul outer", "mul 0-d", "mul rank 8", "mul mask"),
    **variants(torch.where, "where", "where broadcast"),
    "add integer": lambda a: a + 3,
    "sub from number": lambda a: 0.3 - a,
    "mul itself": lambda a: a * a,
    "mul transposed": lambda a, b: a * b.t(),
    "mul number": lambda a: a * 0.1,
    "div by number": lambda a: a / 3,
    "div of number": lambda a: 2 / a,
    "floor_divide by number": lambda a: a // 3,
    "remainder by number": lambda a: a % 3,
    "pow 0": lambda a: a**0,
    "pow 2": lambda a: a**2,
    "pow 3": lambda a: a**3,
    "pow -1.5": lambda a: a**-1.5,
    "pow of number": lambda a: 2.5**a,
    "maximum tie": lambda a, b: torch.maximum(a, a.detach()) + torch.minimum(b.detach(), b),
    "minimum number": lambda a: torch.minimum(a, torch.tensor(0.5)),
    "clamp": lambda a: a.clamp(-0.5, 1.5),
    "clamp tensors": torch.clamp,
    "where number": lambda a: torch.where(a > 0, a, 2),
    "ge number": lambda a: a >= 0.5,
}

REDUCE = {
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

SHAPE = {
    **named(torch, "clone squeeze t"),
    "flip": lambda a: a.flip(-1),
    "flip several": lambda a: a.flip(0, 2),
    "roll": lambda a: a.roll(2, 1),
    "roll back": lambda a: a.roll(-10, 0),
    "repeat": lambda a: a.repeat(2, 1, 3),
    "masked_fill": lambda a, b: a.masked_fill(b, 1),
    "tril": torch.tril,
    "triu": lambda a: a.triu(-1),
    "one_hot": lambda a: F.one_hot(a, 5),
    "contiguous": lambda a: a.t().contiguous(),
    "channels_last": lambda a: a.contiguous(memory_format=torch.channels_last),
    "with_layout_of": lambda a, b: torch.empty_like(b.t()).copy_(a),
    "detach": lambda a: a * a.detach(),
    "view": lambda a: a.view(-1, 3, 2),
    "reshape": lambda a: a.reshape(a.size(2), a.size(0), a.size(1)),
    "reshape transposed": lambda a: a.t().reshape(-1),
    "flatten": lambda a: a.flatten(1),
    "flatten leading": lambda a: a.flatten(0, -2),
    "flatten 0-d": torch.flatten,
    "unflatten": lambda a: a.unflatten(1, (2, -1)),
    "squeeze one": lambda a: a.squeeze(-2).squeeze(1),
    "unsqueeze": lambda a: a.unsqueeze(1).unsqueeze(-1),
    "permute": lambda a: a.permute(2, 0, -2),
    "transpose": lambda a: a.transpose(0, -1),
    "expand": lambda a: a.expand(2, -1, 4),
    "slice": lambda a: a[:, 1:-1],
    "slice step": lambda a: a[:, -4:1000000:2],
    "slice nothing": lambda a: a[:, 3:2],
    "narrow": lambda a: a.narrow(1, 1, 2),
    "select": lambda a: a.select(1, -1),
    "subscript": lambda a: a[1][2],
    "overlapping views": lambda a: a[:, 0:3] * a[:, 1:4],
    "cat": lambda a, b: torch.cat([a, b, a]),
    "cat last": lambda *parts: torch.cat(parts, -1),
    "cat channels": lambda *parts: torch.cat(parts, 1),
    "cat many": lambda a: torch.cat([a] * 40, 1),
    **variants(lambda *parts: torch.stack(parts), "stack", "stack 0-d"),
    "stack last": lambda a, b: torch.stack([a, b, a], -1),
    "pad": lambda a: F.pad(a, (1, 2)),
    "pad image": lambda a: F.pad(a, (0, 1, 2, 0), value=-1.5),
    "gather": lambda a, b: a.gather(1, b),
    "gather rows": lambda a, b: a.gather(0, b),
    "gather part": lambda a, b: a.gather(-2, b),
    **variants(lambda a, b: a.index_select(0, b), "index_select", "index_select images"),
    "index_select last": lambda a, b: a.index_select(-1, b),
}

MATMUL = {
    **variants(torch.matmul, "matmul", "matmul inner", "matmul outer", "matmul dot", "matmul broadcast"),
    **variants(torch.matmul, "matmul matrix vector", "matmul vector matrix", "matmul batch", "matmul batch matrix"),
    **variants(torch.matmul, "matmul matrix batch", "matmul batch vector", "matmul vector batch"),
    "matmul transposed": lambda a, b: a.t() @ b.t(),
    "matmul gram": lambda a: a @ a.t(),
    **variants(F.linear, "linear", "linear no bias", "linear vector", "linear batch", "linear one output"),
    "linear inner": F.linear,
}

CONV = {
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

POOL = {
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

NORM = {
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

LOSS = {
    **named(F, "nll_loss mse_loss l1_loss huber_loss"),
    **variants(F.cross_entropy, "cross_entropy soft", "cross_entropy", "cross_entropy one"),
    "cross_entropy sum": lambda a, b: F.cross_entropy(a, b, reduction="sum"),
    "cross_entropy none": lambda a, b: F.cross_entropy(a, b, reduction="none"),
    "cross_entropy smooth": lambda a, b: F.cross_entropy(a, b, label_smoothing=0.1),
    "cross_entropy map": lambda a, b: F.cross_entropy(a, b, reduction="none", label_smoothing=0.2),
    "cross_entropy ignored": lambda a, b: F.cross_entropy(a, torch.where(b == 1, -100, b)),
    "cross_entropy weighted": F.cross_entropy,
    "cross_entropy everything": lambda a, b, c: F.cross_entropy(a, b, c, ignore_index=2, label_smoothing=0.2),
    "cross_entropy soft weighted": lambda a, b, c: F.cross_entropy(a, b, c, reduction="none", label_smoothing=0.1),
    "nll_loss weighted": lambda a, b, c: F.nll_loss(a, b, c, ignore_index=0, reduction="none"),
    "mse_loss none": lambda a, b: F.mse_loss(a, b, reduction="none"),
    "l1_loss sum": lambda a, b: F.l1_loss(a, b, reduction="sum"),
    "huber_loss narrow": lambda a, b: F.huber_loss(a, b, reduction="none", delta=0.3),
    "bce": lambda a, b: F.binary_cross_entropy(a / 4, b / 4),
    "bce weighted": lambda a, b, c: F.binary_cross_entropy(a / 4, b / 4, c, reduction="none"),
    "bce logits": lambda a, b: F.binary_cross_entropy_with_logits(a, b / 4),
    "bce logits weighted": lambda a, b, c, d: F.binary_cross_entropy_with_logits(
        a, b / 4, c, reduction="none", pos_weight=d
    ),
    "kl_div": lambda a, b: F.kl_div(-a - 2, b, reduction="sum"),
    "kl_div log target": lambda a, b: F.kl_div(a, b, reduction="none", log_target=True),
}

CASES = UNARY | BINARY | REDUCE | SHAPE | MATMUL | CONV | POOL | NORM | LOSS
