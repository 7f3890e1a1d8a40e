@# Hopper's matrix instruction: four warps issue it together, and it reads LDS by itself.
@macro multiply()
    // Describes swizzled rows of LDS, in groups of eight, to the tensor cores.
    DEVICE u64 describe(u32 address) {
        constexpr u64 GROUP_BYTES = 8 * PANEL_ROW_BYTES, SWIZZLE_MODE = ${multiply.swizzle_mode};
        return (address & 0x3ffff) >> 4 | GROUP_BYTES >> 4 << 32 | SWIZZLE_MODE << 62;
    }

    DEVICE void mma(Sums &d, u64 x, u64 y) {
        asm volatile(
            "wgmma.mma_async.sync.aligned.m64n${mma.n}k${mma.k}.${mma.spelling} {"
            @for line in multiply.sum_lines
                "\
                @for e in range(line.first, line.end)
                    %${e}${e + 1 < sums ? ", " : ""}\
                @end
                "
            @end
            "}, %${sums}, %${sums + 1}, 1, 1, 1, 0, 0;"
            @for line in multiply.sum_lines
                ${loop.first ? ":" : " "}\
                @for e in range(line.first, line.end)
                    ${" "}"+f"(d[${e}])${e + 1 < sums ? "," : ""}\
                @end

            @end
            : "l"(x), "l"(y));
    }

    // Starts adding the step in a stage to the sums.
    DEVICE void multiply(Accumulators &acc, u32 stage) {
        // The four warps name their 64 rows of ${transposed ? "B" : "A"} together.
        const u64 a = describe(stage + START_A + wave_m()${transposed ? "" : " / 64 * 64"} * PANEL_ROW_BYTES);
        const u64 b = describe(stage + START_B + wave_n()${transposed ? " / 64 * 64" : ""} * PANEL_ROW_BYTES);
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
        #pragma unroll
        for (u32 byte = 0; byte < PANELS * PANEL_ROW_BYTES; byte += 32) {
            const u32 panel = byte / PANEL_ROW_BYTES, column = byte % PANEL_ROW_BYTES;
            #pragma unroll
            for (u32 atom = 0; atom < ATOMS_M * ATOMS_N; ++atom) {
                const u32 i = atom / ATOMS_N, j = atom % ATOMS_N;
                const u64 x = a + ((panel * TILE_M + i * STRIDE_M) * PANEL_ROW_BYTES + column) / 16;
                const u64 y = b + ((panel * TILE_N + j * STRIDE_N) * PANEL_ROW_BYTES + column) / 16;
                mma(acc[i][j], ${transposed ? "y, x" : "x, y"});
            }
        }
        asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    }

    // Waits until no more than PENDING steps are still being multiplied.
    template <int PENDING> DEVICE void await_multiplies() {
        asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
    }

    // Keeps the compiler from moving a use of the sums across this point.
    DEVICE void pin(Accumulators &acc) {
        #pragma unroll
        for (u32 e = 0; e < ATOMS_M * ATOMS_N * SUMS; ++e) {
            asm volatile("" : "+f"(acc[e / SUMS / ATOMS_N][e / SUMS % ATOMS_N][e % SUMS])::"memory");
        }
    }
@end
