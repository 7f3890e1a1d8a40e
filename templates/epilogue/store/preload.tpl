@# The epilogue's matrix is preloaded: cp.async brings each strip of it to the CShuffle tile from which
@# that strip's results will leave, beside the multiplies and through no register.
@takes store

@macro preload_functions()
    @call preload_primitives(store.vector == 1)
@end

@# These are members of the TMA store.
@macro preload_members(matrix)
    // Starts to copy a strip of the epilogue's matrix. Beyond the edges of C it brings zeros.
    DEVICE void stage_strip(const Problem &p, const Tile &tile, u32 subtile) const {
        constexpr u32 ROW_CHUNKS = ${store.swizzle.line_bytes / 16}, PASS_ROWS = STORE_WARPS * LANES / ROW_CHUNKS;
        const u32 thread = thread_id_here() % (STORE_WARPS * LANES), own_row = thread / ROW_CHUNKS, chunk = thread % ROW_CHUNKS;
        const Position at = position(subtile, 0), first = position(0, 0);
        const u32 ${store.inner} = wave_${store.inner}()${store.store_warps > 1 ? " - wave_id() % STORE_WARPS * 16" : ""} + (at.${store.inner} - first.${store.inner}) + chunk * 8;
        @within unrolled("pass", "STRIP / 16", store.strip / 16)
            const u32 ${store.outer} = wave_${store.outer}() + (at.${store.outer} - first.${store.outer}) + own_row + pass * PASS_ROWS;
            const i64 row = tile.m + m, column = tile.n + n;
            copy_chunk_if(m < tile.size_m && n < tile.size_n\
            @if matrix.guard != ""
                ${" "}&& p.${matrix.guard} != 0\
            @end
            , cshuffle_tile(subtile) + in_cshuffle(own_row, chunk * 16, pass * PASS_ROWS),
                          ${""}\
            @call address_in(matrix, 1, "", "")
            );
        @end
    }
    // Fills all CShuffle tiles, while the tile is still being multiplied.
    DEVICE void stage(const Problem &p, const Tile &tile) const {
        await_copies<0>(); // The last tile may have been left to another workgroup to store.
        await_stores<0>();
        store_barrier();
        @within unrolled("subtile", "CSHUFFLE_TILES", store.cshuffle_tiles)
            stage_strip(p, tile, subtile);
            commit_copies();
        @end
    }
    // Takes a strip of the matrix into the registers of its results.
    DEVICE void begin(Accumulators &, u32 subtile) {
        @if store.cshuffle_tiles == store.subtiles
            if (subtile == 0) {
                await_copies<0>();
                store_barrier();
            }
        @else
            @if store.span % store.strip != 0
                if (subtile % STRIPS == STRIPS - 2) {
                    await_copies<CSHUFFLE_TILES - 2>(); // The matrix may be C, and the next strip overlaps this one.
                }
            @end
            await_copies<CSHUFFLE_TILES - 1>();
            store_barrier();
        @end
        @call each_square("ldmatrix")
    }
@end

@# This follows the store of a strip.
@macro stage_next()
    @if store.cshuffle_tiles < store.subtiles
        if (subtile + CSHUFFLE_TILES < SUBTILES) {
            await_stores<0>();
            store_barrier();
            stage_strip(p, tile, subtile + CSHUFFLE_TILES);
        }
        commit_copies(); // An empty group keeps the count.
    @end
@end

@# Gives `vector` its values of the matrix.
@macro take_preloaded(matrix)
    @if store.vector == 1
        vector.${matrix.field}.at[0] = pairs[subtile][v / 2] >> v % 2 * 16;
    @else
        vector.${matrix.field}.accesses[0] = pairs[subtile][v];
    @end
@end
