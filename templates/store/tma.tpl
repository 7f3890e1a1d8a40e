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
        u32 patches, pairs[RUNS];

        DEVICE Exit(char *lds) : patches(lds_address(lds) + ${store.lds_start} + wave_id() * PATCHES * PATCH_BYTES) {}
        @call register_runs()
        DEVICE void begin(Accumulators &, u32) const {}
        DEVICE void finish(const Run<RUN> &run, Accumulators &acc, const Problem &p, const Tile &tile, u32 turn, u32 r) {
            Values x;
            take(x, acc, turn, r);
            run.apply(p, tile, x);
            pairs[r] = round_to_${c.type.name}<RUN>(x[0]).pieces[0];
        }
        DEVICE void end(const Problem &p, const Tile &tile, u32 turn) const {
            const u32 patch = patches + turn % PATCHES * PATCH_BYTES;
            await_patches<PATCHES - 1>();
            #pragma unroll
            for (u32 r = 0; r < RUNS; r += 4) {
                asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
                             :: "r"(patch + in_patch(lane_id() % 16, lane_id() / 16 * 16, 0, r * 8)),
                                "r"(pairs[r]), "r"(pairs[r + 1]), "r"(pairs[r + 2]), "r"(pairs[r + 3]) : "memory");
            }
            asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
            __syncwarp();
            const Position at = position(turn, 0);
            const u32 m = tile.m + (at.m - lane_m()), n = tile.n + (at.n - lane_n());
            if (elected()) {
                asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];"
                             "cp.async.bulk.commit_group;"
                             :: "l"(&p.c_map), "r"(${store.inner}), "r"(${store.outer}), "r"(tile.batch), "r"(patch) : "memory");
            }
        }
    };
@end

@macro exit_finish()
    await_patches<0>(); // LDS has to last until then
@end
