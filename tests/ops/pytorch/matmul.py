import torch
import torch.nn.functional as F

from . import named, variants

CASES = {
    **named(torch, "mm bmm mv dot outer"),
    **variants(torch.matmul, "matmul", "matmul inner", "matmul outer", "matmul dot", "matmul broadcast"),
    **variants(torch.matmul, "matmul matrix vector", "matmul vector matrix", "matmul batch", "matmul batch matrix"),
    **variants(torch.matmul, "matmul matrix batch", "matmul batch vector", "matmul vector batch"),
    "matmul transposed": lambda a, b: a.t() @ b.t(),
    "matmul gram": lambda a: a @ a.t(),
    **variants(F.linear, "linear", "linear no bias", "linear vector", "linear batch", "linear one output"),
    "linear inner": F.linear,
}
