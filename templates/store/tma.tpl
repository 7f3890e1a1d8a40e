@# Results pass through LDS, and the copy engine takes them to C while the next tile is multiplied.
@import "store/registers.tpl"
@import "store/turns.tpl"

@macro exit_struct()
    // Each warp has PATCHES of LDS to itself, each for 16 lines of C.
    constexpr u32 PATCHES = ${store.patches}, PATCH_WIDTH = ${store.swizzle.line_bytes / 2}, PATCH_BYTES = 16 * PATCH_WIDTH * 2;
    constexpr u32 RUNS = PATCH_WIDTH / 4, TURNS = ATOMS_M * HALF_ATOMS * SUMS / RUN / RUNS;
    @call swizzle_function("in_patch", store.swizzle)

    // Waits until the copy engine has read all patches but the latest PENDING.
    template <int PENDING> DEVICE void await_patches() {
        asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(PENDING) : "memory");
        __syncwarp();
    }

    struct Exit {
        u32 patches, pairs[TURNS][RUNS];
        u32 m, n, batch; // where this warp's atoms start
        @if store.deferred > 0
            // All workgroups end their tiles at once, and memory cannot take that. The last turns wait.
            static constexpr u32 DEFERRED = ${store.deferred};
            bool pending = false;
        @end

        DEVICE Exit(char *lds) : patches(lds_address(lds) + ${store.lds_start} + wave_id() * PATCHES * PATCH_BYTES) {}
        @call register_runs()
        DEVICE void begin(Accumulators &, u32) const {}
        DEVICE void finish(const Run<RUN> &run, Accumulators &acc, const Problem &p, const Tile &tile, u32 turn, u32 r) {
            Values x;
            take(x, acc, turn, r);
            run.apply(p, tile, x);
            pairs[turn][r] = round_to_${c.type.name}<RUN>(x[0]).pieces[0];
        }
        DEVICE void send(const Problem &p, u32 turn) const {
            const u32 patch = patches + turn % PATCHES * PATCH_BYTES, *own = pairs[turn];
            await_patches<PATCHES - 1>();
            #pragma unroll
            for (u32 r = 0; r < RUNS; r += 4) {
                asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
                             :: "r"(patch + in_patch(lane_id() % 16, lane_id() / 16 * 16, 0, r * 8)),
                                "r"(own[r]), "r"(own[r + 1]), "r"(own[r + 2]), "r"(own[r + 3]) : "memory");
            }
            asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
            __syncwarp();
            const Position at = position(turn, 0), first = position(0, 0);
            if (elected()) {
                asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];"
                             "cp.async.bulk.commit_group;"
                             :: "l"(&p.c_map), "r"(${store.inner} + (at.${store.inner} - first.${store.inner})), "r"(${store.outer} + (at.${store.outer} - first.${store.outer})), "r"(batch), "r"(patch) : "memory");
            }
        }
        DEVICE void end(const Problem &p, const Tile &tile, u32 turn) {
            m = tile.m + wave_m();
            n = tile.n + wave_n();
            batch = tile.batch;
            @if store.deferred > 0
                pending = turn >= TURNS - DEFERRED;
                if (!pending) {
                    send(p, turn);
                }
            @else
                send(p, turn);
            @end
        }
        @if store.deferred > 0
            DEVICE void flush(const Problem &p) {
                #pragma unroll
                for (u32 turn = TURNS - DEFERRED; turn < TURNS; ++turn) {
                    if (pending) {
                        send(p, turn);
                    }
                }
                pending = false;
            }
        @end
    };
@end

@macro exit_finish()
    @if store.deferred > 0
        exit.flush(p);
    @end
    await_patches<0>(); // LDS has to last until then
@end
