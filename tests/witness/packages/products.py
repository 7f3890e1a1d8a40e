"""Operands whose sums are exact in f32, and the comparison of a result with the exact one.

The narrow types are those of ml_dtypes, so neither cksim nor ckgen has a say in their encodings.
"""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import ml_dtypes
import numpy as np
from simulator import Array, Failure

TYPES = {
    "c128": np.complex128,
    "c64": np.complex64,
    "f64": np.float64,
    "f32": np.float32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "i32": np.int32,
    "i8": np.int8,
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
    "e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
    "e2m1": ml_dtypes.float4_e2m1fn,
    "e8m0": ml_dtypes.float8_e8m0fnu,
}
SMALL = (-3, -2, -1, 0, 1, 2, 3, 4)  # Every type above but e8m0 holds these.


@dataclass
class Witness:
    """One kernel. `run` launches it and compares, and raises Failure if either goes wrong."""

    kind: str
    name: str
    run: Callable[[], None]


def native(name: str, arch: str) -> str:
    """gfx942's 8-bit floats are the FNUZ forms."""
    return name + "fnuz" if name in ("e4m3", "e5m2") and arch == "gfx942" else name


class Data:
    """Random values that depend only on the seed, which is usually a kernel's name."""

    def __init__(self, seed: str) -> None:
        self.random = np.random.default_rng(zlib.crc32(seed.encode()))

    def draw(self, shape: Sequence[int], choices: Sequence[float] = SMALL) -> Array:
        return self.random.choice(np.array(choices, np.float64), shape)

    def sparse(self, rows: int, k: int) -> tuple[Array, Array, Array]:
        """A 2:4 matrix, its kept values, and each kept value's position in its group of four."""
        positions = np.sort(self.random.random((rows, k // 4, 4)).argsort()[..., :2])
        kept = self.draw(positions.shape)
        dense = np.zeros((rows, k // 4, 4))
        np.put_along_axis(dense, positions, kept, axis=-1)
        return dense.reshape(rows, k), kept.reshape(rows, -1), positions.reshape(rows, -1)


def pack(codes: Array, bits: int) -> Array:
    """Packs neighbours along the last axis into bytes, the first in the low bits."""
    fields = codes.astype(np.uint8).reshape(*codes.shape[:-1], -1, 8 // bits) % (1 << bits)
    return (fields << np.arange(0, 8, bits)).sum(axis=-1).astype(np.uint8)


def stored(values: Array, name: str) -> Array:
    array = values.astype(TYPES[name])
    return pack(array.view(np.uint8), 4) if name == "e2m1" else array


def compare(result: Array, exact: Array) -> None:
    """The result must be the exact value, saturated and rounded to nearest even in its own type."""
    if result.dtype.kind == "i":
        exact = np.clip(np.rint(exact), np.iinfo(result.dtype).min, np.iinfo(result.dtype).max)
    elif result.dtype.itemsize == 1:
        largest = float(ml_dtypes.finfo(result.dtype).max)
        exact = np.clip(exact, -largest, largest)
    wanted = exact.astype(result.dtype).reshape(result.shape)
    wrong = np.argwhere(result != wanted)
    if len(wrong):
        first = tuple(map(int, wrong[0]))
        raise Failure(
            f"wrong result: {len(wrong)} of {result.size} elements differ; "
            f"that at {first} is {result[first]}, not {wanted[first]}"
        )
