"""hipSPARSELt's kernels, with either operand 2:4 sparse.

The sparse operand holds its kept values in the order of K. Its metadata is K-major in every layout,
and has a byte for each 8 of K, with the first kept value's position in the low two bits.
"""

import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from products import TYPES, Data, Witness, compare, pack, stored
from simulator import Argument, Array, Buffer, output
from tensile import SUMMED_BY_ANOTHER_KERNEL, Shape, Solution, draw, read_solutions
from tensilelite import ALPHA, arguments


def sparse_operand(solution: Solution) -> str:
    return "a" if solution.problem["sparse"] == 1 else "b"


def launch(
    solution: Solution,
    shape: Shape,
    operands: tuple[Array, Array, Array],
    epilogue: dict[str, Argument],
    splits: int = 1,
) -> None:
    """The operands are the rows of A, of B and of the metadata. `epilogue` has at least C and D."""
    k = shape[2]
    workgroups = int(np.prod(solution.tiles(shape))) * splits
    values = arguments(solution, shape, splits) | epilogue
    a, b, metadata = operands
    # The kernels' descriptor gives the last row of metadata K bytes, not K / 8, and they read them.
    padded = np.pad(metadata.ravel(), (0, k - k // 8))
    for pointer, stride, placed in (
        ("A", "strideA", solution.upload("a", a)),
        ("B", "strideB", solution.upload("b", b)),
        ("MetaData", "strideMetadata", (Buffer(padded), k // 8, metadata.size)),
    ):
        values[pointer], values[stride + "0"], values[stride + "1"] = placed
    solution.launch((workgroups,), values)


def run(solution: Solution, shape: Shape) -> None:
    m, n, k = shape
    data = Data(solution.kernel)
    a, b = data.draw((m, k)), data.draw((n, k))
    if sparse_operand(solution) == "a":
        a, kept, positions = data.sparse(m, k)
        operands = kept, b, pack(positions, 2)
    else:
        b, kept, positions = data.sparse(n, k)
        operands = a, kept, pack(positions, 2)

    splits = solution.sizes["globalSplitU"]
    if 1 < splits <= 4 and solution.sizes["globalAccumulation"] == SUMMED_BY_ANOTHER_KERNEL:
        partials = output((splits, n, m), np.int32 if solution.type_of("a") == "i8" else np.float32)
        launch(solution, shape, operands, {"C": partials, "D": partials}, splits)
        compare(partials.read().sum(axis=0), b @ a.T)

    name = solution.type_of("d")
    c, bias, beta = data.draw((n, m)), data.draw((m,)), float(data.draw((), (0, 3)))
    d = output((n, m), TYPES[name])
    epilogue: dict[str, Argument] = {
        "C": Buffer(stored(c, name)),
        "D": d,
        "beta": struct.pack("<f", beta),
        "bias": Buffer(stored(bias, "f32")),
    }
    launch(solution, shape, operands, epilogue)
    compare(d.read(), ALPHA * b @ a.T + beta * c + bias)


def kind_of(solution: Solution) -> str:
    a, d = solution.type_of("a"), solution.type_of("d")
    return f"{a} to {d}, sparse {sparse_operand(solution).upper()}"


def solutions(packages: Path, arch: str, pattern: str = "*") -> Iterator[Solution]:
    folder = next(packages.glob("debian/usr/lib/*/hipsparselt/library"))
    return read_solutions(folder, pattern, arch)


def witnesses(packages: Path, arch: str, count: int) -> Iterator[Witness]:
    return draw(solutions(packages, arch), kind_of, run, count)
