import torch

from . import named, variants

CASES = {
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
