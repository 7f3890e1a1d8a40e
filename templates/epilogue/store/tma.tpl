@# Results pass through LDS, and the copy engine takes them to C while the next tile is multiplied.
@import "epilogue/store/pairs.tpl"

@macro exit_struct()
    @call strips()
    @if store.crew > 1
        // C's lines run across the strips, so a crew of warps puts its strips side by side in a patch.
    @else
        // A patch holds one strip, and each warp has its own.
    @end
    constexpr u32 CREW = ${store.crew}, PATCHES = ${store.patches}, PATCH_BYTES = CREW * 16 * STRIP * 2;
    @call swizzle_function("in_patch", store.swizzle)

    DEVICE void join_crew() {
        @if store.crew > 1
            asm volatile("bar.sync %0, %1;" ::"r"(4 + wave_id() / CREW), "n"(CREW * LANES) : "memory");
        @else
            __syncwarp();
        @end
    }
    // Waits until the copy engine has read all patches but the latest PENDING.
    template <int PENDING> DEVICE void await_patches() { asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(PENDING) : "memory"); }

    struct Exit {
        u32 patches, m, n, batch; // where the crew's patches start, and its atoms
        @if store.deferred > 0
            // The last turns wait in registers until the next tile is under way.
            static constexpr u32 DEFERRED = ${store.deferred};
            u32 sent = TURNS;
        @end
        @call pair_functions()

        DEVICE Exit(char *lds) : patches(lds_address(lds) + ${store.lds_start} + wave_id() / CREW * PATCHES * PATCH_BYTES) {}
        DEVICE void send(const Problem &p, u32 turn) const {
            const u32 patch = patches + turn % PATCHES * PATCH_BYTES;
            await_patches<PATCHES - 1>();
            join_crew();
            write_strip(turn, [&](u32 square) {
                @if store.crew > 1
                    return patch + in_patch(lane_id() / 16 * 8 + lane_id() % 8, wave_id() % CREW * 32 + lane_id() / 8 % 2 * 16, square * 16);
                @else
                    return patch + in_patch(lane_id() % 16, lane_id() / 16 * 16, 0, square * 32);
                @end
            });
            asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
            join_crew();
            const Position at = position(turn, 0), first = position(0, 0);
            if (elected()${store.crew > 1 ? " && wave_id() % CREW == 0" : ""}) {
                asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];"
                             :: "l"(&p.c_map), "r"(${store.inner} + (at.${store.inner} - first.${store.inner})), "r"(${store.outer} + (at.${store.outer} - first.${store.outer})), "r"(batch), "r"(patch) : "memory");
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
                    send(p, turn);
                }
            @else
                send(p, turn);
            @end
        }
        @if store.deferred > 0
            // Sends one of those, or all.
            DEVICE void flush(const Problem &p, bool all) {
                #pragma unroll
                for (u32 turn = TURNS - DEFERRED; turn < TURNS; ++turn) {
                    if (turn == sent || (all && turn > sent)) {
                        send(p, turn);
                    }
                }
                sent = all ? TURNS : sent + 1;
            }
        @end
    };
@end

@macro exit_finish()
    @if store.deferred > 0
        exit.flush(p, true);
    @end
    await_patches<0>(); // LDS has to last until then
@end
