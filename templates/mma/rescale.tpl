@# Keeps widened weights within the range of their type, whatever their group's scale.
@takes atoms, b
@macro rescale_functions(s)
    // For each of a lane's columns, this has the power of two by which its weights and its accumulators are too large.
    struct Shifts {
        int exponents[ATOMS_N][GlobalScalesB::ROWS];
        bool any; // Some lane has one that is not 0.
    };

    // Tells whether a group's weights could overflow or vanish in ${b.mma_type.name}. Magnitudes compare as their bits do.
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

    // These give a lane that has the scale of column e of an atom, and its place among that lane's scales.
    @call number_function("lane_of_scale", s.holder.lane)
    @call number_function("place_of_scale", s.holder.element)

    // Brings the accumulators of the atoms in column j to new shifts.
    DEVICE void shift_columns(Accumulators &acc, Shifts &shifts, u32 j, const int (&exponents)[GlobalScalesB::ROWS]) {
        u32 changes = 0; // This has a byte for each of the lane's columns.
        @within unrolled("r", "GlobalScalesB::ROWS", s.rows)
            changes |= (exponents[r] - shifts.exponents[j][r] & 0xff) << 8 * r;
            shifts.exponents[j][r] = exponents[r];
        @end
        Atom<float> factors;
        #pragma unroll
        for (u32 e = 0; e < ATOM_SIZE; ++e) {
            const u32 column = lane_n() + element_n(e);
            factors[e] = power_of_two((signed char)(shuffle(changes, lane_of_scale(column)) >> place_of_scale(column) * 8));
        }
        @within unrolled("i", "ATOMS_M", atoms.m)
            #pragma unroll
            for (u32 e = 0; e < ATOM_SIZE; ++e) {
                acc[i][j][e] *= factors[e];
            }
            hold(acc[i][j]); // Otherwise clang makes a second set of accumulators.
            keep_order();
        @end
    }

    // This comes before a group's first multiply. An extreme scale is brought near 1 by a power of two, and its column's
    // accumulators follow. That is exact, and no real checkpoint needs it often.
    DEVICE void rescale(Accumulators &acc, ScalesB (&scales)[ATOMS_N], Shifts &shifts) {
        bool extreme = false;
        @within unrolled("i", "ATOMS_N * GlobalScalesB::ROWS", atoms.n * s.rows)
            const u32 j = i / GlobalScalesB::ROWS, r = i % GlobalScalesB::ROWS;
            extreme |= is_extreme(scales[j].values[r], scales[j].zero(r));
        @end
        const bool any = any_lane(extreme);
        if (RARELY(any | shifts.any)) {
            await_mma();
            shifts.any = any;
            @within unrolled("j", "ATOMS_N", atoms.n)
                int exponents[GlobalScalesB::ROWS];
                @within unrolled("r", "GlobalScalesB::ROWS", s.rows)
                    u16 &bits = scales[j].values[r];
                    const u16 zero = scales[j].zero(r);
                    const float scale = from_${b.mma_type.name}(bits), point = from_${b.mma_type.name}(zero);
                    const int wanted = (point * point > 0x1p20f ? 125 : 127) - (int)(bit_cast<u32>(scale) >> 23 & 0xff);
                    exponents[r] = is_extreme(bits, zero) && scale != 0 ? lesser(wanted < -32 ? -32 : wanted, 32) : 0;
                    bits = to_${b.mma_type.name}(scale * power_of_two(exponents[r]));
                @end
                shift_columns(acc, shifts, j, exponents);
            @end
        }
    }

    // This comes after the last multiply. Behind a branch, it would make clang spill.
    DEVICE void undo_shifts(Accumulators &acc, Shifts &shifts) {
        @within unrolled("j", "ATOMS_N", atoms.n)
            shift_columns(acc, shifts, j, {});
        @end
    }
@end
