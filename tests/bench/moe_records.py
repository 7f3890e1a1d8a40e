#!/usr/bin/env python3
"""Compares modelled layers with times that were measured on devices.

The CSV file has the columns arch,cus,kind,hidden,intermediate,experts,top_k,tokens,us. A record
covers both products, what lies between them and the weighted sum, with even routing. Ours is the
better of preshuffle = no and yes, from a config with every kernel key on auto.
"""

import argparse
import csv
import json
import os
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

Row = dict[str, str]
KINDS = {
    "bf16": "type = bf16",
    "fp8-block": "type = fp8\nscale = block",
    "fp8-channel": "type = fp8\nscale = channel",
    "mxfp4": "type = mxfp4",
    "bf16-mxfp4": "a_type = bf16\nb_type = mxfp4",
    "bf16-int4-group32": (
        "a_type = bf16\nb_type = i4\nb_scale = group\ngroup_size = 32\nzero_points = none"
    ),
}
SIZES = ("hidden", "intermediate", "experts", "top_k")
RECORDED_STEPS = ("w1", "quantize_h", "w2", "combine")


def model(ckgen: str, rows: list[Row], preshuffle: str, seed: int) -> list[Any]:
    """Times the layer that the rows share, at each of their counts of tokens."""
    layer = rows[0]
    sizes = "".join(f"{key} = {layer[key]}\n" for key in SIZES)
    with tempfile.TemporaryDirectory() as folder:
        config, report = Path(folder, "layer.ini"), Path(folder, "layer.json")
        config.write_text(
            f"[library]\nname = layer\narch = {layer['arch']}\n[moe.experts]\n{sizes}"
            f"{KINDS[layer['kind']]}\npreshuffle = {preshuffle}\n",
            encoding="utf-8",
        )
        flags = [f"--tokens={row['tokens']}" for row in rows]
        subprocess.run(
            [ckgen, "bench", config, "--device=sim", f"--seed={seed}", "--json", report, *flags],
            env=os.environ | {"CKSIM_CUS": layer["cus"]},
            stdout=subprocess.DEVNULL,
            check=True,
        )
        return list(json.loads(report.read_text(encoding="utf-8"))["layers"])


def recorded_part(timing: Any) -> float:
    return float(sum(timing[step] for step in RECORDED_STEPS))


def best_of(timings: list[Any], row: Row, routing: str) -> Any:
    wanted = (int(row["tokens"]), routing)
    return min((t for t in timings if (t["tokens"], t["routing"]) == wanted), key=recorded_part)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", type=Path)
    parser.add_argument("--ckgen", default="build/ckgen")
    parser.add_argument("--seed", type=int, default=1, help="of the routing")
    parser.add_argument("--preshuffle", default="no,yes", help="the values to try")
    options = parser.parse_args()
    layers: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    with options.records.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            layers[tuple(row[key] for key in ("arch", "kind", *SIZES))].append(row)
    ratios: dict[tuple[str, ...], list[float]] = defaultdict(list)
    for key, rows in layers.items():
        values = options.preshuffle.split(",")
        timings = [t for value in values for t in model(options.ckgen, rows, value, options.seed)]
        print(f"\n{' '.join(key)}: modelled us, and the record's time over ours")
        print(
            "  tokens    record      ours  ratio  whole layer    skewed  "
            + "  ".join(RECORDED_STEPS)
        )
        for row in rows:
            even, skewed = (best_of(timings, row, routing) for routing in ("even", "skewed"))
            ratio = float(row["us"]) / recorded_part(even)
            ratios[key[:2]].append(ratio)
            steps = "  ".join(f"{even[step]:.1f}" for step in RECORDED_STEPS)
            print(
                f"  {row['tokens']:>6} {float(row['us']):9.1f} {recorded_part(even):9.1f}"
                f" {ratio:6.2f} {even['us']:12.1f} {skewed['us']:9.1f}  {steps}",
                flush=True,
            )
    print()
    for key, values_of_kind in ratios.items():
        mean = statistics.geometric_mean(values_of_kind)
        print(f"{' '.join(key)}: geometric mean {mean:.2f}, worst {min(values_of_kind):.2f}")


if __name__ == "__main__":
    main()
