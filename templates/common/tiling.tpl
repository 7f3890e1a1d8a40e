@# How a tile is shared among waves and lanes, and how it lies in LDS.

@# The sum of an index's digits, each times its step.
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

@macro index_function(signature, index, terms)
    DEVICE u32 ${signature} { return${" "}\
    @call digit_sum(index, terms)
    ; }
@end

@macro tiling()
    constexpr u32 TILE_M = ${tile.m}, TILE_N = ${tile.n}, TILE_K = ${tile.k};
    @if halves > 1
        // The tile has a half from each half of N, and the epilogue folds them into one.
    @end
    constexpr u32 HALVES = ${halves}, SIZE_M = TILE_M, SIZE_N = TILE_N / HALVES; // of C

    // A wave computes ATOMS_M x ATOMS_N atoms of ${atom.m} x ${atom.n}. It finds atom (i, j) at row
    // wave_m() + atom_m(i) and column wave_n() + atom_n(j) of the tile.
    constexpr u32 ATOMS_M = ${atoms.m}, ATOMS_N = ${atoms.n}, HALF_ATOMS = ATOMS_N / HALVES;
    @if pingpong_groups > 1
        DEVICE u32 in_pingpong_group() { return wave_id() % ${waves}; }
    @end
    @call index_function("wave_m()", pingpong_groups > 1 ? "in_pingpong_group()" : "wave_id()", wave.rows)
    @call index_function("wave_n()", pingpong_groups > 1 ? "in_pingpong_group()" : "wave_id()", wave.columns)
    DEVICE u32 atom_m(u32 i) { return i * ${stride.m}; }
    DEVICE u32 atom_n(u32 j) { return j % HALF_ATOMS * ${stride.n}; }

    // Each lane holds ATOM_SIZE elements of an atom. Their places have a part from the lane, and one from their number.
    constexpr u32 ATOM_SIZE = ${accumulators};
    @call declare_atom()
    using Accumulators = Atom<Accumulator>[ATOMS_M][ATOMS_N];
    @call index_function("lane_m()", "lane_id()", lane.rows)
    @call index_function("lane_n()", "lane_id()", lane.columns)
    @call number_function("element_m", element.rows)
    @call number_function("element_n", element.columns)
@end

@# A function of a number that may not need it.
@macro number_function(function, terms)
    DEVICE u32 ${function}(u32${len(terms) > 0 ? " e" : ""}) { return${" "}\
    @call digit_sum("e", terms)
    ; }
@end

@# Constant parts of a place come apart from the lane's, so that they end up in the instruction.
@macro swizzle_function(function, swizzle)
    DEVICE u32 ${function}(u32 line, u32 byte, u32 more_lines = 0, u32 more_bytes = 0) {
        constexpr u32 LINE_BYTES = ${swizzle.line_bytes}, PERIOD = ${swizzle.period}, SPAN = ${swizzle.span};
        line += more_lines % PERIOD;
        byte += more_bytes % SPAN;
        @for term in swizzle.terms
            byte ^= line\
            @if term.lines > 1
                ${" "}/ ${term.lines}\
            @end
            ${" "}% ${term.values} * ${term.bytes};
        @end
        return line * LINE_BYTES + byte + (more_lines / PERIOD * PERIOD * LINE_BYTES + more_bytes / SPAN * SPAN);
    }
@end
