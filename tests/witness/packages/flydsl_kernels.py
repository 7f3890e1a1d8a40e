# mypy: allow-untyped-decorators
"""A GEMM in FlyDSL. Its matrix and copy atoms bring FlyDSL's own lane maps."""

from typing import Any

import flydsl.compiler as flyc
import flydsl.expr as fx
from flydsl.expr.rocdl import cdna4

THREADS, TILE = 256, 64


def make_gemm(
    operand: Any,
    result: Any,
    shape: tuple[int, int, int],
    k: int,
    load: str,
    load_bits: int,
    transposed: bool,
) -> Any:
    """One workgroup loads A and B straight into LDS, and multiplies them.

    `load` is "buffer" or "global". Transposed operands are MN-major, and take transposing reads.
    """
    bits = operand.width
    vector = load_bits // bits
    strides = (1, TILE) if transposed else (k, 1)

    def to_lds(source: Any, lds: Any) -> Any:
        if load == "buffer":
            source, operation = fx.rocdl.make_buffer_ptr(source), fx.rocdl.BufferCopyLDS(load_bits)
        else:
            operation = cdna4.GlobalLoadAsyncLDS(load_bits)
        atom, access = fx.make_copy_atom(operation, load_bits), fx.make_layout(vector, 1)
        for first in range(0, TILE * k, THREADS * vector):
            lane = first + fx.thread_idx.x * vector
            wave = first + fx.thread_idx.x // 64 * 64 * vector
            fx.copy(atom, fx.make_view(source + lane, access), fx.make_view(lds + wave, access))
        return fx.make_view(lds, fx.make_layout((TILE, k), strides))

    def move(tiled_copy: Any, atom: Any, tile: Any, fragment: Any) -> Any:
        own = tiled_copy.get_slice(fx.thread_idx.x)
        fx.copy(atom, own.partition_S(tile), own.retile(fragment))
        return fragment

    @flyc.kernel(name="gemm")
    def gemm(a: fx.Pointer, b: fx.Pointer, c: fx.Pointer) -> None:
        a_tile = to_lds(a, fx.get_dyn_shared(operand))
        b_tile = to_lds(b, fx.get_dyn_shared(operand) + TILE * k)
        fx.rocdl.s_waitcnt(vmcnt=0)
        fx.barrier()

        atom = fx.make_mma_atom(fx.rocdl.MFMA(*shape, operand, result))
        mma = fx.make_tiled_mma(atom, fx.make_layout((2, 2, 1), (2, 1, 0)))
        own = mma.thr_slice(fx.thread_idx.x)
        read = cdna4.LDSReadTrans(bits, 64) if transposed else fx.UniversalCopy(bits)
        read = fx.make_copy_atom(read, operand)
        x = move(fx.make_tiled_copy_A(read, mma), read, a_tile, own.make_fragment_A(a_tile))
        y = move(fx.make_tiled_copy_B(read, mma), read, b_tile, own.make_fragment_B(b_tile))

        c_tile = fx.make_view(c, fx.make_layout((TILE, TILE), (TILE, 1)))
        sums = own.make_fragment_C(c_tile)
        sums.fill(0)
        fx.gemm(atom, sums, x, y, sums)
        write = fx.make_copy_atom(fx.UniversalCopy(32), result)
        writer = fx.make_tiled_copy_C(write, mma).get_slice(fx.thread_idx.x)
        fx.copy(write, writer.retile(sums), writer.partition_D(c_tile))

    @flyc.jit
    def launch(a: fx.Pointer, b: fx.Pointer, c: fx.Pointer) -> None:
        gemm(a, b, c).launch(grid=(1, 1, 1), block=(THREADS, 1, 1))

    return launch
