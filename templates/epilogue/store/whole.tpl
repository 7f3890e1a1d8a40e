@# The whole tile goes to LDS, laid out as a slot of partials. Any lane can then finish any vector.
@takes halves, store, totals, waves
@macro store()
    @if len(totals.sums) > 0
        @call finish_with_sums()

    @end
    struct EpilogueStore {
        Accumulator *slot;
        DEVICE EpilogueStore(char *lds) : slot((Accumulator *)lds) {}
    };

    DEVICE void store_tile(EpilogueStore &out, Accumulators &acc, const Problem &p, const Tile &tile) {
        write_slot(out.slot, acc);
        barrier();
        #pragma unroll 1
        for (u32 first = wave_id() * LANES; first < SIZE_M * SIZE_N / C_VECTOR; first += ${waves} * LANES) {
            const Position at = vector_position(first + lane_id());
            Values x = {};
            if (at.m < tile.size_m && at.n < tile.size_n) {
                Pack<Accumulator, READ_VECTOR> accumulators;
                @for part in range(halves * store.vector / store.read_vector)
                    accumulators.load(out.slot + value_in_slot(at, ${part * store.read_vector}));
                    unpack(&x[${part * store.read_vector}], accumulators);
                @end
            }
            @if len(totals.sums) == 0
                finish_at(p, tile, at, x);
            @elif store.may_end_inside
                ends_inside_access(p, tile) ? finish_and_sum<${store.least_access}>(p, tile, first / LANES, x) : finish_and_sum<${store.access}>(p, tile, first / LANES, x);
            @else
                finish_and_sum<${store.access}>(p, tile, first / LANES, x);
            @end
        }
    }
@end

@macro finish_with_sums()
    // For the sums, the vectors that a wave finishes at once make a subtile.
    constexpr u32 CSHUFFLE_M = ${store.cshuffle_tile.m}, CSHUFFLE_N = ${store.cshuffle_tile.n}, ROW_VECTORS = CSHUFFLE_N / C_VECTOR;
    DEVICE Position position(u32 subtile, u32 v) { return vector_position((subtile + v) * LANES + lane_id()); }
    @call strip_functions_of_sums()
    template <u32 WIDTH> DEVICE void finish_and_sum(const Problem &p, const Tile &tile, u32 subtile, Values &x) {
        const Position at = position(subtile, 0);
        @call finish_vector("WIDTH")
        @call write_strips(false, "0")
        @call write_strips(true, "0")
    }
@end

@macro store_finish()
@end
