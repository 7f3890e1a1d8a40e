@# Multiplying from registers: a wave reads a slice of its rows from LDS, and feeds the instruction.
@# The file that imports this one defines read_fragment() and mma() in instruction().
@macro multiply()
    @call instruction()

    // A step is multiplied in slices of ${multiply.slice_k} along K. In each, a lane needs one fragment for every
    // column of its wave's atoms, and one for every row. Only a few are in registers at a time.
    struct Fragments {
        Fragment b[${multiply.slices}][ATOMS_N], a[${multiply.slices}][ATOMS_M];
    };

    // Reads one of a step's fragments. They are numbered slice by slice, with those of B first.
    DEVICE void read(Fragments &fragments, const char *stage, u32 number) {
        const u32 s = number / (ATOMS_N + ATOMS_M), j = number % (ATOMS_N + ATOMS_M), i = j - ATOMS_N;
        const u32 row = lane_id() % ${multiply.fragment_rows}, byte = s * ${multiply.slice_bytes} + lane_id() / ${multiply.fragment_rows} * 16;
        if (j < ATOMS_N) {
            fragments.b[s][j] = read_fragment(stage + START_B + swizzled(wave_n() + row, byte) + j * STRIDE_N * ROW_BYTES);
        } else {
            fragments.a[s][i] = read_fragment(stage + START_A + swizzled(wave_m() + row, byte) + i * STRIDE_M * ROW_BYTES);
        }
    }

    // Does one of a step's multiplies. They are numbered by slice, row and column.
    DEVICE void multiply(Accumulators &acc, const Fragments &fragments, u32 number) {
        const u32 s = number / ATOMS_N / ATOMS_M, i = number / ATOMS_N % ATOMS_M, j = number % ATOMS_N;
        @if transposed
            mma(acc[i][j], fragments.b[s][j], fragments.a[s][i]); // swapped: a lane's sums then lie along a row
        @else
            mma(acc[i][j], fragments.a[s][i], fragments.b[s][j]);
        @end
    }
@end
