@# Results of 16 bits are finished in registers, and stmatrix writes them to a CShuffle tile. TMA
@# takes them from there to C while the next tile is multiplied.
@takes c, store
@import "epilogue/store/preload.tpl"
@import "epilogue/store/strips.tpl"

@macro store()
    @call strip_constants()
    @if store.store_warps > 1
        // The rows of C run across the strips, so a warpgroup puts its strips side by side in a CShuffle tile.
    @else
        // A CShuffle tile holds one strip, and each warp has its own.
    @end
    constexpr u32 STORE_WARPS = ${store.store_warps}, CSHUFFLE_TILES = ${store.cshuffle_tiles}, CSHUFFLE_BYTES = ${store.store_warps > 1 ? "STORE_WARPS * " : ""}16 * STRIP * 2;
    @call swizzle_function("in_cshuffle", store.swizzle)

    DEVICE void store_box(const TensorMap &map, u32 column, u32 row, u32 batch, u32 from) {
        asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];"
                     :: "l"(&map), "r"(column), "r"(row), "r"(batch), "r"(from) : "memory");
    }
    DEVICE void commit_stores() { asm volatile("cp.async.bulk.commit_group;" ::: "memory"); }
    // Waits until TMA has read all CShuffle tiles but the latest PENDING.
    template <int PENDING> DEVICE void await_stores() { asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(PENDING) : "memory"); }
    DEVICE void store_barrier() { ${store.store_warps > 1 ? "named_barrier<STORE_WARPS * LANES>(4 + wave_id() / STORE_WARPS)" : "wave_barrier()"}; }
    @if store.preloads_matrix
        @call preload_functions()
    @end

    struct EpilogueStore {
        @call totals_member()
        u32 cshuffle_tiles;
        u32 m, n, batch; // The warp's atoms start here in C.
        @if store.deferred > 0
            // The last subtiles wait in registers until the next tile is under way.
            static constexpr u32 DEFERRED = ${store.deferred};
            u32 stored = SUBTILES;
        @end
        u32 pairs[SUBTILES][STRIP / 4];
        @if store.vector == 1
            Real both[2];
        @end

        DEVICE EpilogueStore(char *lds) : cshuffle_tiles(lds_address(lds) + ${store.lds_start} + wave_id()${store.store_warps > 1 ? " / STORE_WARPS" : ""} * CSHUFFLE_TILES * CSHUFFLE_BYTES) {}
        @call strip_functions()
        DEVICE u32 cshuffle_tile(u32 subtile) const { return cshuffle_tiles + subtile % CSHUFFLE_TILES * CSHUFFLE_BYTES; }
        @if store.preloads_matrix
            @call preload_members(store.matrices[0])
            DEVICE void finish(OutputVector vector, Accumulators &acc, const Problem &p, const Tile &tile, u32 subtile, u32 v) {
                @call take_preloaded(store.matrices[0])
                @call take_results()
        @else
            @call finish_in_registers("")
        @end
            @if store.vector == 1
                both[v % 2] = x[0];
                if (v % 2 == 1) {
                    pairs[subtile][v / 2] = round_to_${c.type.name}<2>(both).accesses[0];
                }
            @else
                pairs[subtile][v] = round_to_${c.type.name}<2>(x).accesses[0];
            @end
        }
        DEVICE void store_strip(const Problem &p, u32 subtile) const {
            @if not store.preloads_matrix
                await_stores<CSHUFFLE_TILES - 1>();
                store_barrier();
            @end
            @call each_square("stmatrix")
            publish_to_tma();
            store_barrier();
            const Position at = position(subtile, 0), first = position(0, 0);
            if (elected()${store.store_warps > 1 ? " && wave_id() % STORE_WARPS == 0" : ""}) {
                store_box(p.c_map, ${store.inner} + (at.${store.inner} - first.${store.inner}), ${store.outer} + (at.${store.outer} - first.${store.outer}), batch, cshuffle_tile(subtile));
            }
            commit_stores();
        }
        DEVICE void end(const Problem &p, const Tile &tile, u32 subtile) {
            m = tile.m + wave_m();
            n = tile.n + wave_n();
            batch = tile.batch;
            @if store.deferred > 0
                stored = SUBTILES - DEFERRED;
                if (subtile < stored) {
                    store_strip(p, subtile);
                }
            @else
                store_strip(p, subtile);
            @end
            @if store.preloads_matrix
                @call stage_next()
            @end
        }
        // Stores one of the deferred subtiles, or all of them.
        DEVICE void flush(const Problem &p, bool all) {
            #pragma unroll
            for (u32 subtile = SUBTILES - DEFERRED; subtile < SUBTILES; ++subtile) {
                if (subtile == stored || (all && subtile > stored)) {
                    store_strip(p, subtile);
                }
            }
            stored = all ? SUBTILES : stored + 1;
        }
    };

    @call store_by_subtiles(store.preloads_matrix, true)
@end

@# Moves a strip between its registers and its CShuffle tile.
@macro each_square(instruction)
    const u32 row = stmatrix_row(), byte = ${store.store_warps > 1 ? "wave_id() % STORE_WARPS * 32 + " : ""}stmatrix_byte();
    ${instruction}(cshuffle_tile(subtile) + in_cshuffle(row, byte), pairs[subtile]);
    @for square in range(1, store.strip / 16)
        ${instruction}(cshuffle_tile(subtile) + in_cshuffle(row, byte, ${store.store_warps > 1 ? "" : "0, "}${square * (store.store_warps > 1 ? 16 : 32)}), pairs[subtile] + ${4 * square});
    @end
@end

@macro store_finish()
    @if store.deferred > 0
        out.flush(p, true);
    @end
    @if store.preloads_matrix
        await_copies<0>();
    @end
    await_stores<0>(); // LDS has to last until TMA has read it.
@end
