@# How a tile leaves. Its exit hands each lane runs of sums, turn by turn, and the epilogue finishes
@# them. An exit defines TURNS, RUNS and the struct Exit.
@macro store()
    @if store.path == "cshuffle" or (grid.shares and not grid.unordered and not grid.in_cluster)
        @call accumulator_run_function()

    @end
    @call store_struct()

    // Compilers refuse to unroll a loop as large as that over the turns, so they are spelled out.
    template <u32 N, u32... TURN> struct Turns : Turns<N - 1, N - 1, TURN...> {};
    template <u32... TURN> struct Turns<0, TURN...> {};

    // The epilogue's inputs are fetched a turn ahead.
    using Runs = Run<${store.vector}>[2][RUNS];
    template <u32 TURN> DEVICE void store_runs(Runs &runs, EpilogueStore &out, Accumulators &acc, const Problem &p, const Tile &tile) {
        #pragma unroll
        for (u32 r = 0; r < RUNS && TURN < TURNS; ++r) {
            runs[TURN % 2][r].fetch(p, tile, out.position(TURN, r));
        }
        if constexpr (TURN > 0) {
            out.begin(acc, TURN - 1);
            #pragma unroll
            for (u32 r = 0; r < RUNS; ++r) {
                out.finish(runs[(TURN - 1) % 2][r], acc, p, tile, TURN - 1, r);
            }
            out.end(p, tile, TURN - 1);
        }
    }
    @if store.may_end_inside

        template <u32 TURN> DEVICE void store_elements(EpilogueStore &out, Accumulators &acc, const Problem &p, const Tile &tile) {
            out.begin(acc, TURN);
            #pragma unroll${store.path == "direct" ? "" : " 1"}
            for (u32 r = 0; r < RUNS; ++r) {
                Run<1> run;
                run.fetch(p, tile, out.position(TURN, r));
                out.finish(run, acc, p, tile, TURN, r);
            }
            out.end(p, tile, TURN);
        }
    @end

    template <u32... TURN> DEVICE void store_turns(Turns<0, TURN...>, EpilogueStore &out, Accumulators &acc, const Problem &p, const Tile &tile) {
        @if store.may_end_inside
            if (ends_inside(p, tile)) {
                return (store_elements<TURN>(out, acc, p, tile), ...);
            }
        @end
        Runs runs;
        store_runs<0>(runs, out, acc, p, tile);
        (store_runs<TURN + 1>(runs, out, acc, p, tile), ...);
    }

    DEVICE void store_tile(EpilogueStore &out, Accumulators &acc, const Problem &p, const Tile &tile) {
        @if cluster.size > 1
            if (tile.size_m == 0 || tile.size_n == 0) {
                return; // the cluster overhangs C
            }
        @end
        @if store.rotates
            out.aim(p, tile);
        @end
        store_turns(Turns<TURNS>{}, out, acc, p, tile);
    }
@end
