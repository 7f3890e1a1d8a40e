@# Sums go straight from each lane's registers to C.
@import "parts/window_${window.kind}.tpl"
@macro store()
    @if len(window.loads) == 0
        @call window()

    @end
    @call sum_positions()

    @call round_function()

    // Stores the sums in runs that each fill a Piece.
    template <class Piece>
    DEVICE void store_runs(Accumulators &acc, const Window<ElementC> &c, u32 columns) {
        constexpr u32 RUN = sizeof(Piece) / sizeof(ElementC);
        const u32 row = wave_m() + lane_m(), column = wave_n() + lane_n();
        #pragma unroll
        for (u32 atom = 0; atom < ATOMS_M * ATOMS_N; ++atom) {
            const u32 i = atom / ATOMS_N, j = atom % ATOMS_N;
            @if separate_accumulators
                // Without this, clang moves every sum out of its accumulation register at once.
                asm volatile("" : "+a"(acc[i][j]));
            @end
            #pragma unroll
            for (u32 e = 0; e < SUMS; e += RUN) {
                union {
                    ElementC elements[RUN];
                    Piece piece;
                } run;
                #pragma unroll
                for (u32 r = 0; r < RUN; ++r) {
                    run.elements[r] = to_output(acc[i][j][e + r]);
                }
                const u32 n = column + j * STRIDE_N + sum_n(e);
                c.store(run.piece, row + i * STRIDE_M + sum_m(e), n, ${padded.n ? "n < columns" : "true"});
            }
        }
    }

    DEVICE void store_tile(Accumulators &acc, const Problem &p, Tile tile) {
        @if cluster.size > 1
            if (tile.m >= p.m || tile.n >= p.n) {
                return; // the cluster overhangs C
            }
        @end
        const u32 rows = ${padded.m ? "lesser<i64>(TILE_M, p.m - tile.m)" : "TILE_M"};
        const u32 columns = ${padded.n ? "lesser<i64>(TILE_N, p.n - tile.n)" : "TILE_N"};
        const Window<ElementC> c(p.c + tile.m * p.ldc + tile.n, p.ldc, rows);
        @if padded.n and c.vector > 1
            if (columns % ${c.vector} == 0) {
                store_runs<Bytes${c.piece_bytes}>(acc, c, columns);
            } else { // N ends inside a run
                store_runs<Bytes${c.type.bytes}>(acc, c, columns);
            }
        @else
            store_runs<Bytes${c.piece_bytes}>(acc, c, columns);
        @end
    }
@end

@macro store_run()
    store_tile(acc, p, tile);
@end

@macro store_finish()
@end
