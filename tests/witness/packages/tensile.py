"""Reads the libraries that Tensile generates for rocBLAS, hipBLASLt and hipSPARSELt.

A library is a compressed code object, NAME.co, and a table of its solutions, NAME.dat. A solution
is a kernel with the values that the host passes to it. Every matrix is column-major, and the
product is D[i, j] = sum of A[i, l] B[l, j], where an operation such as Alik_Bljk lists each
operand's indices from the fastest.
"""

import random
import re
import struct
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import msgpack
import numpy as np
from products import Witness, native, stored
from simulator import Argument, Array, Buffer, Failure, Module

TYPE_NAMES = {
    "ComplexDouble": "c128",
    "ComplexFloat": "c64",
    "Double": "f64",
    "Float": "f32",
    "Half": "f16",
    "BFloat16": "bf16",
    "Int32": "i32",
    "Int8": "i8",
    "Int8x4": "i8x4",
    "Float8": "e4m3",
    "BFloat8": "e5m2",
}
SECTION_NOTE, NOTE_METADATA = 7, 32
SUMMED_BY_ANOTHER_KERNEL = 2  # A value of globalAccumulation, which says how the splits of K meet.
BATCH = 2  # Its index among the sizes. A kernel that is tuned for many batches also does one.
Shape = tuple[int, int, int]


def notes(elf: bytes) -> Iterator[tuple[int, bytes]]:
    table, count = struct.unpack_from("<Q12xH", elf, 40)
    for section in range(count):
        kind, at, size = struct.unpack_from("<4xI16xQQ", elf, table + 64 * section)
        end = at + size
        while kind == SECTION_NOTE and at < end:
            name_size, size, note = struct.unpack_from("<III", elf, at)
            at += 12 + round_up(name_size, 4)
            yield note, elf[at : at + size]
            at += round_up(size, 4)


@lru_cache(maxsize=1)
def open_library(path: Path, arch: str) -> tuple[Module, dict[str, list[str]]]:
    """The loaded code, and the names of each kernel's arguments."""
    target = f"--targets=hipv4-amdgcn-amd-amdhsa--{arch}"
    unbundle = ["clang-offload-bundler-22", "--unbundle", "--type=o", target, "--output=-"]
    elf = subprocess.check_output([*unbundle, f"--input={path}"])
    kernels = (
        kernel
        for kind, contents in notes(elf)
        if kind == NOTE_METADATA
        for kernel in msgpack.unpackb(contents)["amdhsa.kernels"]
    )
    names = {kernel[".name"]: [a[".name"] for a in kernel[".args"]] for kernel in kernels}
    return Module(elf, arch), names


