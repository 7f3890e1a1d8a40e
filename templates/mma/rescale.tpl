@# Keeps widened weights within the range of their type, whatever their group's scale.
@macro shifts_struct(s)
    // For each of a lane's columns, the power of two by which its weights and its accumulators are too large.
    struct Shifts {
        int exponents[ATOMS_N][${s.rows}];
        bool any; // in any lane
    };
@end

@macro rescale_functions()
    // Whether a group's weights could overflow or vanish in ${b.mma_type.name}. Magnitudes compare as their bits do.
    DEVICE bool is_extreme(u32 scale, u32 zero) {
        @if b.mma_type.name == "f16"
            constexpr u32 LEAST_SCALE = 0x0c00, MOST_SCALE = 0x6800, LEAST_ZERO = 0x1000, MOST_ZERO = 0x4c00; // 2^-12, 2^11, 2^-11, 2^4
        @else
            constexpr u32 LEAST_SCALE = 0x0d80, MOST_SCALE = 0x7180, LEAST_ZERO = 0x3580, MOST_ZERO = 0x4980; // 2^-100, 2^100, 2^-20, 2^20
        @end
        return ((scale << 17) - (LEAST_SCALE << 17) > (MOST_SCALE - LEAST_SCALE) << 17) |
               ((zero << 17) - 1 < (LEAST_ZERO << 17) - 1) | (zero << 17 > MOST_ZERO << 17);
    }
    DEVICE float power_of_two(int exponent) { return bit_cast<float>((exponent + 127) << 23); }

    // Brings the accumulators of the atoms in column j to new shifts.
    DEVICE void shift_columns(Accumulators &acc, Shifts &shifts, u32 j, const int (&exponents)[ScalesB::ROWS]) {
        constexpr u32 LANE_COLUMNS = ${atom.n} / ScalesB::ROWS;
        u32 changes = 0; // a byte for each of this lane's columns
        #pragma unroll
        for (u32 r = 0; r < ScalesB::ROWS; ++r) {
            changes |= (exponents[r] - shifts.exponents[j][r] & 0xff) << 8 * r;
            shifts.exponents[j][r] = exponents[r];
        }
        Atom<float> factors;
        #pragma unroll
        for (u32 e = 0; e < ATOM_SIZE; ++e) {
            const u32 column = lane_n() + element_n(e);
            factors[e] = power_of_two((signed char)(shuffle(changes, column % LANE_COLUMNS${dialect == "cuda" ? " * 4" : ""}) >> column / LANE_COLUMNS * 8));
        }
        #pragma unroll
        for (u32 i = 0; i < ATOMS_M; ++i) {
            #pragma unroll
            for (u32 e = 0; e < ATOM_SIZE; ++e) {
                acc[i][j][e] *= factors[e];
            }
            @call keep_in_place()
        }
    }

    // Before a group's first multiply. An extreme scale is brought near 1 by a power of two, and its column's
    // accumulators follow. That is exact, and no real checkpoint needs it often.
    DEVICE void rescale(Accumulators &acc, ScalesB &scales, u32 group) {
        bool extreme = false;
        #pragma unroll
        for (u32 i = 0; i < ATOMS_N * ScalesB::ROWS; ++i) {
            const u32 j = i / ScalesB::ROWS, r = i % ScalesB::ROWS;
            extreme |= is_extreme(scales.values[group][j][r], scales.zeros[group][j][r] & scales.has_zeros);
        }
        const bool any = any_lane(extreme);
        if (__builtin_expect(any | scales.shifts.any, 0)) {
            @call await_matrix_results()
            scales.shifts.any = any;
            #pragma unroll
            for (u32 j = 0; j < ATOMS_N; ++j) {
                int exponents[ScalesB::ROWS];
                #pragma unroll
                for (u32 r = 0; r < ScalesB::ROWS; ++r) {
                    u16 &bits = scales.values[group][j][r];
                    const u16 zero = scales.zeros[group][j][r] & scales.has_zeros;
                    const float scale = from_${b.mma_type.name}(bits), point = from_${b.mma_type.name}(zero);
                    const int wanted = (point * point > 0x1p20f ? 125 : 127) - (int)(bit_cast<u32>(scale) >> 23 & 0xff);
                    exponents[r] = is_extreme(bits, zero) && scale != 0 ? lesser(wanted < -32 ? -32 : wanted, 32) : 0;
                    bits = to_${b.mma_type.name}(scale * power_of_two(exponents[r]));
                }
                shift_columns(acc, scales.shifts, j, exponents);
            }
        }
    }

    // After the last multiply. Behind a branch, this would make clang spill.
    DEVICE void undo_shifts(Accumulators &acc, Shifts &shifts) {
        #pragma unroll
        for (u32 j = 0; j < ATOMS_N; ++j) {
            shift_columns(acc, shifts, j, {});
        }
    }
@end
