"""Compiles ck_gemm.hip against Composable Kernel's headers, and calls it."""

import ctypes
import hashlib
import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from products import TYPES, Data, Witness, compare, native, stored
from simulator import Buffer, Failure, change_setting, library, output

SOURCE = Path(__file__).with_name("ck_gemm.hip")
CK_TYPES = {"f16": "half_t", "bf16": "bhalf_t", "e4m3": "f8_t"}


@dataclass(frozen=True)
class Gemm:
    operands: str
    c: str
    side: int  # of the matrix instruction
    pipeline: str
    a_layout: str = "Row"


GEMMS = (
    Gemm("bf16", "bf16", 16, "v3"),
    Gemm("f16", "f16", 32, "v1", "Column"),
    Gemm("e4m3", "bf16", 16, "v1"),
)


def compile_gemm(gemm: Gemm, packages: Path, arch: str) -> Path:
    """It takes half a minute, so the result is kept."""
    usr = packages / "debian/usr"
    macros = {
        "OPERAND_TYPE": CK_TYPES[gemm.operands],
        "C_TYPE": CK_TYPES[gemm.c],
        "A_LAYOUT": gemm.a_layout,
        "XDL_SIDE": gemm.side,
        "PIPELINE": gemm.pipeline,
        "CK_USE_OCP_FP8": int(arch == "gfx950"),
    }
    flags = [
        *["-x", "hip", "-std=c++20", "-O3", "-Xarch_host", "-O0", "-w"],
        *["-shared", "-fPIC", "-no-hip-rt"],
        f"--offload-arch={arch}",
        f"--rocm-path={usr}",
        f"--rocm-device-lib-path={packages}/rocm/amdgcn/bitcode",
        f"-isystem{usr}/include",
        *(f"-D{name}={value}" for name, value in macros.items()),
    ]
    inputs = " ".join([*flags, SOURCE.read_text(), (usr / "include/ck/version.h").read_text()])
    path = packages / "compiled" / f"ck-{hashlib.sha256(inputs.encode()).hexdigest()[:16]}.so"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        subprocess.run(["clang++-22", *flags, SOURCE, "-o", path], check=True)
    return path


def run(gemm: Gemm, packages: Path, arch: str, splits: int) -> None:
    """The sums are small enough to be exact in C's type, where the splits meet."""
    m, n, k = 100, 72, 1072
    data, name = Data(str(gemm)), native(gemm.operands, arch)
    choices = {"choices": (-1, 0, 0, 1)} if splits > 1 else {}
    a, b = data.draw((m, k), **choices), data.draw((n, k), **choices)
    change_setting("CKSIM_ARCH", arch)
    ctypes.CDLL(os.environ["CKSIM_LIBRARY"], ctypes.RTLD_GLOBAL)  # It stands in for HIP's library.
    compiled = ctypes.CDLL(str(compile_gemm(gemm, packages, arch)))
    x, y = Buffer(stored(a if gemm.a_layout == "Row" else a.T, name)), Buffer(stored(b, name))
    c = output((m, n), TYPES[gemm.c])
    if status := compiled.gemm(x.address, y.address, c.address, m, n, k, splits):
        raise Failure("CK refuses it" if status < 0 else library().cksim_last_report().decode())
    compare(c.read(), a @ b.T)


def witnesses(packages: Path, arch: str, _count: int) -> Iterator[Witness]:
    for gemm in GEMMS:
        for splits in (1, 2):
            name = f"{gemm}, {splits} splits"
            yield Witness(gemm.operands, name, partial(run, gemm, packages, arch, splits))