def round_up(value: int, step: int) -> int:
    return -(-value // step) * step


def holds(predicate: dict[str, Any], shape: Shape) -> bool:
    """Whether a shape meets a solution's conditions. Those that are not about sizes are met."""
    m, n, k = shape
    value, size = predicate.get("value", 0), (m, n, 1, k)[predicate.get("index", 0)]
    tests: dict[str, Callable[[], Any]] = {
        "And": lambda: all(holds(part, shape) for part in value),
        "Free0SizeMultiple": lambda: m % value == 0,
        "Free1SizeMultiple": lambda: n % value == 0,
        "BoundSizeMultiple": lambda: k % value == 0,
        "LeadingFree0SizesGreaterOrEqual": lambda: m >= value,
        "LeadingFree1SizesGreaterOrEqual": lambda: n >= value,
        "SizeMultiple": lambda: size % value == 0,
        "SizeEqual": lambda: size == value,
        "SizeLessThan": lambda: size < value,
        "SizeGreaterThan": lambda: size > value or predicate["index"] == BATCH,
        "GlobalSplitUCheckMinK": lambda: isinstance(value, list) or k >= value,
    }
    return predicate["type"] not in tests or bool(tests[predicate["type"]]())


@dataclass
class Solution:
    path: Path
    arch: str
    kernel: str
    index: int
    problem: dict[str, Any]
    sizes: dict[str, Any]
    predicate: dict[str, Any]

    def type_of(self, operand: str) -> str:
        return native(TYPE_NAMES[self.problem[operand + "Type"]], self.arch)

    @property
    def instruction(self) -> str:
        """The matrix instruction's M, N, K and blocks, if the kernel has one."""
        if "matrixInstruction" in self.sizes:
            return "x".join(map(str, self.sizes["matrixInstruction"]))
        found = re.search(r"_MI(\d+x\d+x\d+x\d+)_", self.kernel)
        return found[1] if found else "no MFMA"

    def tiles(self, shape: Shape) -> tuple[int, int]:
        tile = self.sizes["macroTile"]
        return -(-shape[0] // tile[0]), -(-shape[1] // tile[1])

    def ragged_shape(self) -> Shape | None:
        """Two tiles each way with ragged edges and a tail in K, as far as the solution allows."""
        tile, depth = self.sizes["macroTile"], self.sizes["depthU"]
        depths = (depth * (self.sizes["globalSplitU"] + 4) + 7, 1031, 15)
        shapes = (
            (round_up(m, step), round_up(n, step), round_up(k, k_step))
            for k in depths
            for m, n in ((tile[0] + 21, tile[1] + 35), (tile[0] + 21, 7), (7, tile[1] + 35))
            for k_step in (1, 8, 32, depth)
            for step in (1, 8, 16)
        )
        return next((shape for shape in shapes if holds(self.predicate, shape)), None)

    def upload(self, operand: str, rows: Array, spare_k: int = 0) -> tuple[Buffer, int, int]:
        """Stores rows of K in the operand's type and layout, and gives its two strides too.

        Ones follow it, as many as `spare_k` more of K would take.
        """
        name = self.type_of(operand)
        array = stored(rows, "i8").view(np.int32) if name == "i8x4" else stored(rows, name)
        if f"_{operand.upper()}l" not in self.problem["operationIdentifier"]:
            array = array.T
        spare = np.ones(spare_k * len(rows), array.dtype)
        return Buffer(np.concatenate((array.ravel(), spare))), array.shape[1], array.size

    def launch(self, grid: Iterable[int], values: dict[str, Argument]) -> None:
        module, names = open_library(self.path, self.arch)
        if unknown := [name for name in names[self.kernel] if name not in values]:
            raise Failure(f"the launcher has no value for {', '.join(unknown)}")
        threads = int(np.prod(self.sizes["workGroup"]))
        module.launch(self.kernel, tuple(grid), threads, [values[n] for n in names[self.kernel]])


def read_solutions(folder: Path, pattern: str, arch: str) -> Iterator[Solution]:
    for path in sorted(folder.glob(f"TensileLibrary_{pattern}_Dijk_{arch}.co")):
        table = msgpack.unpackb(path.with_suffix(".dat").read_bytes(), strict_map_key=False)
        for entry in table["solutions"]:
            kernel = entry.get("kernelName", entry["name"])
            parts = (entry[key] for key in ("problemType", "sizeMapping", "problemPredicate"))
            yield Solution(path, arch, kernel, entry["index"], *parts)


def draw(
    solutions: Iterable[Solution],
    kind_of: Callable[[Solution], str],
    run: Callable[[Solution, Shape], None],
    count: int,
) -> Iterator[Witness]:
    """Takes `count` kernels of each kind and matrix instruction, library by library."""
    groups = defaultdict(list)
    for solution in solutions:
        groups[kind_of(solution), solution.instruction].append(solution)
    drawn: list[tuple[Solution, Shape]] = []
    for (kind, instruction), group in groups.items():
        random.Random(kind + instruction).shuffle(group)
        chosen: dict[str, tuple[Solution, Shape]] = {}
        for solution in group:
            if len(chosen) < count and (shape := solution.ragged_shape()):
                chosen[solution.kernel] = solution, shape
        if not chosen:
            raise Failure(f"no small shape suits any kernel for {kind} with {instruction}")
        drawn += chosen.values()
    for solution, shape in sorted(drawn, key=lambda pair: pair[0].path):
        name = f"{solution.kernel} at {'x'.join(map(str, shape))}"
        yield Witness(kind_of(solution), name, partial(run, solution, shape))
