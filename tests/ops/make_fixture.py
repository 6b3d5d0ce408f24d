"""Makes fixtures/FAMILY.safetensors: what PyTorch computes for the cases of the op table.

Usage, with torch and safetensors installed:

    ./run build write_op_inputs
    python tests/ops/make_fixture.py build/bin/write_op_inputs FAMILY...
"""

import argparse
import importlib
import subprocess
import tempfile
import warnings
from collections import defaultdict
from pathlib import Path

import torch
from safetensors.torch import load_file, save

LARGE = {"aligned", "odd"}
EXTREME = {"specials", "nan", "inf", "-inf", "huge", "tiny"}
MAY_REFUSE = {"empty", "i64", "i32", "u8", "bool"}


def read_inputs(program, family):
    """Maps (case, scenario) to its inputs; the differentiable ones require gradients."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "inputs.safetensors"
        subprocess.run([program, family, path], check=True)
        tensors = load_file(path)
    inputs = defaultdict(list)
    for key, tensor in sorted(tensors.items()):
        case, scenario, slot = key.split("/")
        inputs[case, scenario].append(tensor.requires_grad_(tensor.is_floating_point() and "constant" not in slot))
    return inputs


def evaluate(function, inputs):
    """The result "y" and the gradients "d0", "d1", ... of its weighted sum, as table/evaluate.cpp has them."""
    y = function(*inputs)
    slots = {"y": y.detach()}
    if y.requires_grad:
        weights = (torch.arange(y.numel()) * 7 % 11 - 4.5) / 4
        watched = {f"d{i}": x for i, x in enumerate(inputs) if x.requires_grad}
        loss = (y * weights.view(y.shape)).sum()
        slots |= zip(watched, torch.autograd.grad(loss, list(watched.values()), materialize_grads=True), strict=True)
    return slots


def folded(x):
    """The sums of the elements whose positions agree modulo 17."""
    return torch.stack([x.flatten()[i::17].double().sum() for i in range(17)])


def evaluate_extreme(function, inputs, scenario):
    """Marks as arbitrary what depends on the precision, and gradients that are not finite or not at a finite point."""
    wide_inputs = [x.detach().double().requires_grad_(x.requires_grad) if x.is_floating_point() else x for x in inputs]
    narrow, wide = evaluate(function, inputs), evaluate(function, wide_inputs)
    slots = {}
    for slot in narrow.keys() & ({"y", "d0"} if scenario == "specials" and len(inputs) == 1 else {"y"}):
        slots[slot] = wide[slot].to(narrow[slot].dtype)
        arbitrary = ~torch.isclose(narrow[slot], slots[slot], rtol=2e-6, atol=1e-38, equal_nan=True)
        if slot == "d0":
            arbitrary |= ~slots[slot].isfinite() | ~inputs[0].isfinite()
        if arbitrary.any():
            slots[f"{slot} arbitrary"] = arbitrary
    return slots


def reference(function, inputs, scenario):
    if scenario in EXTREME:
        return evaluate_extreme(function, inputs, scenario)
    try:
        slots = evaluate(function, inputs)
    except (RuntimeError, IndexError, TypeError):
        if scenario not in MAY_REFUSE:
            raise
        return {"refused": torch.empty(0)}
    return {slot: folded(x) for slot, x in slots.items()} if scenario in LARGE else slots


def write_fixture(program, family):
    cases = importlib.import_module(f"pytorch.{family}").CASES
    fixture = {}
    for (case, scenario), inputs in read_inputs(program, family).items():
        for slot, x in reference(cases[case], inputs, scenario).items():
            fixture[f"{case}/{scenario}/{slot}"] = x.clone(memory_format=torch.contiguous_format)
    (Path(__file__).parent / "fixtures" / f"{family}.safetensors").write_bytes(save(fixture))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path, help="the built write_op_inputs")
    parser.add_argument("families", nargs="+", help="such as unary or conv")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", message=".*degrees of freedom")
    for family in arguments.families:
        write_fixture(arguments.program.resolve(), family)


if __name__ == "__main__":
    main()
