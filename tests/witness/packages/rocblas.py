"""rocBLAS's assembly kernels, in every type, real and complex."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from products import TYPES, Data, Witness, compare, stored
from simulator import Argument, Array, Buffer, output
from tensile import SUMMED_BY_ANOTHER_KERNEL, Shape, Solution, draw, read_solutions

ALPHA = 2


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}I", *values)


def sum_type(solution: Solution) -> str:
    name = solution.type_of("d")
    return "f32" if solution.problem["highPrecisionAccumulate"] and name != "i32" else name


def scalar(solution: Solution, value: int) -> bytes:
    """A scalar in f16 is given twice."""
    return bytes(np.full(2, value, TYPES[sum_type(solution)]))


def stagger_mask(solution: Solution, k: int) -> int:
    """Workgroups start at different K tiles, as many as K has room for."""
    sizes = solution.sizes
    tiles = k // sizes["depthU"] // sizes["globalSplitU"]
    starts = int(sizes["staggerU"])
    while starts > 1 and tiles < starts << sizes["staggerStrideShift"]:
        starts //= 2
    return max(starts - 1, 0)


def tile_order(solution: Solution, tiles: tuple[int, int]) -> dict[str, Argument]:
    """Tiles go in groups along N, or along M if the mapping is negative."""
    mapping = solution.sizes["workGroupMapping"]
    count, group = tiles[mapping >= 0], max(abs(mapping), 1)
    last = count % group or group
    return {
        "NumWorkGroups0": tiles[0],
        "NumWorkGroups1": tiles[1],
        "NumFullBlocks": count // group,
        "WgmRemainder1": last,
        "MagicNumberWgmRemainder1": 2**31 // last + 1,
    }


def launch(solution: Solution, a: Array, b: Array, c: Buffer, d: Buffer, beta: int) -> None:
    """A is M x K and B is N x K."""
    m, n, k = len(a), len(b), a.shape[1] // (4 if solution.type_of("a") == "i8x4" else 1)
    tiles = solution.tiles((m, n, k))
    values: dict[str, Argument] = {
        "AddressC": c,
        "AddressD": d,
        "StridesC": words(m, m * n),
        "StridesD": words(m, m * n),
        "Alpha": scalar(solution, ALPHA),
        "Beta": scalar(solution, beta),
        "SizesFree": words(m, n, 1),
        "SizesSum": k,
        "OrigStaggerUIter": stagger_mask(solution, k),
        **tile_order(solution, tiles),
    }
    for operand, rows in (("A", a), ("B", b)):
        conjugated = re.search(f"_{operand}[ijkl]+C", solution.problem["operationIdentifier"])
        buffer, stride, size = solution.upload(operand.lower(), rows.conj() if conjugated else rows)
        values["Address" + operand] = buffer
        values["Strides" + operand] = words(stride, size)
        values["Tensor2dSize" + operand] = size
    solution.launch((tiles[0], tiles[1] * solution.sizes["globalSplitU"]), values)


def run(solution: Solution, shape: Shape) -> None:
    m, n, k = shape
    data = Data(solution.kernel)
    name = solution.type_of("d")

    def table(*sides: int) -> Array:
        """The values are small enough for sums in f16 to be exact."""
        real, imaginary = data.draw((2, *sides), (-2, -1, 0, 1, 2))
        return real + 1j * imaginary if name.startswith("c") else real

    k *= 4 if solution.type_of("a") == "i8x4" else 1
    a, b, c = table(m, k), table(n, k), table(n, m)
    splits = solution.sizes["globalSplitU"]
    if splits > 1:  # Each split leaves its partial sums, to which another kernel applies alpha.
        partials = output((splits, n, m), TYPES[sum_type(solution)])
        launch(solution, a, b, partials, partials, 0)
        compare(partials.read().sum(axis=0, dtype=partials.dtype), b @ a.T)
    else:
        beta = int(data.draw((), (0, 3)))
        d = output((n, m), TYPES[name])
        launch(solution, a, b, Buffer(stored(c, name)), d, beta)
        compare(d.read(), ALPHA * b @ a.T + beta * c)


def is_plain(solution: Solution) -> bool:
    """Whether it is assembly that takes the arguments above, rounds to nearest, and cksim runs."""
    problem, sizes = solution.problem, solution.sizes
    return bool(
        problem["stridedBatched"]
        and not (problem["useInitialStridesAB"] or problem["useInitialStridesCD"])
        and not (problem["stochasticRounding"] or sizes["persistentKernel"])
        and not sizes["sourceKernel"]
        and (sizes["globalSplitU"] == 1 or sizes["globalAccumulation"] == SUMMED_BY_ANOTHER_KERNEL)
        and sizes["globalSplitU"] <= 16
        and "Fp16Alt" not in solution.path.name
        and not (solution.arch.startswith("gfx1") and "_WS64_" in solution.kernel)
    )


def kind_of(solution: Solution) -> str:
    a, b, d = map(solution.type_of, "abd")
    if solution.problem["f32XdlMathOp"] == "XFloat32":
        a = b = "xf32"
    return f"{a} x {b} to {d}" + (", f16 sums" if sum_type(solution) == "f16" else "")


def witnesses(packages: Path, arch: str, count: int) -> Iterator[Witness]:
    folder = next(packages.glob("debian/usr/lib/*/rocblas/*/library"))
    solutions = filter(is_plain, read_solutions(folder, "Type_*", arch))
    return draw(solutions, kind_of, run, count)
