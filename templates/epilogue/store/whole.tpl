@# The whole tile goes to LDS, laid out as a slot of partials. Any lane can then finish any vector.
@takes halves, store, waves
@macro store()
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
            finish_at(p, tile, at, x);
        }
    }
@end

@macro store_finish()
@end
