"""hipBLASLt's kernels for RDNA, in every type that has WMMA, with its bias and scales."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from products import TYPES, Data, Witness, compare, stored
from simulator import Argument, Array, Buffer, output
from tensile import TYPE_NAMES, Shape, Solution, draw, read_solutions
from tensilelite import arguments

ALPHA = 2


def is_direct(solution: Solution, operand: str) -> bool:
    """Whether the operand goes from global memory straight to registers."""
    return f"_DTV{operand}1_" in solution.kernel


def run(solution: Solution, shape: Shape) -> None:
    m, n, k = shape
    problem, data = solution.problem, Data(solution.kernel)
    name, compute = solution.type_of("d"), TYPE_NAMES[problem["computeType"]]
    a, b, c = data.draw((m, k)), data.draw((n, k)), data.draw((n, m))
    beta = np.array(data.draw((), (0, 3)))
    d = output((n, m), TYPES[name])
    workgroups = int(np.prod(solution.tiles(shape)))
    values: dict[str, Argument] = arguments(solution, shape, 1) | {
        "C": Buffer(stored(c, name)),
        "D": d,
        "alpha": stored(np.array(ALPHA), compute).tobytes(),
        "beta": stored(beta, compute).tobytes(),
    }
    for operand, rows in (("A", a), ("B", b)):
        # A transposing load has no range check, and the kernels read whole K tiles with it.
        transposed = is_direct(solution, operand) and problem["trans" + operand] == (operand == "B")
        spare_k = solution.sizes["depthU"] if transposed else 0
        placed = solution.upload(operand.lower(), rows, spare_k)
        values[operand], values[f"stride{operand}0"], values[f"stride{operand}1"] = placed

    def vector(argument: str, length: int, choices: tuple[float, ...]) -> Array:
        drawn = data.draw((length,), choices)
        values[argument] = Buffer(stored(drawn, compute))
        return drawn

    exact = ALPHA * b @ a.T
    if problem["useScaleAB"]:
        lengths = (m, n) if problem["useScaleAB"] == "Vector" else (1, 1)
        exact *= vector("AddressScaleA", lengths[0], (0.25, 0.5))
        exact *= vector("AddressScaleB", lengths[1], (0.5, 1))[:, None]
    if problem["useScaleAlphaVec"]:
        exact *= vector("AddressScaleAlphaVec", m, (1, -1))
    exact += beta * c * (vector("AddressScaleC", 1, (2,)) if problem["useScaleCD"] else 1)
    if problem["useBias"]:
        exact += vector("bias", m, (-1, 0, 2, 5))
    if problem["useScaleCD"]:
        exact *= vector("AddressScaleD", 1, (0.5,))
    solution.launch((workgroups,), values)
    compare(d.read(), exact)


def kind_of(solution: Solution) -> str:
    a, b, d = map(solution.type_of, "abd")
    direct = is_direct(solution, "A") or is_direct(solution, "B")
    return f"{a} x {b} to {d}" + (", not through LDS" if direct else "")


def solutions(packages: Path, arch: str, pattern: str = "*") -> Iterator[Solution]:
    """Those with a matrix instruction and one output."""
    folder = next(packages.glob("debian/usr/lib/*/hipblaslt/library"))
    return (
        solution
        for solution in read_solutions(folder, pattern, arch)
        if solution.instruction and not solution.problem["useE"]
    )


def witnesses(packages: Path, arch: str, count: int) -> Iterator[Witness]:
    """RDNA3 has far fewer kinds than RDNA4, so it gets more of each."""
    return draw(solutions(packages, arch), kind_of, run, count * (6 if arch < "gfx12" else 1))
