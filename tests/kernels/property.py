#!/usr/bin/env python3
"""Draws random configs. Each is refused with a reason, or compiles and verifies.

Only a tile that the config names may spill, and only if generating has said so. A problem that the
manual promises must be accepted with its kernel keys on auto, and at least 70% of all draws must
be accepted as they are. NVIDIA's draws go to nvcc and to NVRTC in turn.
"""

import argparse
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from compilers import find_nvrtc
from draws import AMD, ARCHS, FEATURES, Draw, Drawer

LEAST_ACCEPTED = 0.7
LEAST_DRAWS_FOR_A_SHARE = 100
SHARE_WITH_TWO_ARCHS = 0.125
PATIENCE_SECONDS = 900


@dataclass
class Result:
    """What became of one draw."""

    index: int
    config: str
    refusal: str = ""
    failure: str = ""
    may_spill: bool = False


def gist(message: str) -> str:
    """The same for messages that differ only in their numbers and names."""
    lines = message.splitlines()
    telling = [line for line in lines if re.search(r"error|pass: |SPILLS", line)] or lines
    line = re.sub(r"\S+\.(ini|hip|cu):[\d:]+ |\w*gemm_\w+", "", telling[0])
    return re.sub(r"(?<![a-z_\d])-?(0x[0-9a-f]+|\d[\d.xe+-]*|nan)", "#", " ".join(line.split()))[
        :150
    ]


