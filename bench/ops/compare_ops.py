#!/usr/bin/env python3
"""Time single ops in Reel and in eager PyTorch, and print a table with Reel's worst cases first.

Build Reel's side first, with `./run build reel_op_bench`. The cases are the rows of tests/ops/table marked kTimed.
Times are microseconds a call, forward alone and then with the backward pass. The exit status is 1 if an op is more
than 10% slower than PyTorch's, or fails.
"""

import argparse
import importlib
import json
import math
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

ROOT = Path(__file__).resolve().parents[2]
DTYPES = {"f32": torch.float32, "bf16": torch.bfloat16}
PASSES = ("forward_us", "both_us")
ALLOWED_RATIO = 1.1
WARM_UP_CALLS = 10
BURST_SECONDS = 0.003

Line = dict[str, Any]


def draw(spec: Line, dtype: torch.dtype, device: str) -> torch.Tensor:
    shape = spec["shape"]
    if spec["domain"] == "index":
        x = torch.randint(spec["limit"], shape, device=device)
    elif spec["domain"] == "mask":
        x = torch.rand(shape, device=device) > 0.5
    elif spec["domain"] == "real":
        x = torch.randn(shape, dtype=dtype, device=device)
    else:
        x = torch.rand(shape, dtype=dtype, device=device) + 0.5
    if spec["channels_last"] and x.dim() > 3:  # PyTorch has no such format for signals.
        x = x.contiguous(memory_format=torch.channels_last if x.dim() == 4 else torch.channels_last_3d)
    return x


def microseconds(call: Callable[[], object], device: str) -> float:
    """As measure.cpp does it."""

    def burst(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        if device == "cuda":
            torch.cuda.synchronize()
        return (time.perf_counter() - start) / calls

    burst(WARM_UP_CALLS)
    calls = min(max(int(BURST_SECONDS / burst(2)), 3), 200)
    return 1e6 * min(burst(calls) for _ in range(3))


def time_pytorch(line: Line) -> Line:
    """PyTorch's times for the case and the inputs of one of Reel's lines."""
    function = importlib.import_module(f"pytorch.{line['family']}").CASES[line["case"]]
    device = line["device"]
    inputs = [draw(spec, DTYPES[line["dtype"]], device) for spec in line["inputs"]]
    times = {"forward_us": microseconds(lambda: function(*inputs), device)}
    if "both_us" in line:
        watched = [x.requires_grad_() for x, spec in zip(inputs, line["inputs"], strict=True) if spec["differentiable"]]
        gradient = torch.randn_like(function(*inputs))

        # Reel leaves each gradient in its tensor's layout and in storage of its own. So does `backward`, except that
        # it hands out pieces of the caller's own tensor where it can. Those are copied, so that both do the same job.
        function(*inputs).backward(gradient)
        address = gradient.untyped_storage().data_ptr()
        aliased = [x for x in watched if x.grad is not None and x.grad.untyped_storage().data_ptr() == address]

        def both() -> None:
            for x in watched:
                x.grad = None
            function(*inputs).backward(gradient)
            for x in aliased:
                if x.grad is not None:
                    x.grad.clone()

        times["both_us"] = microseconds(both, device)
    return times


def compared(line: Line) -> tuple[float, list[str]]:
    """Reel's worst time as a multiple of PyTorch's, and the table's row."""
    row = [f"{line['family']}/{line['case']}", line["dtype"], line["size"]]
    if "error" in line:
        return math.inf, [*row, f"Reel failed: {line['error']}"]
    try:
        peer = time_pytorch(line)
    except (RuntimeError, TypeError) as error:
        return 0, [*row, f"{line['forward_us']:.1f}", f"PyTorch failed: {str(error).splitlines()[0]}"]
    for name in PASSES:
        if name in peer:
            row += [f"{line[name]:.1f}", f"{peer[name]:.1f}", f"{line[name] / peer[name]:.2f}"]
    return max(line[name] / peer[name] for name in peer), row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression to find in FAMILY/CASE")
    parser.add_argument("--precisions", nargs="+", choices=("bf16", "fp32"), default=("bf16", "fp32"))
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/reel_op_bench", metavar="PATH")
    args = parser.parse_args()
    if not args.program.is_file():
        parser.error(f"there is no {args.program}: build it with ./run build reel_op_bench")

    lines: list[Line] = []
    for precision in args.precisions:
        command = [args.program.resolve(), args.pattern or ".", "--device", args.device, "--precision", precision]
        lines += map(json.loads, subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines())
    if not lines:
        sys.exit(f"compare_ops.py: no case matches '{args.pattern}'")

    sys.path.insert(0, str(ROOT / "tests/ops"))
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False  # Reel's f32 is true f32.
    results = []
    for line in lines:
        results.append(compared(line))
        print(*results[-1][1], sep=" | ", file=sys.stderr)  # A whole run takes minutes.
    results.sort(reverse=True)
    print("| Case | Type | Size | Forward | PyTorch | Ratio | With backward | PyTorch | Ratio |\n" + "|---" * 9 + "|")
    for _, row in results:
        print(f"| {' | '.join(row)} |")
    slow = sum(ratio > ALLOWED_RATIO for ratio, _ in results)
    print(f"\n{slow} of {len(results)} failed or are more than 10% slower than PyTorch.")
    sys.exit(1 if slow else 0)


if __name__ == "__main__":
    main()
