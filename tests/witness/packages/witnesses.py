#!/usr/bin/env python3
"""Runs other people's kernels in cksim, and lists the opcodes of ours that none of them executes.

./dev witnesses gets the packages, and then runs this.
"""

import argparse
import importlib
import os
import subprocess
import sys
import tempfile
import textwrap
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import opcodes
from outcomes import Tally

NEWER = ("gfx942", "gfx950")
# Each source has a module with a function `witnesses`.
SOURCES = {
    "hipsparselt": ("hipsparselt", NEWER),
    "rocblas": ("rocblas", ("gfx908", "gfx90a", "gfx942", "gfx1100", "gfx1151")),
    "hipblaslt": ("hipblaslt", ("gfx1100", "gfx1151", "gfx1200", "gfx1201")),
    "ck": ("ck_gemms", NEWER),
    "triton": ("triton_gemms", ("gfx90a", *NEWER, "gfx1100", "gfx1201")),
    "flydsl": ("flydsl_gemms", NEWER),
}


@dataclass
class Job:
    """A process of its own, since cksim writes its log of opcodes at exit."""

    source: str
    arch: str
    command: list[str]


def run_source(options: argparse.Namespace) -> int:
    source, arch = options.inner
    tally = Tally()
    module = importlib.import_module(SOURCES[source][0])
    for witness in module.witnesses(options.packages, arch, options.count):
        tally.add(witness)
    print(tally)
    return int(not tally.passes)


def list_jobs(options: argparse.Namespace) -> list[Job]:
    tests = options.build / "tests/witness"
    inner = [sys.executable, __file__, str(options.build), str(options.packages)]
    jobs = [
        Job(source, arch, [*inner, f"--count={options.count}", "--inner", source, arch])
        for source, (_, archs) in SOURCES.items()
        for arch in archs
    ]
    jobs += [Job("clang", arch, [f"{tests}/test_cases", f"{arch}_O3"]) for arch in opcodes.ARCHS]
    if os.environ.get("CKGEN_AITER"):
        jobs += [Job("aiter", arch, [f"{tests}/test_outside", f"aiter_{arch}*"]) for arch in NEWER]
    return [job for job in jobs if job.source in (options.only or [job.source])]


def run_job(options: argparse.Namespace, logs: Path, job: Job) -> bool:
    settings = {
        "CKSIM_LIBRARY": str(options.build / "runtime/sim/libcksim.so"),
        "CKSIM_OPCODE_LOG": str(logs / f"{job.source}.{job.arch}"),
        "CKSIM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "TRITON_CACHE_DIR": str(options.packages / "compiled/triton"),
        "TRITON_DEFAULT_FP_FUSION": "1",
    }
    done = subprocess.run(
        job.command,
        env=os.environ | settings,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    lines = [line for line in done.stdout.splitlines() if not line.startswith("[")]  # cmocka's
    verdict = "FAILS" if done.returncode else "passes"
    print(f"{job.source} on {job.arch} {verdict}", *lines, sep="\n  ", flush=True)
    return not done.returncode


def report_opcodes(options: argparse.Namespace, logs: Path) -> None:
    ours, kernels = opcodes.own_opcodes(
        options.build / "ckgen", options.packages / "compiled", options.jobs
    )
    in_cases = opcodes.read_logs(logs.glob("clang.*"))
    in_kernels = opcodes.read_logs(path for path in logs.iterdir() if path.stem != "clang")
    print(f"\n{len(ours)} opcodes are in {kernels} kernels of ckgen's, or in its list of MMAs")
    print(f"{len(ours & in_kernels)} are executed by other people's kernels")
    for title, names in (
        ("only by clang's code for test_cases", ours & in_cases - in_kernels),
        ("by no witness", ours - in_cases - in_kernels),
    ):
        print(f"{len(names)} {title}:")
        print(textwrap.indent(textwrap.fill(", ".join(sorted(names)), 98), "  "))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("build", type=lambda path: Path(path).absolute())
    add("packages", type=lambda path: Path(path).absolute(), help="the folder that get.sh filled")
    add("--only", nargs="+", choices=[*SOURCES, "clang", "aiter"], help="lists no opcodes")
    add("--count", type=int, default=3, help="Tensile kernels of each type and matrix instruction")
    add("-j", "--jobs", type=int, default=os.cpu_count())
    add("--inner", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if "aiter" in (options.only or []) and not os.environ.get("CKGEN_AITER"):
        parser.error("aiter needs CKGEN_AITER, which names a checkout of ROCm/aiter")
    return options


def main() -> int:
    options = parse_options()
    if options.inner:
        return run_source(options)
    with tempfile.TemporaryDirectory() as logs, ThreadPoolExecutor(options.jobs) as pool:
        passed = list(pool.map(lambda job: run_job(options, Path(logs), job), list_jobs(options)))
        # A kernel that went wrong has executed opcodes too, and is no witness for them.
        if all(passed) and not options.only:
            report_opcodes(options, Path(logs))
    print(f"{sum(passed)} of {len(passed)} pass")
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
