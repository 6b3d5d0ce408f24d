#!/usr/bin/env python3
"""Time Reel and its peers on this machine's GPU, and print a table of milliseconds per training step.

Build Reel first, with `./run build reel_bench`. The peers run under the Python that runs this script, and need
PyTorch with torchvision, or JAX with Flax and Optax. A cell stays empty where its program fails or does not apply.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

BENCH = Path(__file__).resolve().parent
PEERS = BENCH / "peers"
WORKLOADS = ("mlp", "mnist_cnn", "resnet18_b128", "resnet18_b512", "resnet50_b256", "lstm_lm", "small_gpt")
# The heading of each `mode` that the programs print.
COLUMNS = {
    "reel_compile": "Reel",
    "reel_eager": "Reel eager",
    "libtorch": "LibTorch",
    "eager": "PyTorch eager",
    "graph": "PyTorch graph",
    "compile": "torch.compile",
    "autotune": "max-autotune",
    "jax_jit": "JAX jit",
    "jax_scan": "JAX scan",
}

Command = Sequence[str | Path]
Times = dict[tuple[str, str], float]


def commands(mode: str, workloads: Sequence[str], reel_bench: Path) -> list[Command]:
    """One process for each cell, so that none inherits another's caches or memory."""
    if mode == "libtorch":
        return [[PEERS / "time_libtorch.sh"]]
    if mode.startswith("reel_"):
        flags = ["--eager"] if mode == "reel_eager" else []
        return [[reel_bench, workload, "--device", "cuda", *flags] for workload in workloads]
    script = "time_jax.py" if mode.startswith("jax_") else "time_pytorch.py"
    return [[sys.executable, PEERS / script, workload, mode.removeprefix("jax_")] for workload in workloads]


def times_from(command: Command) -> Times:
    """Run `command`, passing its lines on to standard error, and return its step times by workload and mode."""
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    print(finished.stdout, end="", file=sys.stderr)
    if finished.returncode != 0:
        reason = finished.stderr.strip().rpartition("\n")[2]
        print(f"{' '.join(map(str, command))} failed: {reason}", file=sys.stderr)
    results = (json.loads(line) for line in finished.stdout.splitlines() if line.startswith("{"))
    return {(result["workload"], result["mode"]): result["step_ms"] for result in results if "step_ms" in result}


def table(times: Times, workloads: Sequence[str], modes: Sequence[str]) -> str:
    """The times in Markdown, and how many times as fast as the best peer Reel is."""
    rows = [["Workload", *(COLUMNS[mode] for mode in modes), "Best peer / Reel"]]
    for workload in workloads:
        row = {mode: times[workload, mode] for mode in modes if (workload, mode) in times}
        peers = [time for mode, time in row.items() if not mode.startswith("reel_")]
        ratio = f"{min(peers) / row['reel_compile']:.2f}" if peers and "reel_compile" in row else ""
        rows.append([workload, *(f"{row[mode]:.3f}" if mode in row else "" for mode in modes), ratio])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS, help="by default, all")
    parser.add_argument(
        "--modes",
        nargs="+",
        choices=COLUMNS,
        default=[mode for mode in COLUMNS if mode not in ("autotune", "jax_scan")],
        help="by default, all but autotune and jax_scan, which take minutes to compile",
    )
    parser.add_argument("--reel-bench", type=Path, default=BENCH.parent / "build/bin/reel_bench", metavar="PATH")
    args = parser.parse_args()
    if any(mode.startswith("reel_") for mode in args.modes) and not args.reel_bench.is_file():
        parser.error(f"there is no {args.reel_bench}: build it with ./run build reel_bench")

    times: Times = {}
    for mode in args.modes:
        for command in commands(mode, args.workloads, args.reel_bench.resolve()):
            times |= times_from(command)
    if not times:
        sys.exit("compare.py: nothing could be timed")
    print(table(times, args.workloads, args.modes))


if __name__ == "__main__":
    main()
