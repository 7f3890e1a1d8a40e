#!/usr/bin/env python3
"""Compares two operations of a report from `ckgen bench --json`, on the shapes that both have.

A ratio is the first operation's time over the second's, with the kernels that dispatch picks.
"""

import argparse
import json
import statistics
import sys
from pathlib import Path
from typing import Any

Call = tuple[int, int, int, str]
BANDS = {"all": (0, 1 << 40), "M up to 128": (0, 128), "to 1024": (129, 1024)}
BANDS["larger"] = (1025, 1 << 40)


def times_of(report: dict[str, Any], operation: str) -> dict[Call, float]:
    return {
        (shape["m"], shape["n"], shape["k"], shape["with"]): kernel["us"]
        for shape in report["shapes"]
        for kernel in shape["kernels"]
        if shape["operation"] == operation and kernel["picked"] and kernel["us"]
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    parser.add_argument("operations", nargs=2)
    options = parser.parse_args()
    report = json.loads(options.report.read_text(encoding="utf-8"))
    first, second = (times_of(report, name) for name in options.operations)
    ratios = {call: first[call] / second[call] for call in first if call in second}
    if not ratios:
        sys.exit(f"{options.report}: {' and '.join(options.operations)} have no shape in common")
    label = "Modelled for" if report["modelled"] else "Measured on"
    print(f"{label} {report['device']}: {' over '.join(options.operations)}")
    for name, (least, most) in BANDS.items():
        if band := {call: ratio for call, ratio in ratios.items() if least <= call[0] <= most}:
            worst = min(band, key=band.__getitem__)
            mean, shape = statistics.geometric_mean(band.values()), "x".join(map(str, worst[:3]))
            print(
                f"{name:12} {len(band):3} rows, mean {mean:.3f}, least {band[worst]:.3f} at {shape}"
            )


if __name__ == "__main__":
    main()
