#!/usr/bin/env python3
"""Compares ckgen's 2:4 kernels with its dense ones and with hipSPARSELt's, in cksim's timing model.

The config is a user's: an operation for each model, with a range of M for each weight and every
kernel key on auto. A ratio is the other kernel's time over that of our 2:4 one.
hipsparselt_times.py says which of hipSPARSELt's kernels are timed.
"""

import argparse
import json
import math
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from hipsparselt_times import Peer
from tensile import Shape

MOST_M = 8192
# Each weight's N and K, whole or in tensor-parallel shards. fitter/work.ini has none of them.
MODELS = {
    "llama_3b": ((5120, 3072), (3072, 3072), (16384, 3072), (3072, 8192)),
    "mistral_24b_tp2": ((6144, 5120), (5120, 2048), (32768, 5120), (5120, 16384)),
    "llama_70b_tp4": ((2560, 8192), (8192, 2048), (14336, 8192), (8192, 7168)),
}
BANDS = ((1, MOST_M), (1, 128), (129, 1024), (1025, MOST_M), (2048, MOST_M))
C_TYPES = {"bf16": "bf16", "f16": "f16", "fp8": "bf16", "i8": "bf16"}


@dataclass(frozen=True)
class Row:
    model: str
    shape: Shape


def draw_rows(options: argparse.Namespace) -> list[Row]:
    """Takes the weights in turn, and draws M evenly in its logarithm."""
    weights = [(model, n, k) for model, sizes in MODELS.items() for n, k in sizes]
    draws = random.Random(options.seed)
    rows = set()
    for i in range(options.rows):
        model, n, k = weights[i % len(weights)]
        m = math.exp(draws.uniform(math.log(options.least_m), math.log(MOST_M + 1)))
        rows.add(Row(model, (int(m), n, k)))
    return sorted(rows, key=lambda row: row.shape)


def spell(options: argparse.Namespace, m: object, n: int, k: int) -> str:
    """With `sparse = a`, the weights are A, and the product is the transposed one."""
    return f"{n}x{m}x{k}" if options.sparse == "a" else f"{m}x{n}x{k}"


def time_ours(
    options: argparse.Namespace, rows: Sequence[Row], sparse: str
) -> dict[Row, tuple[float, str]]:
    times = {}
    for model in sorted({row.model for row in rows}):
        shapes = ", ".join(spell(options, f"1..{MOST_M}", n, k) for n, k in MODELS[model])
        own = [row for row in rows if row.model == model]
        with tempfile.TemporaryDirectory() as folder:
            config, report = Path(folder, "bench.ini"), Path(folder, "bench.json")
            config.write_text(
                f"[library]\nname = bench\narch = {options.arch}\n[gemm.{model}]\n"
                f"type = {options.type}\nc_type = {C_TYPES[options.type]}\n"
                f"sparse = {sparse}\nshapes = {shapes}\n"
            )
            command = [options.build / "ckgen", "bench", config, "--device", "sim"]
            command += ["--json", report, "-j", str(options.jobs)]
            for row in own:
                command += ["--shape", spell(options, *row.shape)]
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
            timed = json.loads(report.read_text())["shapes"]
        kernels = {f"{s['m']}x{s['n']}x{s['k']}": s["kernels"][0] for s in timed}
        for row in own:
            kernel = kernels[spell(options, *row.shape)]
            times[row] = kernel["us"], f"{kernel['name']} x{kernel['splits']}"
    return times


def print_means(title: str, ratios: dict[Row, float]) -> None:
    for least, most in BANDS:
        if band := [ratio for row, ratio in ratios.items() if least <= row.shape[0] <= most]:
            print(
                f"{title}, M from {least} to {most}: {len(band)} rows, "
                f"geometric mean {geometric_mean(band):.3f}, worst {min(band):.3f}"
            )


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("build", type=lambda path: Path(path).absolute())
    add("packages", type=lambda path: Path(path).absolute(), help="the folder that get.sh filled")
    add("--arch", choices=("gfx942", "gfx950"), default="gfx950")
    add("--type", choices=C_TYPES, default="bf16")
    add("--sparse", choices=("a", "b"), default="b", help="the operand that holds the weights")
    add("--rows", type=int, default=108)
    add("--least-m", type=int, default=1)
    add("--seed", type=int, default=random.randrange(1 << 16))
    add("--against", nargs="+", choices=("dense", "hipsparselt"), default=["dense", "hipsparselt"])
    add("-j", "--jobs", type=int, default=os.cpu_count())
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    os.environ["CKSIM_LIBRARY"] = str(options.build / "runtime/sim/libcksim.so")
    rows = draw_rows(options)
    ours = time_ours(options, rows, options.sparse)
    others = {}
    if "dense" in options.against:
        others["dense"] = time_ours(options, rows, "none")
    if "hipsparselt" in options.against:
        peer = Peer(options.packages, options.arch, options.type, C_TYPES[options.type])
        if not peer.libraries:
            sys.exit(f"hipSPARSELt has no such kernels for {options.arch}; try --against dense")
        times = peer.best_times([row.shape for row in rows])
        others["hipsparselt"] = {row: times[row.shape] for row in rows}

    print(f"Modelled by cksim: {options.arch}, {options.type}, seed {options.seed}")
    print(f"{'shape':18}{'us':>9}", *(f"{name:>11}" for name in others), "kernels")
    for row in rows:
        us, kernel = ours[row]
        ratios = (f"{times[row][0] / us:11.3f}" for times in others.values())
        theirs = [others["hipsparselt"][row][1]] if "hipsparselt" in others else []
        print(f"{spell(options, *row.shape):18}{us:9.2f}", *ratios, kernel, *theirs)
    for name, other in others.items():
        print_means(f"Against {name}", {row: other[row][0] / ours[row][0] for row in rows})
    return 0


if __name__ == "__main__":
    sys.exit(main())
