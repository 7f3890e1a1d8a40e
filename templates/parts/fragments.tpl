@# Multiplying from registers: a wave reads a slice of its rows from LDS, and feeds the instruction.
@# The file that imports this one defines read_fragment() and mma() in instruction().
@macro multiply()
    @call instruction()

    // A step is multiplied in slices of ${multiply.slice_k} along K. A lane holds one fragment for each row of
    // its wave's atoms, and one for each column.
    constexpr u32 ATOMS = ATOMS_M * ATOMS_N;
    struct Slice {
        Fragment a[ATOMS_M], b[ATOMS_N];
    };

    DEVICE Slice read_slice(const char *stage, u32 index) {
        const u32 row = lane_id() % ${multiply.fragment_rows}, byte = index * ${multiply.slice_bytes} + lane_id() / ${multiply.fragment_rows} * 16;
        const char *a = stage + START_A + swizzled(wave_m() + row, byte);
        const char *b = stage + START_B + swizzled(wave_n() + row, byte);
        Slice slice;
        #pragma unroll
        for (u32 j = 0; j < ATOMS_N; ++j) {
            slice.b[j] = read_fragment(b + j * STRIDE_N * ${swizzle.row_bytes});
        }
        #pragma unroll
        for (u32 i = 0; i < ATOMS_M; ++i) {
            slice.a[i] = read_fragment(a + i * STRIDE_M * ${swizzle.row_bytes});
        }
        return slice;
    }

    // Adds a slice to the atoms from FIRST up to END, counted row by row.
    template <u32 FIRST, u32 END> DEVICE void multiply(Accumulators &acc, const Slice &slice) {
        #pragma unroll
        for (u32 atom = FIRST; atom != END; ++atom) {
            const u32 i = atom / ATOMS_N, j = atom % ATOMS_N;
            @if transposed
                mma(acc[i][j], slice.b[j], slice.a[i]); // swapped, so that a lane's sums lie along a row
            @else
                mma(acc[i][j], slice.a[i], slice.b[j]);
            @end
        }
    }
@end
