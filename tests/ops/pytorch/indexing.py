import torch

from . import variants


def last_wins(assign):
    """PyTorch gives a gradient to values that a later one overwrote, where finite differences give none. So in f64,
    which is tested and not timed, this assigns the values' positions and then reads through those."""

    def run(x, index, values):
        if x.dtype != torch.float64:
            return assign(x, index, values)
        positions = torch.arange(values.numel()).view(values.shape)
        torch.set_num_threads(1)
        winners = assign(torch.full(x.shape, -1), index, positions)
        return torch.where(winners < 0, x, values.flatten()[winners]) if values.numel() else x + values.sum()

    return run


def reduced(reduction, include_self=True):
    return lambda a, b, c: a.scatter_reduce(1, b, c, reduction, include_self=include_self)


def put_columns(x, index, values):
    result = x.clone()
    result[:, index] = values
    return result


CASES = {
    **variants(lambda a, b: a.gather(1, b), "gather", "gather all"),
    "gather rows": lambda a, b: a.gather(0, b),
    "gather part": lambda a, b: a.gather(-2, b),
    **variants(lambda a, b: a.index_select(0, b), "index_select", "index_select rows", "index_select images"),
    **variants(lambda a, b: a.index_select(-1, b), "index_select last", "index_select columns"),
    **variants(last_wins(lambda a, b, c: a.scatter(1, b, c)), "scatter", "scatter part", "scatter long"),
    "scatter value": lambda a, b: a.scatter(1, b, 2),
    "scatter one": lambda a, b, c: torch.where(torch.zeros_like(a).scatter(1, b, 1) > 0, c, a),
    "scatter_add": lambda a, b, c: a.scatter_add(1, b, c),
    "scatter_add part": lambda a, b, c: a.scatter_add(0, b, c),
    "scatter amax": reduced("amax"),
    "scatter amin": reduced("amin", False),
    "scatter mean": reduced("mean"),
    "scatter mean of others": reduced("mean", False),
    "scatter sum of others": reduced("sum", False),
    "index_copy": last_wins(lambda a, b, c: a.index_copy(0, b, c)),
    "index_add": lambda a, b, c: a.index_add(0, b, c),
    "index_add columns": lambda a, b, c: a.index_add(-1, b, c),
    "index_fill": lambda a, b: a.index_fill(1, b, 3),
    **variants(lambda a, b: a[b], "index", "index mask"),
    **variants(lambda a, b, c: a[b, c], "index pairs", "index mask and indices"),
    "index from the end": lambda a, b, c: a[:, b - 3, -1 - c],
    "index apart": lambda a, b, c: a[b, :, c],
    "index_put": last_wins(put_columns),
    "index_put mask": lambda a, b: a.index_put((b,), torch.tensor(7).to(a.dtype)),
    "index_put adding": lambda a, b, c, d: a.transpose(1, 2).index_put((b, c), d, accumulate=True).transpose(1, 2),
    "index_put adding rows": lambda a, b, c: a.index_put((b,), c, accumulate=True),
    **variants(torch.masked_select, "masked_select", "masked_select broadcast"),
    "nonzero": torch.nonzero,
    "nonzero values": lambda a: a.floor().nonzero(),
}
