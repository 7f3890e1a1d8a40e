"""The arguments of the kernels that TensileLite generates for hipSPARSELt and hipBLASLt."""

import struct

import numpy as np
from simulator import Argument
from tensile import Shape, Solution

CUS = {"gfx942": 304, "gfx950": 256, "gfx1100": 48, "gfx1151": 20, "gfx1200": 16, "gfx1201": 32}
ALPHA = 0.25  # With it, few sums saturate in i8.


def schedule(solution: Solution, workgroups: int, splits: int) -> dict[str, Argument]:
    """The four words that lead version 2 of Tensile's arguments."""
    sizes = solution.sizes
    stagger = sizes["staggerU"] | sizes["staggerStrideShift"] << 8 | sizes["staggerUMapping"] << 13
    split_order = (
        sizes["globalSplitUCoalesced"] << 1 | sizes["globalSplitUWorkGroupMappingRoundRobin"]
    )
    xcds = CUS[solution.arch] << 6 | sizes["workGroupMappingXCC"]
    return {
        "Gemm info": 1,
        "kernel info0": stagger << 16 | split_order << 14 | splits,
        "kernel info1": xcds << 16 | sizes["workGroupMapping"] & 0xFFFF,
        "numWG": workgroups,
    }


def arguments(solution: Solution, shape: Shape, splits: int) -> dict[str, Argument]:
    """All but those of the matrices, for a product with no epilogue."""
    m, n, k = shape
    return {
        **schedule(solution, int(np.prod(solution.tiles(shape))) * splits, splits),
        **{"SizesFree0": m, "SizesFree1": n, "SizesFree2": 1, "SizesSum0": k},
        **{"strideC0": m, "strideC1": m * n, "strideD0": m, "strideD1": m * n},
        **dict.fromkeys(("bias", "biasType", "StrideBias", "factorDim", "AddressScaleAlphaVec"), 0),
        **dict.fromkeys(("activationAlpha", "activationBeta", "activationType", "beta"), 0),
        **dict.fromkeys(("dstD", "Synchronizer", "GSUSync"), 0),
        "alpha": struct.pack("<f", ALPHA),
    }
