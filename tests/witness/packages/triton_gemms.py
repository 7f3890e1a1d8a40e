"""Compiles triton_kernels.py for each matrix instruction and conversion that Triton can emit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import triton
import triton.language as tl
import triton_kernels
from products import TYPES, Data, Witness, compare, native, stored
from simulator import Array, Buffer, Module, output
from triton.backends.compiler import GPUTarget

M, N, TILE = 80, 96, 64
POINTERS = {
    "f64": "*fp64",
    "f32": "*fp32",
    "f16": "*fp16",
    "bf16": "*bf16",
    "i32": "*i32",
    "i8": "*i8",
    "e4m3": "*fp8e4nv",
    "e5m2": "*fp8e5",
    "e4m3fnuz": "*fp8e4b8",
    "e5m2fnuz": "*fp8e5b16",
    "e2m1": "*u8",
    "e8m0": "*u8",
}


def is_rdna(arch: str) -> bool:
    return arch.startswith("gfx1")


def has_fp8(arch: str) -> bool:
    return arch in ("gfx942", "gfx950") or arch.startswith("gfx12")


def launch(
    kernel: triton.JITFunction,
    arch: str,
    grid: Sequence[int],
    buffers: Sequence[tuple[str, Buffer]],
    constants: dict[str, object],
    options: dict[str, int],
    small_buffers: bool = False,
) -> None:
    """Triton uses buffer instructions where it is told that a tensor is under 2 GiB."""
    types = [POINTERS[name] for name, _ in buffers] + ["constexpr"] * len(constants)
    facts = [("tt.divisibility", 16)] + [("tt.pointer_range", 32)] * small_buffers
    source = triton.compiler.ASTSource(
        kernel,
        dict(zip(kernel.arg_names, types, strict=True)),
        constants,
        {(i,): facts for i in range(len(buffers))},
    )
    lanes = 32 if is_rdna(arch) else 64
    compiled = triton.compile(source, GPUTarget("hip", arch, lanes), options)
    arguments = [buffer for _, buffer in buffers]
    scratch = [0, 0]  # Every kernel ends with two pointers that these do not use.
    Module(compiled.asm["hsaco"], arch).launch(
        compiled.metadata.name,
        grid,
        lanes * compiled.metadata.num_warps,
        [*arguments, *scratch],
        compiled.metadata.shared,
    )


@dataclass(frozen=True)
class Gemm:
    a: str
    b: str
    c: str = "f32"
    side: int = 16  # of the matrix instruction
    tile_k: int = 64
    k_major: bool = True
    small_buffers: bool = True
    splits: int = 1
    precision: str = "ieee"
    formats: bool = False
    scaled: str = ""  # the operands that have scales


def run_gemm(gemm: Gemm, arch: str) -> None:
    data, k = Data(str(gemm)), 4 * gemm.tile_k
    # A sum that is split is rounded in C's type, so it is kept small.
    choices = {"choices": (-1, 0, 1)} if gemm.splits > 1 else {}
    a, b = data.draw((M, k), **choices), data.draw((N, k), **choices)
    a_scales, b_scales = (data.draw((rows, k // 32), (0.5, 1, 2)) for rows in (M, N))
    c = Buffer(np.zeros((M, N), TYPES[gemm.c]), filled=gemm.splits > 1)
    buffers = [
        (name, Buffer(stored(rows, name) if gemm.k_major else stored(rows, name).T))
        for name, rows in ((gemm.a, a), (gemm.b, b))
    ]
    buffers += [(gemm.c, c), *(("e8m0", Buffer(stored(s, "e8m0"))) for s in (a_scales, b_scales))]
    constants = {
        **{"M": M, "N": N, "K": k, "TILE": TILE, "TILE_K": gemm.tile_k, "K_MAJOR": gemm.k_major},
        "SUM": {"f64": tl.float64, "i8": tl.int32}.get(gemm.a, tl.float32),
        "PRECISION": gemm.precision,
        "A_FORMAT": {"f16": "fp16"}.get(gemm.a, gemm.a) if gemm.formats else None,
        "B_FORMAT": gemm.b if gemm.formats else None,
        **{"A_SCALED": "a" in gemm.scaled, "B_SCALED": "b" in gemm.scaled, "SPLITS": gemm.splits},
    }
    options = {"matrix_instr_nonkdim": gemm.side}
    grid = (2, 2, gemm.splits)
    launch(triton_kernels.gemm, arch, grid, buffers, constants, options, gemm.small_buffers)
    a *= a_scales.repeat(32, axis=1) if "a" in gemm.scaled else 1
    b *= b_scales.repeat(32, axis=1) if "b" in gemm.scaled else 1
    compare(c.read(), a @ b.T)


def gemms(arch: str) -> Iterator[tuple[str, Gemm]]:
    bytes_ = [native(name, arch) for name in ("e4m3", "e5m2")] if has_fp8(arch) else []
    yield "dot", Gemm("f64", "f64", "f64", tile_k=16)
    for side in (16,) if is_rdna(arch) else (16, 32):
        yield "dot", Gemm("f32", "f32", side=side, tile_k=16)
        if arch == "gfx942":
            yield "dot", Gemm("f32", "f32", side=side, tile_k=16, precision="tf32")
        for a, c in (("f16", "f16"), ("bf16", "bf16"), ("i8", "i32")):
            yield "dot", Gemm(a, a, c, side, k_major=side == 16)
        for a, b in product(bytes_, repeat=2):
            yield "dot", Gemm(a, b, side=side, tile_k=32, k_major=a == b)
    yield "dot", Gemm("f16", "f16", small_buffers=False)
    for c, small_buffers in product(("f32", "f16", "bf16"), (False, True)):
        yield "split K", Gemm("f16", "f16", c, splits=2, small_buffers=small_buffers)
    if arch == "gfx950":
        for side, a, b in product((16, 32), *[("e4m3", "e5m2", "e2m1")] * 2):
            gemm = Gemm(a, b, side=side, tile_k=256, formats=True)
            yield "dot_scaled", replace(gemm, scaled="ab")
            if (a, b) in (("e4m3", "e5m2"), ("e2m1", "e2m1")):
                yield "dot_scaled", gemm
        for a, b in product(("f16", "bf16"), ("e4m3", "e5m2", "e2m1")):
            yield "dot_scaled", Gemm(a, b, tile_k=128, formats=True, scaled="b")


def finite_values(name: str) -> Array:
    """Every finite value of a type of one or two bytes."""
    size = np.dtype(TYPES[name]).itemsize
    with np.errstate(invalid="ignore"):
        values = np.arange(256**size, dtype=f"u{size}").view(TYPES[name]).astype(np.float64)
    return np.unique(values[np.isfinite(values)])


def run_conversion(source: str, result: str, arch: str) -> None:
    """It takes each value of the narrower type, and each tie between two with its neighbours."""
    narrow = min(source, result, key=lambda name: np.dtype(TYPES[name]).itemsize)
    values = finite_values(narrow)
    if narrow == result:
        ties = ((values[1:] + values[:-1]) / 2).astype(TYPES[source])
        bits = ties.view(f"u{ties.itemsize}")
        values = np.concatenate([values, *(b.view(ties.dtype) for b in (bits - 1, bits, bits + 1))])
    block = 1024
    values = np.resize(values, -(-len(values) // block) * block)
    converted = output(values.shape, TYPES[result])
    buffers = [(source, Buffer(stored(values, source))), (result, converted)]
    launch(triton_kernels.convert, arch, [len(values) // block], buffers, {"BLOCK": block}, {})
    compare(converted.read(), values)


def conversions(arch: str) -> Iterator[tuple[str, str]]:
    pairs = [("f32", "f16"), ("f32", "bf16")]
    if has_fp8(arch):
        pairs += product(("f32", "f16", "bf16"), (native("e4m3", arch), native("e5m2", arch)))
    for wide, narrow in pairs:
        yield from ((wide, narrow), (narrow, wide))


def witnesses(_packages: Path, arch: str, _count: int) -> Iterator[Witness]:
    for kind, gemm in gemms(arch):
        yield Witness(kind, str(gemm), partial(run_gemm, gemm, arch))
    for source, result in conversions(arch):
        yield Witness(
            "conversion", f"{source} to {result}", partial(run_conversion, source, result, arch)
        )
