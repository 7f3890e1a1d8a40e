@# How a tile leaves. Its exit hands each lane runs of sums, turn by turn, and the epilogue finishes
@# them. An exit defines TURNS, RUNS and the struct Exit.
@macro store()
    @if store.exit == "patches" or (grid.shares and not grid.unordered)
        @call sum_run_function()

    @end
    @call exit_struct()

    // The epilogue's inputs are fetched a turn ahead.
    DEVICE void store_runs(Exit &exit, Accumulators &acc, const Problem &p, const Tile &tile) {
        Run<${store.vector}> runs[2][RUNS];
        #pragma unroll
        for (u32 turn = 0; turn <= TURNS; ++turn) {
            #pragma unroll
            for (u32 r = 0; r < RUNS && turn < TURNS; ++r) {
                runs[turn % 2][r].fetch(p, tile, exit.position(turn, r));
            }
            if (turn > 0) {
                exit.begin(acc, turn - 1);
                #pragma unroll
                for (u32 r = 0; r < RUNS; ++r) {
                    exit.finish(runs[(turn - 1) % 2][r], acc, p, tile, turn - 1, r);
                }
                exit.end(p, tile, turn - 1);
            }
        }
    }
    @if store.may_end_inside

        DEVICE void store_elements(Exit &exit, Accumulators &acc, const Problem &p, const Tile &tile) {
            #pragma unroll
            for (u32 turn = 0; turn < TURNS; ++turn) {
                exit.begin(acc, turn);
                #pragma unroll${store.exit == "direct" ? "" : " 1"}
                for (u32 r = 0; r < RUNS; ++r) {
                    Run<1> run;
                    run.fetch(p, tile, exit.position(turn, r));
                    exit.finish(run, acc, p, tile, turn, r);
                }
                exit.end(p, tile, turn);
            }
        }
    @end

    DEVICE void store_tile(Exit &exit, Accumulators &acc, const Problem &p, const Tile &tile) {
        @if cluster.size > 1
            if (tile.size_m == 0 || tile.size_n == 0) {
                return; // the cluster overhangs C
            }
        @end
        @if store.rotates
            exit.aim(p, tile);
        @end
        @if store.may_end_inside
            ends_inside(p, tile) ? store_elements(exit, acc, p, tile) : store_runs(exit, acc, p, tile);
        @else
            store_runs(exit, acc, p, tile);
        @end
    }
@end
