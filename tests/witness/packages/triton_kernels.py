# mypy: allow-untyped-decorators
"""Kernels in Triton's language. They hold no lane map: its compiler decides every layout."""

import triton
import triton.language as tl


@triton.jit
def tile(
    base: tl.tensor,
    row: tl.tensor,
    k: tl.tensor,
    ROWS: tl.constexpr,
    K: tl.constexpr,
    TILE_ROWS: tl.constexpr,
    TILE_K: tl.constexpr,
    K_MAJOR: tl.constexpr,
) -> tl.tensor:
    rows = row + tl.arange(0, TILE_ROWS)[:, None]
    ks = k + tl.arange(0, TILE_K)[None, :]
    offsets = rows * K + ks if K_MAJOR else ks * ROWS + rows
    return tl.load(base + offsets, mask=rows < ROWS)


@triton.jit
def gemm(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    a_scales: tl.tensor,
    b_scales: tl.tensor,
    M: tl.constexpr,
    N: tl.constexpr,
    K: tl.constexpr,
    TILE: tl.constexpr,
    TILE_K: tl.constexpr,
    K_MAJOR: tl.constexpr,
    SUM: tl.constexpr,
    PRECISION: tl.constexpr,
    A_FORMAT: tl.constexpr,
    B_FORMAT: tl.constexpr,
    A_SCALED: tl.constexpr,
    B_SCALED: tl.constexpr,
    SPLITS: tl.constexpr,
) -> None:
    """With formats it is tl.dot_scaled. The grid's third axis splits K, and adds to C."""
    A_PACK: tl.constexpr = 2 if A_FORMAT == "e2m1" else 1
    B_PACK: tl.constexpr = 2 if B_FORMAT == "e2m1" else 1
    row, column = tl.program_id(0) * TILE, tl.program_id(1) * TILE
    sums = tl.zeros((TILE, TILE), SUM)
    for step in range(tl.program_id(2), K // TILE_K, SPLITS):
        a_k, b_k = step * (TILE_K // A_PACK), step * (TILE_K // B_PACK)
        x = tile(a, row, a_k, M, K // A_PACK, TILE, TILE_K // A_PACK, K_MAJOR)
        y = tile(b, column, b_k, N, K // B_PACK, TILE, TILE_K // B_PACK, K_MAJOR).T
        if A_FORMAT is not None:
            block = step * (TILE_K // 32)
            xs = tile(a_scales, row, block, M, K // 32, TILE, TILE_K // 32, True)
            ys = tile(b_scales, column, block, N, K // 32, TILE, TILE_K // 32, True)
            sums = tl.dot_scaled(
                x, xs if A_SCALED else None, A_FORMAT, y, ys if B_SCALED else None, B_FORMAT, sums
            )
        else:
            sums = tl.dot(x, y, sums, input_precision=PRECISION, out_dtype=SUM)
    rows, columns = row + tl.arange(0, TILE)[:, None], column + tl.arange(0, TILE)[None, :]
    inside = (rows < M) & (columns < N)
    result = sums.to(c.dtype.element_ty)
    if SPLITS == 1:
        tl.store(c + rows * N + columns, result, inside)
    else:
        tl.atomic_add(c + rows * N + columns, result, inside, sem="relaxed")


@triton.jit
def convert(source: tl.tensor, result: tl.tensor, BLOCK: tl.constexpr) -> None:
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(result + offsets, tl.load(source + offsets).to(result.dtype.element_ty))
