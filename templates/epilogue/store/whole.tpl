@# The whole tile goes to LDS, and any lane can then finish any run of it.
@macro store()
    @call accumulator_run_function()

    @call slot_functions()

    @call finish_function()

    struct EpilogueStore {
        Accumulator *slot;
        DEVICE EpilogueStore(char *lds) : slot((Accumulator *)lds) {}
    };

    DEVICE void store_tile(EpilogueStore &out, Accumulators &acc, const Problem &p, const Tile &tile) {
        constexpr u32 TILE_RUNS = SIZE_M * SIZE_N / RUN, WAVES = ${waves};
        each_run(acc, [&](Atom<Accumulator> &accumulators, u32 e, u32 own, u32 more) INLINE { accumulator_run(accumulators, e).store(out.slot + own + more); });
        barrier();
        #pragma unroll 1
        for (u32 first = wave_id() * LANES; first < TILE_RUNS; first += WAVES * LANES) {
            finish_runs<1>(p, tile, first + lane_id(), 0, 1, [&](u32) INLINE { return out.slot; });
        }
    }
@end

@macro store_finish()
@end
