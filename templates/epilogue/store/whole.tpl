@# The whole tile goes to LDS, and any lane can then finish any run of it.
@macro store()
    @call sum_run_function()

    @call slot_functions()

    @call finish_function()

    struct Exit {
        Sum *slot;
        DEVICE Exit(char *lds) : slot((Sum *)lds) {}
    };

    DEVICE void store_tile(Exit &exit, Accumulators &acc, const Problem &p, const Tile &tile) {
        constexpr u32 TILE_RUNS = SIZE_M * SIZE_N / RUN, WAVES = ${waves};
        each_run(acc, [&](Atom<Sum> &sums, u32 e, u32 own, u32 more) INLINE { sum_run(sums, e).store(exit.slot + own + more); });
        barrier();
        #pragma unroll 1
        for (u32 first = wave_id() * LANES; first < TILE_RUNS; first += WAVES * LANES) {
            finish_runs<1>(p, tile, first + lane_id(), 0, 1, [&](u32) INLINE { return exit.slot; });
        }
    }
@end

@macro exit_finish()
@end
