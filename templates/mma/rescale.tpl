@# Keeps widened weights within the range of their type, whatever their group's scale.
@takes atoms, b, flushes_subnormals
@macro rescale_functions(s)
    // For each of a lane's columns, this has the power of two by which its weights and its accumulators are too large.
    struct Shifts {
        int exponents[ATOMS_N][ScalesB::ROWS];
        u32 extreme; // Unless this is 0 in every lane, some may not be 0.
    };

    DEVICE float power_of_two(int exponent) { return bit_cast<float>((exponent + 127) << 23); }
    constexpr int ANY_EXPONENT = 64;
    // These give 0 unless a group's weights could overflow or vanish in ${b.mma_type.name}; the power of two by which they would
    // fit; and their scale after that.
    @if s.scale_type == "e8m0"
        @call extreme_powers()
    @else
        @call extreme_floats(s, b.mma_type.name)
    @end

    @if s.shared_k_tiles > 0
        @call number_function(s.row_of_accumulator, s.accumulator.element)
    @else
        // These give a lane that has the scale of column e of an atom, and its place among that lane's scales.
        @call number_function("lane_of_scale", s.holder.lane)
        @call number_function("place_of_scale", s.holder.element)
    @end

    // Brings the accumulators of the atoms in column j to new shifts.
    DEVICE void shift_columns(Accumulators &acc, Shifts &shifts, u32 j, const int (&exponents)[ScalesB::ROWS]) {
        u32 changes = 0; // This has a byte for each of the lane's columns.
        @within unrolled("r", "ScalesB::ROWS", s.rows)
            changes |= (exponents[r] - shifts.exponents[j][r] & 0xff) << 8 * r;
            shifts.exponents[j][r] = exponents[r];
        @end
        Atom<float> factors;
        #pragma unroll
        for (u32 e = 0; e < ATOM_SIZE; ++e) {
            @if s.shared_k_tiles > 0
                factors[e] = power_of_two((signed char)(changes >> ${s.row_of_accumulator}(e) * 8));
            @else
                const u32 column = lane_n() + element_n(e);
                factors[e] = power_of_two((signed char)(shuffle(changes, lane_of_scale(column)) >> place_of_scale(column) * 8));
            @end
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
        u32 extreme = 0;
        @within unrolled("i", "ATOMS_N * ScalesB::ROWS", atoms.n * s.rows)
            const u32 j = i / ScalesB::ROWS, r = i % ScalesB::ROWS;
            extreme |= excess(scales[j], r);
        @end
        if (RARELY(any_lane(extreme | shifts.extreme))) {
            await_mma();
            shifts.extreme = extreme;
            @within unrolled("j", "ATOMS_N", atoms.n)
                int exponents[ScalesB::ROWS];
                @within unrolled("r", "ScalesB::ROWS", s.rows)
                    exponents[r] = exponent_for(scales[j], r);
                    @for partner in s.partners
                        exponents[r] = lesser<int>(exponents[r], shuffle(exponents[r], lane_id() ^ ${partner.lanes}));${loop.first ? " // A column's greatest scale decides." : ""}
                    @end
                    exponents[r] = exponents[r] == ANY_EXPONENT ? 0 : exponents[r];
                    scales[j].values[r] = shifted(scales[j].values[r], exponents[r]);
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

@macro extreme_powers()
    @if flushes_subnormals
        // The two least scales would make weights subnormal, which the matrix instruction takes for zero.
        DEVICE u32 excess(const ScalesB &scales, u32 r) { return ((scales.values[r] + 3) | (scales.values[r] - 2)) & 0x100; }
        DEVICE int exponent_for(const ScalesB &scales, u32 r) {
            const u32 scale = scales.values[r];
            return scale < 2 ? 2 : scale > 252 ? -2 : scale > 250 ? 0 : ANY_EXPONENT;
        }
    @else
        DEVICE u32 excess(const ScalesB &scales, u32 r) { return (scales.values[r] + 3) & 0x100; }
        DEVICE int exponent_for(const ScalesB &scales, u32 r) { return excess(scales, r) ? -2 : 0; }
    @end
    DEVICE u32 shifted(int scale, int exponent) { return scale == 0xff ? scale : scale + exponent < 0 ? 0 : scale + exponent; }
@end

@macro extreme_floats(s, type)
    DEVICE u32 excess(const ScalesB &scales, u32 r) {
        // Magnitudes compare as their bits do. The low halves are for the scale, and the high ones for the zero point.
        @if type == "f16"
            constexpr u32 LEAST = 0x10000c00, MOST = 0x4c006800; // 2^-12 to 2^11, and 2^-11 to 2^4
        @else
            constexpr u32 LEAST = 0x35800d80, MOST = 0x49807180; // 2^-100 to 2^100, and 2^-20 to 2^20
        @end
        // In each half, a sum reaches the top bit from its bound on.
        constexpr u32 TOPS = 0x80008000;
        const u32 sizes = (scales.values[r]${s.zeros ? " | scales.zero(r) << 16" : ""}) & ~TOPS;
        return (((sizes + ~TOPS) & ~(sizes + (TOPS - LEAST))) | (sizes + (~TOPS - MOST))) & TOPS;
    }
    DEVICE int exponent_for(const ScalesB &scales, u32 r) {
        const float scale = from_${type}(scales.values[r])${s.zeros ? ", point = from_" : ""}${s.zeros ? type : ""}${s.zeros ? "(scales.zero(r))" : ""};
        const int wanted = ${s.zeros ? "(point * point > 0x1p20f ? 125 : 127)" : "127"} - (int)(bit_cast<u32>(scale) >> 23 & 0xff);
        const int needed = excess(scales, r) ? lesser(wanted < -32 ? -32 : wanted, 32) : 0;
        return scale == 0 ? ANY_EXPONENT : needed;
    }
    DEVICE u16 shifted(u16 scale, int exponent) { return to_${type}(from_${type}(scale) * power_of_two(exponent)); }
@end
