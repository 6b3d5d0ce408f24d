import torch

from . import variants


def topk(k):
    """Which of several equal values PyTorch picks is arbitrary, so f64, which is tested and not timed, sorts stably."""

    def run(a):
        stable = a.dtype == torch.float64 and a.size(-1) >= k
        return a.sort(stable=True, descending=True).values[..., :k] if stable else a.topk(k).values

    return run


CASES = {
    **variants(lambda a: a.cumsum(0), "cumsum", "cumsum rows"),
    **variants(lambda a: a.cumsum(1), "cumsum columns", "cumsum short rows"),
    "cumsum reverse": lambda a: a.flip(1).cumsum(1).flip(1),
    "cumprod": lambda a: a.cumprod(1),
    "cumprod zeros": lambda a: (a - a.detach() * (a > 0.5)).cumprod(0),
    **variants(lambda a: a.sort(stable=True).values, "sort", "sort short rows"),
    "sort columns": lambda a: a.sort(stable=True, descending=True).values,
    "sort rows": lambda a: a.sort(dim=0, stable=True).values,
    "sort indices": lambda a: a.sort(dim=1, stable=True).indices,
    "argsort": lambda a: a.argsort(stable=True, descending=True),
    "topk": topk(3),
    "topk long": topk(5),
    "topk smallest": lambda a: a.topk(2, 1, largest=False).indices,
    "searchsorted": lambda a, b: torch.searchsorted(a.sort().values, b),
    "searchsorted right": lambda a, b: torch.searchsorted(a.sort().values, b, right=True),
}
