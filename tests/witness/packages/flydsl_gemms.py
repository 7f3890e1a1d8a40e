"""Compiles flydsl_kernels.py for each matrix instruction, load to LDS and transposing read."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from unittest import mock

from products import TYPES, Data, Witness, compare, native, stored
from simulator import Buffer, Module, output

# FlyDSL imports PyTorch only to recognise its tensors, and these kernels take pointers.
sys.modules["torch"] = mock.Mock(
    Tensor=type("Tensor", (), {}), cuda=mock.Mock(Stream=type("Stream", (), {}))
)

import flydsl.compiler as flyc  # noqa: E402
import flydsl.expr as fx  # noqa: E402
from flydsl_kernels import THREADS, TILE, make_gemm  # noqa: E402

K = 128
FLYDSL_TYPES = {
    "f32": fx.Float32,
    "f16": fx.Float16,
    "bf16": fx.BFloat16,
    "i32": fx.Int32,
    "i8": fx.Int8,
    "e4m3": fx.Float8E4M3FN,
    "e4m3fnuz": fx.Float8E4M3FNUZ,
}


@dataclass(frozen=True)
class Gemm:
    operands: str
    shape: tuple[int, int, int]  # of the matrix instruction
    load: str = "buffer"
    load_bits: int = 32
    transposed: bool = False

    @property
    def c(self) -> str:
        return "i32" if self.operands == "i8" else "f32"


def code_object(gemm: Gemm) -> bytes:
    """The compiled module holds it as a string of MLIR."""
    ab, c = FLYDSL_TYPES[gemm.operands], FLYDSL_TYPES[gemm.c]
    launch = make_gemm(ab, c, gemm.shape, K, gemm.load, gemm.load_bits, gemm.transposed)
    flyc.compile(launch, *(flyc.from_c_void_p(t, None, assumed_align=16) for t in (ab, ab, c)))
    (text,) = re.findall(rb'"(\\7FELF[^"]*)"', launch._last_compiled[1].ir.encode())
    return re.sub(
        rb"\\(\\|\w\w)", lambda m: m[1] if len(m[1]) == 1 else bytes([int(m[1], 16)]), text
    )


def run(gemm: Gemm, arch: str) -> None:
    a, b = Data(str(gemm)).draw((2, TILE, K))
    x, y = stored(a, gemm.operands), stored(b, gemm.operands)
    c = output((TILE, TILE), TYPES[gemm.c])
    arguments = [Buffer(rows.T if gemm.transposed else rows) for rows in (x, y)]
    Module(code_object(gemm), arch).launch("gemm", [1], THREADS, [*arguments, c], 2 * x.nbytes)
    compare(c.read(), a @ b.T)


def gemms(arch: str) -> Iterator[Gemm]:
    e4m3 = native("e4m3", arch)
    depths = [("f32", 4), ("f16", 16), ("bf16", 16), ("i8", 32), (e4m3, 32)]
    if arch == "gfx950":
        depths += [("f16", 32), ("bf16", 32)]
    for name, depth in depths:
        yield Gemm(name, (16, 16, depth))
        yield Gemm(name, (32, 32, depth // 2))
    if arch == "gfx950":
        for load, bits in product(("buffer", "global"), (32, 128)):
            yield Gemm("f16", (16, 16, 32), load, bits, transposed=True)
        yield Gemm(e4m3, (16, 16, 32), "global", 128, transposed=True)


def witnesses(packages: Path, arch: str, _count: int) -> Iterator[Witness]:
    os.environ.update(
        ARCH=arch,
        FLYDSL_GPU_ARCH=arch,
        COMPILE_ONLY="1",
        FLYDSL_RUNTIME_ENABLE_CACHE="0",
        ROCM_PATH=str(packages / "rocm"),
    )
    for gemm in gemms(arch):
        yield Witness("tiled MMA", str(gemm), partial(run, gemm, arch))
