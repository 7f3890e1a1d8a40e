@# This says how a tile is shared among waves and lanes, and how it lies in LDS.
@takes accumulators, atom, atoms, element, grid, half_atoms, halves, k_waves, lane, pingpong_groups
@takes stride, tile, uses_agprs, wave, waves

@# Prints the sum of an index's digits, each times its stride.
@macro digit_sum(index, terms)
    @if len(terms) == 0
        0\
    @end
    @for term in terms
        ${loop.first ? "" : " + "}${index}\
        @if term.divisor > 1
            ${" "}/ ${term.divisor}\
        @end
        @if term.modulus > 0
            ${" "}% ${term.modulus}\
        @end
        @if term.step > 1
            ${" "}* ${term.step}\
        @end
    @end
@end

@# A block for each value of an index. The count is both spelled as the kernel has it, and given as a number.
@macro unrolled(index, spelled, count)
    @if count == 1
        constexpr u32 ${index} = 0;
        @body
    @else
        #pragma unroll
        for (u32 ${index} = 0; ${index} < ${spelled}; ++${index}) {
            @body
        }
    @end
@end

@macro index_function(signature, index, terms)
    DEVICE u32 ${signature} { return${" "}\
    @call digit_sum(index, terms)
    ; }
@end

@macro tiling()
    constexpr u32 TILE_M = ${tile.m}, TILE_N = ${tile.n}, TILE_K = ${tile.k};
    @if halves > 1
        // The tile has a half from each half of N, and the epilogue folds them into SIZE_M x SIZE_N of C.
    @end
    constexpr u32 HALVES = ${halves}, SIZE_M = TILE_M, SIZE_N = TILE_N${halves > 1 ? " / HALVES" : ""};

    // A wave computes ATOMS_M x ATOMS_N atoms of ${atom.m} x ${atom.n}. It finds atom (i, j) at row
    // wave_m() + atom_m(i) and column wave_n() + atom_n(j) of the tile.
    constexpr u32 ATOMS_M = ${atoms.m}, ATOMS_N = ${atoms.n}, HALF_ATOMS = ATOMS_N${halves > 1 ? " / HALVES" : ""};
    @if pingpong_groups > 1
        DEVICE u32 wave_in_tile() { return wave_id() % ${waves}; }
    @end
    @call index_function("wave_m()", pingpong_groups > 1 ? "wave_in_tile()" : "wave_id()", wave.rows)
    @call index_function("wave_n()", pingpong_groups > 1 ? "wave_in_tile()" : "wave_id()", wave.columns)
    // K_WAVES sets of waves each multiply WAVE_K of every K tile.
    constexpr u32 K_WAVES = ${k_waves}, WAVE_K = TILE_K / K_WAVES, SET_WAVES = ${waves / k_waves};
    @if grid.kind == "streamk"
        // Unless it knows this to be the same in all lanes, clang may move k to a vector register, and then fails.
        DEVICE u32 wave_set() { return broadcast(wave_id() / SET_WAVES, 0); }
    @else
        DEVICE u32 wave_set() { return wave_id() / SET_WAVES; }
    @end
    DEVICE u32 atom_m(u32 i) { return i * ${stride.m}; }
    DEVICE u32 atom_n(u32 j) { return j % ${half_atoms} * ${stride.n}; }

    // Each lane holds ATOM_SIZE elements of an atom. Element e lies at row lane_m() + element_m(e), and likewise for n.
    constexpr u32 ATOM_SIZE = ${accumulators};
    @call declare_atom()
    using Accumulators = Atom<Accumulator>[ATOMS_M][ATOMS_N];
    @call index_function("lane_m()", "lane_id()", lane.rows)
    @call index_function("lane_n()", "lane_id()", lane.columns)
    @call number_function("element_m", element.rows)
    @call number_function("element_n", element.columns)
@end

@# SIFoldOperands drops the index of an element that it copies from such a vector to an AGPR.
@macro zeroed_atoms(type, variable)
    @if uses_agprs
        struct { ${type} atoms; } kept_apart = {}; // Clang 22 would join a bare array's atoms into one vector, and miscompile that.
        ${type} &${variable} = kept_apart.atoms;
    @else
        ${type} ${variable} = {};
    @end
@end

@macro number_function(function, terms)
    DEVICE u32 ${function}(u32 e) { return${" "}\
    @call digit_sum("e", terms)
    ; }
@end

@# The constant terms of an address stay apart from the lane's, so that they end up in the instruction.
@macro swizzle_function(function, swizzle)
    DEVICE u32 ${function}(u32 row, u32 byte, u32 more_rows = 0, u32 more_bytes = 0) {
        constexpr u32 ROW_BYTES = ${swizzle.line_bytes}, PERIOD = ${swizzle.period}, SPAN = ${swizzle.span};
        row += more_rows % PERIOD;
        byte += more_bytes % SPAN;
        @for term in swizzle.terms
            byte ^= row\
            @if term.lines > 1
                ${" "}/ ${term.lines}\
            @end
            ${" "}% ${term.values} * ${term.bytes};
        @end
        return row * ROW_BYTES + byte + (more_rows / PERIOD * PERIOD * ROW_BYTES + more_bytes / SPAN * SPAN);
    }
@end
