#!/usr/bin/env python3
"""Draws configs with their kernel keys on auto, and counts those that spill: as `ckgen CONFIG`
plans them, where the target is under 2%, and after `ckgen build`, where it is none.

Each draw leaves a file in the folder of results. A run skips those that it finds there, and ends
with the counts over all of them, so shards are joined by copying their files into one folder.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "kernels"))
from draws import ARCHS, FEATURES, Draw, Drawer

Json = dict[str, Any]
VERSION = 1
MOST_PLAIN_SHARE = 0.02
ROWS = (1, 16, 128, 1000, 2048, 4096, 8192, 16384, "1..64", "32..512", "2048..8192")
COLUMNS = (130, 1536, 2880, 4096, 5120, 7168, 10240, 14336, 28672, 32002, 128256)
DEPTHS = (129, 512, 2048, 2880, 4096, 5120, 7168, 8192, 14336)
COUNTS = {
    "plain_spills": "spill as `ckgen CONFIG` plans them",
    "built_spills": "spill after `build`",
    "plain_hazards": "lack a wait state as `ckgen CONFIG` plans them",
    "passed_over": "have a kernel passed over",
    "failure": "do not build",
    "wrong": "fail `verify`, where --verify ran it",
}


def draw(seed: int, index: int, archs: list[str]) -> Draw:
    drawer = Drawer(f"spills {seed} {index}", archs[index % len(archs)], set(FEATURES), {})
    drawer.draw_types()
    drawer.draw_storage()
    if drawer.chance(0.45):
        drawer.draw_epilogue()
    keys = drawer.draw.problem
    extents = {"m": drawer.pick(*ROWS), "n": drawer.pick(*COLUMNS), "k": drawer.pick(*DEPTHS)}
    for key in "nk":
        keys.pop(key, None)
        if drawer.chance(0.4):
            keys[key] = extents[key]
    keys["shapes"] = " x ".join(extents.values())
    return drawer.draw


def examine(options: argparse.Namespace, config: str) -> Json:
    """One build tells of both plans, since it has compiled each kernel of the plain one."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "drawn.ini").write_text(config)

        def run(*words: str) -> subprocess.CompletedProcess[str]:
            command = [options.ckgen, *words, "drawn.ini"]
            return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)

        targets = []
        for words in (["generate"], ["build", f"-j{options.jobs}"]):
            done = run(*words)
            if done.returncode != 0:
                return {"failure": done.stderr}
            targets += json.loads(Path(folder, "out/manifest.json").read_text())["targets"]
        if options.verify:
            done = run("verify", f"-j{options.jobs}")
    plain, built = targets
    reasons = {row["kernel"]: row["reason"] for row in built["operations"][0]["passed_over"]}
    spilling = [
        kernel["name"]
        for kernel in built["kernels"] + built.get("helpers", [])
        if kernel["object"]["spilled_registers"] or kernel["object"]["scratch_bytes"]
    ]
    names = [kernel["name"] for kernel in plain["kernels"] + plain.get("helpers", [])]
    return {
        "plain_spills": [n for n in names if n in spilling or "spills" in reasons.get(n, "")],
        "plain_hazards": [n for n in names if "wait state" in reasons.get(n, "")],
        "built_spills": spilling,
        "passed_over": reasons,
        "wrong": done.stdout + done.stderr if done.returncode else "",
    }


def parse_options() -> argparse.Namespace:
    def shard(text: str) -> tuple[int, int]:
        own, count = map(int, text.split("/"))
        if not 1 <= own <= count:
            raise ValueError(text)
        return own, count

    def archs(text: str) -> list[str]:
        if not set(text.split(",")) <= set(ARCHS):
            raise ValueError(text)
        return text.split(",")

    built = Path(__file__).resolve().parents[2] / "build" / "ckgen"
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("results", type=Path, help="the folder of results")
    add("--seed", type=int, default=1)
    add("--count", type=int, default=1000)
    add("--arch", type=archs, default=list(ARCHS), help="a list; all by default")
    add("--shard", type=shard, default=(1, 1), metavar="I/N")
    add("--seconds", type=float, default=float("inf"), help="starts no draw after so long")
    add("--verify", action="store_true", help="also verifies each draw")
    add("-j", "--jobs", type=int, default=os.cpu_count())
    add(
        "--ckgen",
        type=lambda path: os.path.abspath(path),
        default=os.environ.get("CKGEN", str(built)),
    )
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    options.results.mkdir(parents=True, exist_ok=True)
    program = hashlib.sha256(Path(options.ckgen).read_bytes()).hexdigest()
    deadline = time.monotonic() + options.seconds
    own, shards = options.shard
    counts: Counter[str] = Counter()
    for index in range(options.count):
        config = draw(options.seed, index, options.arch).text(auto=True)
        digest = hashlib.sha256(f"{VERSION} {program} {config}".encode()).hexdigest()
        path = options.results / f"{index}-{digest[:16]}.json"
        if not path.exists() and index % shards == own - 1 and time.monotonic() < deadline:
            result = {"version": VERSION, "config": config} | examine(options, config)
            partial = path.with_suffix(f".{os.getpid()}")
            partial.write_text(json.dumps(result, indent=1))
            partial.replace(path)
        if path.exists():
            result = json.loads(path.read_text())
            found = [key for key in COUNTS if result.get(key)]
            counts.update(["draws", *found])
            if set(found) - {"passed_over"}:
                print(f"{path}: {', '.join(found)}", flush=True)
    print(f"Of {counts['draws']} configs, out of {options.count}:")
    for key, words in COUNTS.items():
        print(f"{counts[key]:6} ({counts[key] / max(counts['draws'], 1):6.1%}) {words}")
    too_many = counts["plain_spills"] >= MOST_PLAIN_SHARE * options.count
    return int(bool(counts["built_spills"] or counts["failure"] or counts["wrong"] or too_many))


if __name__ == "__main__":
    sys.exit(main())
