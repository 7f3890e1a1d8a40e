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

    // A wave computes ATOMS_M x ATOMS_N atoms of ${atom.m} x ${atom.n}. It finds atom (i, j) at row
    // wave_m() + i * STRIDE_M and column wave_n() + j * STRIDE_N of the tile.
    constexpr u32 ATOMS_M = ${atoms.m}, ATOMS_N = ${atoms.n}, STRIDE_M = ${stride.m}, STRIDE_N = ${stride.n};
    @call index_function("wave_m()", "wave_id()", wave.rows)
    @call index_function("wave_n()", "wave_id()", wave.columns)

    // Each lane holds SUMS elements of an atom.
    constexpr u32 SUMS = ${sums};
    @call declare_sums()
    using Accumulators = Sums[ATOMS_M][ATOMS_N];
@end

@# Where a lane's sum number e lies in its atom.
@macro sum_positions()
    // Where a lane's sums lie in their atom: its own part, and that of sum number e.
    @call index_function("lane_m()", "lane_id()", lane.rows)
    @call index_function("lane_n()", "lane_id()", lane.columns)
    @call index_function(len(element.rows) > 0 ? "sum_m(u32 e)" : "sum_m(u32)", "e", element.rows)
    @call index_function(len(element.columns) > 0 ? "sum_n(u32 e)" : "sum_n(u32)", "e", element.columns)
@end

@macro stage_constants()
    // A stage of LDS holds one step of A and then one of B, as rows along K.
    constexpr u32 START_A = 0, START_B = ${b.lds_start}\
    @if stages > 1
        , STAGE_BYTES = ${stage_bytes}\
    @end
    ;
@end

@macro swizzle_function(function, swizzle)
    DEVICE u32 ${function}(u32 row, u32 byte) {
        @if swizzle.chunks > 1
            return row * ${swizzle.row_bytes} + (byte ^ (row\
            @if swizzle.rows > 1
                ${" "}/ ${swizzle.rows}\
            @end
            ${" "}% ${swizzle.chunks} * 16));
        @else
            return row * ${swizzle.row_bytes} + byte;
        @end
    }
@end
