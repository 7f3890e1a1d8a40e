@# Results pass through LDS, and the copy engine takes them to C while the next tile is multiplied.
@import "epilogue/store/pairs.tpl"

@macro store_struct()
    @call strips()
    @if store.store_warps > 1
        // C's lines run across the strips, so a crew of warps puts its strips side by side in a patch.
    @else
        // A patch holds one strip, and each warp has its own.
    @end
    constexpr u32 STORE_WARPS = ${store.store_warps}, CSHUFFLE_TILES = ${store.cshuffle_tiles}, CSHUFFLE_BYTES = STORE_WARPS * 16 * STRIP * 2;
    @call swizzle_function("in_cshuffle", store.swizzle)

    DEVICE void join_store_warps() {
        @if store.store_warps > 1
            asm volatile("bar.sync %0, %1;" ::"r"(4 + wave_id() / STORE_WARPS), "n"(STORE_WARPS * LANES) : "memory");
        @else
            __syncwarp();
        @end
    }
    // Waits until the copy engine has read all patches but the latest PENDING.
    template <int PENDING> DEVICE void await_cshuffle() { asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(PENDING) : "memory"); }

    struct EpilogueStore {
        u32 cshuffle_tiles, m, n, batch; // where the crew's patches start, and its atoms
        @if store.deferred > 0
            // The last turns wait in registers until the next tile is under way.
            static constexpr u32 DEFERRED = ${store.deferred};
            u32 sent = TURNS;
        @end
        @call pair_functions()

        DEVICE EpilogueStore(char *lds) : cshuffle_tiles(lds_address(lds) + ${store.lds_start} + wave_id() / STORE_WARPS * CSHUFFLE_TILES * CSHUFFLE_BYTES) {}
        DEVICE void global_load(const Problem &p, u32 turn) const {
            const u32 cshuffle_tile = cshuffle_tiles + turn % CSHUFFLE_TILES * CSHUFFLE_BYTES;
            await_cshuffle<CSHUFFLE_TILES - 1>();
            join_store_warps();
            write_strip(turn, [&](u32 square) {
                @if store.store_warps > 1
                    return cshuffle_tile + in_cshuffle(lane_id() / 16 * 8 + lane_id() % 8, wave_id() % STORE_WARPS * 32 + lane_id() / 8 % 2 * 16, square * 16);
                @else
                    return cshuffle_tile + in_cshuffle(lane_id() % 16, lane_id() / 16 * 16, 0, square * 32);
                @end
            });
            asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
            join_store_warps();
            const Position at = position(turn, 0), first = position(0, 0);
            if (elected()${store.store_warps > 1 ? " && wave_id() % STORE_WARPS == 0" : ""}) {
                asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];"
                             :: "l"(&p.c_map), "r"(${store.inner} + (at.${store.inner} - first.${store.inner})), "r"(${store.outer} + (at.${store.outer} - first.${store.outer})), "r"(batch), "r"(cshuffle_tile) : "memory");
            }
            asm volatile("cp.async.bulk.commit_group;" ::: "memory");
        }
        DEVICE void end(const Problem &p, const Tile &tile, u32 turn) {
            m = tile.m + wave_m();
            n = tile.n + wave_n();
            batch = tile.batch;
            @if store.deferred > 0
                sent = TURNS - DEFERRED;
                if (turn < sent) {
                    global_load(p, turn);
                }
            @else
                global_load(p, turn);
            @end
        }
        @if store.deferred > 0
            // Sends one of those, or all.
            DEVICE void flush(const Problem &p, bool all) {
                #pragma unroll
                for (u32 turn = TURNS - DEFERRED; turn < TURNS; ++turn) {
                    if (turn == sent || (all && turn > sent)) {
                        global_load(p, turn);
                    }
                }
                sent = all ? TURNS : sent + 1;
            }
        @end
    };
@end

@macro store_finish()
    @if store.deferred > 0
        out.flush(p, true);
    @end
    await_cshuffle<0>(); // LDS has to last until then
@end