class Trial:
    """The steps of one run of this program."""

    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.mmas = {arch: self.list_mmas(arch) for arch in options.arch}

    def ckgen(self, *words: object, folder: Path | None = None) -> tuple[int, str]:
        cache = {"XDG_CACHE_HOME": str(self.options.cache or self.folder / "cache")}
        try:
            done = subprocess.run(
                [self.options.ckgen, *map(str, words)],
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                cwd=folder,
                env=os.environ | cache,
                timeout=PATIENCE_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return -1, f"error: ckgen {words[0]} has not ended after {PATIENCE_SECONDS} s"
        return done.returncode, done.stdout

    def list_mmas(self, arch: str) -> dict[str, list[str]]:
        """By form and by A's type, such as "dense f16"."""
        mmas = defaultdict(list)
        listed = self.ckgen("list", "instructions", "--arch", arch)[1]
        for name, shape, a_type in re.findall(r"^(\S+) +(\d+x\S+) +(\w+) ", listed, re.MULTILINE):
            form = "sparse" if re.search(r"smfmac|swmmac|\.sp\.", name) else "dense"
            for alias in {a_type, {"e4m3": "fp8", "e5m2": "bf8"}.get(a_type[:4], a_type)}:
                mmas[f"{form} {alias}"].append(shape.replace("8..256", "64"))
        return mmas

    def compiler_flags(self, index: int) -> list[str]:
        """A compiler serves its own vendor's archs only, so AMD's draws are not touched."""
        nvrtc = find_nvrtc() if index // len(self.options.arch) % 2 else None
        return [f"--compiler={nvrtc}"] if nvrtc else []

    def draw(self, index: int) -> Draw:
        arch = self.options.arch[index % len(self.options.arch)]
        features = set(FEATURES) - set(self.options.without)
        drawer = Drawer(f"{self.options.seed} {index}", arch, features, self.mmas[arch])
        is_layer = random.Random(index).random() < self.options.layers
        return drawer.make_layer() if is_layer else drawer.make()

    def generate(self, result: Result, folder: Path) -> bool:
        (folder / "drawn.ini").write_text(result.config)
        status, said = self.ckgen("generate", "drawn.ini", folder=folder)
        if status == 2 and re.search(r"^drawn\.ini:\d+:\d+: error: \w", said, re.MULTILINE):
            result.refusal = said
        elif status != 0:
            result.failure = f"{said}generating ends with status {status}"
        result.may_spill = "and may spill;" in said
        return status == 0

    def check_kernels(self, result: Result, arch: str, folder: Path) -> None:
        words = ["drawn.ini", "-j", "1", *self.compiler_flags(result.index)]
        status, said = self.ckgen("build", *words, folder=folder)
        if status != 0 or ("SPILLS" in said and not result.may_spill):
            spills = [line for line in said.splitlines() if "SPILLS" in line]
            result.failure = "\n".join(spills) or f"{said}building ends with status {status}"
        if status == 0 and self.options.until == "verify":
            status, said = self.ckgen("verify", *words, "--arch", arch, folder=folder)
            kept = [line for line in said.splitlines() if not re.match(r"  ok |ckgen: note", line)]
            result.failure = "\n".join(kept) if status != 0 else result.failure

    def with_second_arch(self, draw: Draw, result: Result, folder: Path) -> tuple[Draw, Result]:
        """Some draws also name another arch of their vendor, unless that refuses them."""
        chance = random.Random(f"second arch {self.options.seed} {result.index}")
        others = [
            arch
            for arch in self.options.arch
            if arch != draw.arch
            and arch in self.options.only
            and (arch in AMD) == (draw.arch in AMD)
        ]
        if not others or chance.random() >= SHARE_WITH_TWO_ARCHS:
            return draw, result
        both = replace(draw, arch=f"{chance.choice(others)},{draw.arch}")
        outcome = Result(result.index, both.text())
        if self.generate(outcome, folder) or outcome.failure:
            return both, outcome
        self.generate(result, folder)
        return draw, result

    def run(self, index: int) -> Result:
        draw = self.draw(index)
        with tempfile.TemporaryDirectory(dir=self.folder) as name:
            folder = Path(name)
            result = Result(index, draw.text())
            goes_on = self.options.until != "generate" and draw.arch in self.options.only
            if self.generate(result, folder) and goes_on:
                built, result = self.with_second_arch(draw, result, folder)
                if not result.failure:
                    self.check_kernels(result, built.arch, folder)
            auto = Result(index, draw.text(auto=True))
            if not draw.wild and not result.failure and not self.generate(auto, folder):
                auto.failure = auto.failure or f"{auto.refusal}but the manual promises this problem"
                return auto
        return result


def report_failure(options: argparse.Namespace, result: Result, *, known: bool) -> None:
    where = ""
    if options.keep:
        path = options.keep / f"{options.seed}-{result.index}.ini"
        path.write_text(result.config)
        where = f" ({path})"
    print(f"draw {result.index}{where} FAILS: {gist(result.failure)}", flush=True)
    if not known:
        lines = [*result.config.splitlines(), "", *result.failure.splitlines()[:12]]
        print("".join(f"    {line}\n" for line in lines), flush=True)


def parse_options() -> argparse.Namespace:
    def list_of(known: tuple[str, ...], text: str) -> list[str]:
        if not set(text.split(",")) <= set(known):
            raise argparse.ArgumentTypeError(f"takes some of {','.join(known)}")
        return text.split(",")

    built = Path(__file__).resolve().parents[2] / "build" / "ckgen"
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=1)
    add("--count", type=int, default=20)
    add("--first", type=int, default=0, help="the number of the first draw")
    add(
        "--draws",
        type=lambda text: [int(number) for number in text.split(",")],
        help="a list of numbers, in place of --first and --count",
    )
    add(
        "--arch",
        type=lambda text: list_of(ARCHS, text),
        default=AMD,
        help="a list; AMD's by default",
    )
    add(
        "--only",
        type=lambda text: list_of(ARCHS, text),
        default=ARCHS,
        help="the archs whose draws are built; the others' are only generated",
    )
    add(
        "--without",
        type=lambda text: list_of(FEATURES, text),
        default=[],
        help="features to leave out",
    )
    add("--layers", type=float, default=0.06, help="the share of draws that are layers of experts")
    add("--until", choices=("generate", "build", "verify"), default="verify")
    add("--keep", type=Path, help="a folder for the configs that fail")
    add("--cache", type=lambda path: Path(path).absolute(), help="keeps kernels between runs")
    add("-j", "--jobs", type=int, default=os.cpu_count())
    add(
        "--ckgen",
        type=lambda path: os.path.abspath(path),
        default=os.environ.get("CKGEN", str(built)),
    )
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    draws = options.draws or range(options.first, options.first + options.count)
    refusals: Counter[str] = Counter()
    failures: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        pool = ThreadPoolExecutor(options.jobs)
        stack.callback(pool.shutdown, cancel_futures=True)
        trial = Trial(options, Path(folder))
        for done, future in enumerate(as_completed([pool.submit(trial.run, i) for i in draws]), 1):
            result = future.result()
            if result.failure:
                report_failure(options, result, known=gist(result.failure) in failures)
                failures[gist(result.failure)] += 1
            if result.refusal:
                refusals[gist(result.refusal)] += 1
            if done % 10 == 0 and options.until != "generate":
                print(f"{done} of {len(draws)} draws, {failures.total()} failed", flush=True)
    for title, counts in (
        ("refused", refusals.most_common(12)),
        ("FAILED", failures.most_common()),
    ):
        for reason, count in counts:
            print(f"{count:5} {title}: {reason}")
    accepted = len(draws) - refusals.total()
    print(
        f"seed {options.seed}: {accepted} of {len(draws)} draws accepted, {failures.total()} failed"
    )
    too_few = len(draws) >= LEAST_DRAWS_FOR_A_SHARE and accepted < LEAST_ACCEPTED * len(draws)
    return int(bool(failures) or too_few)


if __name__ == "__main__":
    sys.exit(main())
