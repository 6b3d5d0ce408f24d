import torch
import torch.nn.functional as F

from . import named, variants

CASES = {
    **named(F, "nll_loss mse_loss l1_loss huber_loss"),
    **variants(F.cross_entropy, "cross_entropy soft", "cross_entropy", "cross_entropy one"),
    "cross_entropy sum": lambda a, b: F.cross_entropy(a, b, reduction="sum"),
    "cross_entropy none": lambda a, b: F.cross_entropy(a, b, reduction="none"),
    "cross_entropy smooth": lambda a, b: F.cross_entropy(a, b, label_smoothing=0.1),
    "cross_entropy map": lambda a, b: F.cross_entropy(a, b, reduction="none", label_smoothing=0.2),
    "cross_entropy ignored": lambda a, b: F.cross_entropy(a, torch.where(b == 1, -100, b)),
    "cross_entropy weighted": F.cross_entropy,
    "cross_entropy everything": lambda a, b, c: F.cross_entropy(a, b, c, ignore_index=2, label_smoothing=0.2),
    "cross_entropy soft constant": F.cross_entropy,
    **variants(
        lambda a, b, c: F.cross_entropy(a, b, c, reduction="none", label_smoothing=0.1),
        "cross_entropy soft weighted",
        "cross_entropy soft map",
    ),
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
