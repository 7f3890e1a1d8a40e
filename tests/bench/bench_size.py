#!/usr/bin/env python3
"""bench_size.py CKGEN [CASE...]: the memory and time of `ckgen generate` at each limit on input.

Exits with 1 if a case needs 500 MB. The cases whose output takes gigabytes run only when named.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

TARGET_MB = 500
TUNING_BYTES = 64 << 20
CONFIG_BYTES = 1 << 20
ALL_ARCHS = "gfx908, gfx90a, gfx942, gfx950, sm_80, sm_90a"
LONG_EPILOGUE = "alpha | bias | bias_m | mul_m | add | mul | save | gelu | beta"

Case = Callable[[Path], str]


def config(archs: str, keys: str, library: str = "") -> str:
    return f"[library]\nname = big\narch = {archs}\n{library}[gemm.x]\ntype = bf16\n{keys}\n"


def ranges(count: int, keys: str = "") -> Case:
    entries = (f"1..{8192 + i} x {128 + i}..65536 x {128 + 3 * i}..65536" for i in range(count))
    shapes = ",\n".join(entries)
    return lambda _: config("sm_90a", f"{keys}shapes = {shapes}")


def single_shapes(_: Path) -> str:
    shapes = (f"{1 + i % 997}x{1 + i % 9973}x{1 + i % 9001}" for i in range(CONFIG_BYTES // 16))
    return config(ALL_ARCHS, f"layout = ccr\nshapes = {', '.join(shapes)}")


def sections(_: Path) -> str:
    """They share their kernels, so this is the cost of the operations themselves."""
    head = f"[library]\nname = big\narch = {ALL_ARCHS}\n[defaults]\ntype = bf16\n"
    keys = f"tile = 64x64x64\nepilogue = {LONG_EPILOGUE}\n"
    return head + keys + "".join(f"[gemm.op{i}]\n" for i in range(10000))


def tuning(folder: Path, *, brief: bool) -> str:
    """As `ckgen tune` writes its rows, or with as few bytes as a row can have."""
    text = config("gfx942", "shapes = 64x64x64")
    (folder / "c.ini").write_text(text)
    subprocess.run([sys.argv[1], "c.ini"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    kernel = json.loads((folder / "out" / "manifest.json").read_text())["targets"][0]["kernels"][0]
    row = {"arch": "gfx942", "operation": "x", "m": 0, "n": 4096, "k": 4096, "batch": 1, "cus": 304}
    row |= {"device": "d", "problem": "a_type = bf16, b_type = bf16", "splits": 0}
    row |= {"kernel": kernel["name"], "keys": {} if brief else kernel["settings"]}
    size = len(json.dumps(row, separators=(",", ":"))) + 8
    with (folder / "tuning.json").open("w") as file:
        file.write('{"format": "ckgen-tuning", "version": 1, "rows": [')
        for m in range(1, TUNING_BYTES // size):
            file.write("," * (m > 1) + json.dumps(row | {"m": m}, separators=(",", ":")))
        file.write("]}")
    return text.replace("[gemm.x]", "tuning = tuning.json\n[gemm.x]")


CASES: dict[str, Case] = {
    "50_ranges": ranges(50),
    "1000_ranges": ranges(1000),
    "1000_ranges_grouped": ranges(1000, "layout = rrc\ngrouped = yes\n"),
    "1_mib_of_shapes": single_shapes,
    "10000_sections": sections,
    "million_combinations": lambda _: config(
        "gfx942", "tile = 1..100 x 1..100 x 1..100\nwaves = 2x2\nmma = 16x16x16\nstages = 1"
    ),
    "64_mib_of_tuning": lambda folder: tuning(folder, brief=False),
    "64_mib_of_brief_rows": lambda folder: tuning(folder, brief=True),
}
LARGE_CASES: dict[str, Case] = {
    "10000_operations": lambda _: config("sm_90a", "n = 16..160000 step 16"),
    "most_kernels": lambda _: config(
        ALL_ARCHS, "n = 16..160000 step 16\ntile = 64x64x64, 128x64x64"
    ),
}


def measure(name: str, case: Case) -> bool:
    with tempfile.TemporaryDirectory() as path:
        folder = Path(path)
        (folder / "c.ini").write_text(case(folder))
        with subprocess.Popen(
            [sys.argv[1], "c.ini"], cwd=folder, stdout=subprocess.PIPE, text=True
        ) as child:
            summary = child.stdout.read() if child.stdout else ""
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = status
    mb = usage.ru_maxrss * 1024 / 1e6
    met = status == 0 and mb < TARGET_MB
    kernels = summary.split()[1] if summary else "no"
    seconds = usage.ru_utime + usage.ru_stime
    verdict = "met" if met else "MISSED"
    print(f"{name:22} {kernels:>7} kernels {seconds:7.1f} s {mb:5.0f} MB  {verdict}", flush=True)
    return met


def main() -> int:
    known = CASES | LARGE_CASES
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(known):
        print(f"usage: {sys.argv[0]} CKGEN [{'|'.join(known)}]...", file=sys.stderr)
        return 2
    sys.argv[1] = os.path.abspath(sys.argv[1])
    print(f"CPU time and peak memory; the target is {TARGET_MB} MB")
    results = [measure(name, known[name]) for name in sys.argv[2:] or CASES]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
