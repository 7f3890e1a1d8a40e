@# Sums pass through LDS, and the copy engine takes them to C while the next tile is multiplied.
@macro store()
    // Each warp has PATCHES of LDS to itself, each for 16 rows of C.
    constexpr u32 PATCHES = ${store.patches}, PATCH_N = ${store.patch_n}, PATCH_BYTES = 16 * PATCH_N * sizeof(ElementC);
    @call swizzle_function("in_patch", store.swizzle)

    // Rounds two sums to nearest even.
    DEVICE u32 to_output(float low, float high) {
        u32 pair;
        asm("cvt.rn.${c.type.name}x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
        return pair;
    }

    // Waits until the copy engine has read all patches but the latest PENDING.
    template <int PENDING> DEVICE void await_patches() {
        asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(PENDING) : "memory");
        __syncwarp();
    }

    DEVICE void store_patch(const float *sums, u32 patch, const Problem &p, u32 m, u32 n) {
        await_patches<PATCHES - 1>();
        #pragma unroll
        for (u32 column = 0; column < PATCH_N; column += 16, sums += 8) {
            const u32 place = patch + in_patch(lane_id() % 16, column * 2 + lane_id() / 16 * 16);
            asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
                         :: "r"(place), "r"(to_output(sums[0], sums[1])), "r"(to_output(sums[2], sums[3])),
                            "r"(to_output(sums[4], sums[5])), "r"(to_output(sums[6], sums[7])) : "memory");
        }
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
        __syncwarp();
        if (elected()) {
            asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
                         "cp.async.bulk.commit_group;"
                         :: "l"(&p.c), "r"(n), "r"(m), "r"(patch) : "memory");
        }
    }

    DEVICE void store_tile(const Accumulators &acc, const Problem &p, Tile tile, const char *lds) {
        constexpr u32 ATOM_PATCHES = ${atom.n} / PATCH_N;
        const u32 patches = lds_address(lds) + ${store.patches_start} + wave_id() * PATCHES * PATCH_BYTES;
        const u32 m = tile.m + wave_m(), n = tile.n + wave_n();
        #pragma unroll
        for (u32 turn = 0; turn < ATOMS_M * ATOMS_N * ATOM_PATCHES; ++turn) {
            const u32 atom = turn / ATOM_PATCHES, column = turn % ATOM_PATCHES * PATCH_N;
            const u32 i = atom / ATOMS_N, j = atom % ATOMS_N;
            store_patch(acc[i][j] + column / 2, patches + turn % PATCHES * PATCH_BYTES, p,
                        m + i * STRIDE_M, n + j * STRIDE_N + column);
        }
    }
@end

@macro store_run()
    store_tile(acc, p, tile, lds);
@end

@macro store_finish()
    await_patches<0>(); // LDS has to last until then
@end
