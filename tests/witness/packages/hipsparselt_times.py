"""The modelled time of hipSPARSELt's best kernel for a product with 2:4 weights.

Both inputs are K-major. The weights may be either operand, so C may come out transposed. Each of
those two libraries has up to some thousands of solutions, of which a shortlist is timed: those
that its own table lists for the nearest shapes, and those that a roofline likes best.

Every doubt goes to hipSPARSELt. M is rounded up only where a solution demands it, there is no bias
and no old C, and the kernel that adds up a split K costs only as much as a memset of C.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgpack
import numpy as np
from hipsparselt import solutions, sparse_operand
from products import TYPES, native
from simulator import Argument, call, change_setting, output, take_counters
from tensile import SUMMED_BY_ANOTHER_KERNEL, Shape, Solution, holds, round_up
from tensilelite import CUS, arguments

NEAREST, LIKED = 4, 6  # So many of each library are timed for each reason.
# The roofline takes these for a CU and a cycle: 2:4 products of bytes, and bytes from the L2.
MULTIPLIED = {"gfx942": 8192, "gfx950": 16384}
FETCHED = {"gfx942": 26, "gfx950": 36}
PARTIAL_BYTES = 4
M_STEP = 8


def element_bytes(solution: Solution, operand: str) -> int:
    return int(np.dtype(TYPES[solution.type_of(operand)]).itemsize)


def splits_of(solution: Solution) -> int:
    return int(solution.sizes["globalSplitU"])


def roofline(solution: Solution, shape: Shape) -> float:
    """The cycles of the busiest CU, if it only multiplied or only fetched, and then stored."""
    rows, columns = solution.sizes["macroTile"][:2]
    size, splits = element_bytes(solution, "a"), splits_of(solution)
    kept = rows / 2 + columns if sparse_operand(solution) == "a" else rows + columns / 2
    each_k = size * max(rows * columns / MULTIPLIED[solution.arch], kept / FETCHED[solution.arch])
    stored = rows * columns * (PARTIAL_BYTES if splits > 1 else size) / FETCHED[solution.arch]
    rounds = math.ceil(math.prod(solution.tiles(shape)) * splits / CUS[solution.arch])
    return float(rounds * (shape[2] / splits * each_k + stored))


def microseconds(solution: Solution, shape: Shape) -> float:
    m, n, k = shape
    splits = splits_of(solution)
    c_bytes = m * n * element_bytes(solution, "d")
    result = output((splits * m * n * PARTIAL_BYTES if splits > 1 else c_bytes,), np.uint8)
    workgroups = math.prod(solution.tiles(shape)) * splits
    values: dict[str, Argument] = arguments(solution, shape, splits) | {"C": result, "D": result}
    for operand, rows in (("a", m), ("b", n)):
        sparse = operand == sparse_operand(solution)
        pitch, label = k // 2 if sparse else k, operand.upper()
        values[label] = output((rows * pitch * element_bytes(solution, operand),), np.uint8)
        values[f"stride{label}0"], values[f"stride{label}1"] = pitch, rows * pitch
        if sparse:
            values["MetaData"] = output((rows * k // 8 + k,), np.uint8)
            values["strideMetadata0"], values["strideMetadata1"] = k // 8, rows * k // 8
    take_counters()
    solution.launch((workgroups,), values)
    if splits > 1:
        call("hipMemsetAsync", result.address, 0, type(result.size)(c_bytes), None)
    return take_counters()["modelled_nanoseconds"] / 1000


def distinct(ranked: Iterable[Solution], count: int) -> Iterator[Solution]:
    """The first of each tile and count of splits."""
    seen = set()
    for solution in ranked:
        key = (*solution.sizes["macroTile"], solution.sizes["depthU"], splits_of(solution))
        if key not in seen:
            seen.add(key)
            yield solution
        if len(seen) == count:
            return


@dataclass
class Library:
    solutions: list[Solution]

    def __post_init__(self) -> None:
        table = self.solutions[0].path.with_suffix(".dat").read_bytes()
        rows = msgpack.unpackb(table, strict_map_key=False)["library"]["rows"]
        by_index = {solution.index: solution for solution in self.solutions}
        entries = [entry for row in rows for entry in row["library"]["table"]]
        self.listed = [by_index[entry["index"]] for entry in entries]
        # Some tables have the count of batches before K.
        self.log_shapes = np.log([(*entry["key"][:2], entry["key"][-1]) for entry in entries])

    def oriented(self, shape: Shape) -> Shape:
        """Tensile's first size is C's contiguous one, and a multiple of 8."""
        m, n, k = shape
        return (
            (n, m, k) if sparse_operand(self.solutions[0]) == "a" else (round_up(m, M_STEP), n, k)
        )

    def shortlist(self, shape: Shape) -> list[Solution]:
        def runs(solution: Solution) -> bool:
            summed = solution.sizes["globalAccumulation"] == SUMMED_BY_ANOTHER_KERNEL
            return summed and holds(solution.predicate, shape)

        distances = ((self.log_shapes - np.log(shape)) ** 2).sum(axis=1)
        nearest = [self.listed[i] for i in distances.argsort(kind="stable")]
        # Of the solutions with one tile, that for the nearest shape stands for all.
        each_tile = distinct(filter(runs, nearest), len(self.solutions))
        liked = sorted(each_tile, key=lambda solution: roofline(solution, shape))
        chosen = [*distinct(filter(runs, nearest), NEAREST), *liked[:LIKED]]
        return list({solution.index: solution for solution in chosen}.values())


class Peer:
    def __init__(self, packages: Path, arch: str, inputs: str, result: str) -> None:
        types = (native("e4m3" if inputs == "fp8" else inputs, arch), result)
        found: dict[Path, list[Solution]] = {}
        for solution in solutions(packages, arch, "*_Alik_Bljk_Cijk"):
            if (solution.type_of("a"), solution.type_of("d")) == types:
                found.setdefault(solution.path, []).append(solution)
        self.libraries = [Library(own) for own in found.values()]

    def best_times(self, shapes: Sequence[Shape]) -> dict[Shape, tuple[float, str]]:
        """Gives each shape's least time, and the tile that has it, with M first."""
        change_setting("CKSIM_TIMING", "1")
        best = dict.fromkeys(shapes, (math.inf, ""))
        for library in self.libraries:
            for shape in shapes:
                for solution in library.shortlist(library.oriented(shape)):
                    first, second = solution.sizes["macroTile"][:2]
                    side = sparse_operand(solution)
                    tile = f"{second}x{first}" if side == "a" else f"{first}x{second}"
                    name = f"sparse{side}_{tile}x{solution.sizes['depthU']} x{splits_of(solution)}"
                    timed = microseconds(solution, library.oriented(shape)), name
                    best[shape] = min(best[shape], timed)
        return best
