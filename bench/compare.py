#!/usr/bin/env python3
"""Time Reel and its peers on this machine's GPU, and print tables of step times and of reserved memory.

Build Reel first, with `./run build reel_bench`. The peers run under the Python that runs this script, and need
PyTorch with torchvision, or JAX with Flax and Optax. A cell stays empty where its program fails or does not apply.
"""

import argparse
import json
import statistics
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parent
PEERS = BENCH / "peers"
STANDARD_WORKLOADS = ("mlp", "mnist_cnn", "resnet18_b128", "resnet18_b512", "resnet50_b256", "lstm_lm", "small_gpt")
# These show whether Reel's speed carries over to other shapes of model. Their only peer is PyTorch.
VARIED_WORKLOADS = ("mobilenet_v2", "unet", "dcgan", "vit", "gru_ctc", "mlp_f32", "resnet50_infer_b1")
WORKLOADS = STANDARD_WORKLOADS + VARIED_WORKLOADS
# The heading of each `mode` that the programs print.
COLUMNS = {
    "reel_compile": "Reel",
    "reel_eager": "Reel eager",
    "libtorch": "LibTorch",
    "eager": "PyTorch eager",
    "graph": "PyTorch graph",
    "compile": "torch.compile",
    "compile_no_graph": "torch.compile, no graph",
    "autotune": "max-autotune",
    "jax_jit": "JAX jit",
    "jax_scan": "JAX scan",
}
OPTIONAL_MODES = ("compile_no_graph", "autotune", "jax_scan")

Command = Sequence[str | Path]
# The programs' lines of JSON, and one field of them, by workload and mode.
Results = dict[tuple[str, str], dict[str, Any]]
Figures = dict[tuple[str, str], float]


def commands(mode: str, workloads: Sequence[str], reel_bench: Path, precision: str) -> list[Command]:
    """One process for each cell, so that none inherits another's caches or memory."""
    standard = [workload for workload in workloads if workload in STANDARD_WORKLOADS]
    if mode == "libtorch":
        return [[PEERS / "time_libtorch.sh"]] if standard else []
    if mode.startswith("reel_"):
        flags = ["--device", "cuda", "--precision", precision, *(["--eager"] if mode == "reel_eager" else [])]
        return [[reel_bench, workload, *flags] for workload in workloads]
    if mode.startswith("jax_"):
        return [[sys.executable, PEERS / "time_jax.py", workload, mode.removeprefix("jax_")] for workload in standard]
    return [pytorch_command(workload, mode) for workload in workloads]


def pytorch_command(*arguments: str) -> Command:
    return [sys.executable, PEERS / "time_pytorch.py", *arguments]


def results_from(command: Command) -> Results:
    """Run `command`, passing its lines on to standard error, and return those that hold a step time."""
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    print(finished.stdout, end="", file=sys.stderr)
    if finished.returncode != 0:
        reason = finished.stderr.strip().rpartition("\n")[2]
        print(f"{' '.join(map(str, command))} failed: {reason}", file=sys.stderr)
    results = (json.loads(line) for line in finished.stdout.splitlines() if line.startswith("{"))
    return {(result["workload"], result["mode"]): result for result in results if "step_ms" in result}


def compile_ahead(workloads: Sequence[str], jobs: int) -> None:
    """Fill inductor's disk cache, but not for max-autotune, whose timings need the GPU to themselves."""
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(results_from, (pytorch_command(name, "compile", "--compile-only") for name in workloads)))


def field(results: Results, name: str) -> Figures:
    return {cell: result[name] for cell, result in results.items() if name in result}


def best_peer_over_reel(figures: Figures) -> dict[str, float]:
    """For each workload that has both, the lowest figure of any peer over that of compiled Reel."""
    ratios: dict[str, float] = {}
    for (workload, mode), figure in figures.items():
        if not mode.startswith("reel_") and (reel := figures.get((workload, "reel_compile"))):
            ratios[workload] = min(figure / reel, ratios.get(workload, float("inf")))
    return ratios


def table(
    figures: Figures, decimals: int, workloads: Sequence[str], ratio_heading: str, ratios: dict[str, float]
) -> str:
    """The figures in Markdown, with a column for each mode that has any, and then the ratios."""
    modes = dict.fromkeys(mode for _, mode in figures)
    rows = [["Workload", *(COLUMNS[mode] for mode in modes), ratio_heading]]
    for name in workloads:
        cells = (f"{figures[name, mode]:.{decimals}f}" if (name, mode) in figures else "" for mode in modes)
        rows.append([name, *cells, f"{ratios[name]:.2f}" if name in ratios else ""])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def report(results: Results, workloads: Sequence[str]) -> None:
    times = field(results, "step_ms")
    speedups = best_peer_over_reel(times)
    print(f"Milliseconds per step:\n\n{table(times, 3, workloads, 'Best peer / Reel', speedups)}\n")
    for kind, group in (("standard", STANDARD_WORKLOADS), ("varied", VARIED_WORKLOADS)):
        if ratios := [speedups[name] for name in group if name in speedups]:
            mean = statistics.geometric_mean(ratios)
            print(f"Geometric mean of the ratio over {len(ratios)} of the {len(group)} {kind} workloads: {mean:.2f}")
    if memory := field(results, "reserved_mib"):
        shares = {name: 1 / ratio for name, ratio in best_peer_over_reel(memory).items()}
        print(f"\nReserved MiB:\n\n{table(memory, 0, workloads, 'Reel / best peer', shares)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS, help="by default, all")
    parser.add_argument(
        "--modes",
        nargs="+",
        choices=COLUMNS,
        default=[mode for mode in COLUMNS if mode not in OPTIONAL_MODES],
        help="by default, all but compile_no_graph, and autotune and jax_scan, which take minutes to compile",
    )
    parser.add_argument(
        "--precision", choices=("bf16", "fp16", "fp32"), default="bf16", help="Reel's; mlp_f32 is always fp32"
    )
    parser.add_argument(
        "--compile-jobs", type=int, default=0, metavar="N", help="first run torch.compile for N workloads at a time"
    )
    parser.add_argument("--reel-bench", type=Path, default=BENCH.parent / "build/bin/reel_bench", metavar="PATH")
    args = parser.parse_args()
    if any(mode.startswith("reel_") for mode in args.modes) and not args.reel_bench.is_file():
        parser.error(f"there is no {args.reel_bench}: build it with ./run build reel_bench")

    if args.compile_jobs > 0 and {"compile", "compile_no_graph"} & set(args.modes):
        compile_ahead(args.workloads, args.compile_jobs)
    results: Results = {}
    for mode in args.modes:
        for command in commands(mode, args.workloads, args.reel_bench.resolve(), args.precision):
            results |= results_from(command)
    if not results:
        sys.exit("compare.py: nothing could be timed")
    report(results, args.workloads)


if __name__ == "__main__":
    main()
