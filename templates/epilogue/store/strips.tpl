@# The stores that finish wgmma's results in registers, and then write them to LDS, go by strips.
@takes store
@import "epilogue/store/registers.tpl"
@import "epilogue/store/subtiles.tpl"

@macro strip_constants()
    // A subtile is a strip of 16 x STRIP, in a span of 16 x SPAN of an atom. A span's last strip may overlap the one before.
    constexpr u32 SPAN = ${store.span}, STRIP = ${store.strip}, STRIPS = (SPAN + STRIP - 1) / STRIP;
    constexpr u32 SUBTILES = ${store.subtiles}, VECTORS = ${store.vectors};
    @if store.by_stmatrix
        @call stmatrix_function(store.vector == 1)
        // Each lane points it at a place in that square.
        @call index_function("stmatrix_row()", "lane_id()", store.stmatrix.rows)
        @call index_function("stmatrix_byte()", "lane_id()", store.stmatrix.columns)
    @end
@end

@macro strip_functions()
    static DEVICE u32 strip_start(u32 subtile) { return lesser(subtile % STRIPS * STRIP, SPAN - STRIP); }
    static DEVICE u32 first_accumulator(u32 subtile, u32 v) { return subtile / STRIPS * (SPAN / 2) + strip_start(subtile) / 2 + v * C_VECTOR; }
    @call register_vectors()
@end
