from functools import partial

import torch

EQUATIONS = {
    "product": "ik,kj->ij",
    "scores": "bhqd,bhkd->bhqk",
    "implicit": "ba,Ab",
    "transpose": "ij->ji",
    "sum": "ijk->j",
    "trace": "ii",
    "diagonal": "iji->ij",
    "outer": "i,j->ij",
    "rows": "ij,ij->i",
    "ellipsis": "...ij,...jk->...ik",
    "ellipsis summed": "i...j, j -> i",
    "size 1": "ij,jk->ik",
    "bilinear": "bi,oij,bj->bo",
    "scalar": ",i->i",
}

CASES = {f"einsum {name}": partial(torch.einsum, equation) for name, equation in EQUATIONS.items()}
