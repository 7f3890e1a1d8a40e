#!/usr/bin/env python3
"""Draws a report of `ckgen bench --json` as bars: plot.py REPORT.json > PLOT.svg"""

import json
import math
import sys
from pathlib import Path

ROW, LEFT, TOP, WIDTH, PER_DOUBLING = 18, 210, 34, 780, 150
EVEN = LEFT + PER_DOUBLING // 2


def place(ratio: float) -> float:
    return EVEN + PER_DOUBLING * math.log2(ratio)


def text(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def bar(number: int, label: str, ratio: float) -> list[str]:
    y, end = TOP + number * ROW, place(ratio)
    colour = "#2b7bba" if ratio >= 1 else "#d9772b"
    size = f'width="{abs(end - EVEN):.1f}" height="{ROW - 5}"'
    return [
        text(LEFT - 8, y + 11, label, "end"),
        f'<rect x="{min(end, EVEN):.1f}" y="{y}" {size} fill="{colour}"/>',
        text(max(end, EVEN) + 5, y + 11, f"{ratio:.2f}", "start"),
    ]


def main() -> None:
    report = json.loads(Path(sys.argv[1]).read_text())
    height = TOP + len(report["shapes"]) * ROW + 24
    title = f"Speed against {report['dense']['peer']}, measured on {report['device']}"
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}"'
        ' font-family="sans-serif" font-size="12">',
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        text(WIDTH / 2, 18, title, "middle"),
    ]
    for tick in (0.75, 1, 1.5, 2, 4, 8):
        lines.append(f'<path d="M{place(tick):.0f} {TOP - 4}V{height - 22}" stroke="#ccc"/>')
        lines.append(text(place(tick), height - 8, f"{tick}x", "middle"))
    for number, shape in enumerate(report["shapes"]):
        ours = next(kernel["us"] for kernel in shape["kernels"] if kernel["picked"])
        label = f"{shape['operation']} {shape['m']}x{shape['n']}x{shape['k']}"
        lines += bar(number, label, shape["dense"]["us"] / ours)
    print("\n".join([*lines, "</svg>"]))


if __name__ == "__main__":
    main()
