@# Where several sets of waves share a K tile, the first set adds up the accumulators of all, in LDS.
@takes k_waves, store, wave_partials_start
@macro wave_reduction()
    // Returns whether this wave now has the accumulators of all sets. They are added in the order of the sets.
    DEVICE bool add_wave_sets(Accumulators &acc, char *lds) {
        constexpr u32 VECTOR = ${store.accumulator_vector}, WAVE_VECTORS = LANES * VECTOR;
        constexpr u32 START = ${wave_partials_start};
        Accumulator *own = (Accumulator *)(lds + START) + wave_id() % SET_WAVES * (SLOT / SET_WAVES) + lane_id() * VECTOR;
        u32 number = 0;
        if (wave_set() > 0) {
            each_vector(acc, [&](Atom<Accumulator> &accumulators, u32 e, u32, u32) INLINE {
                accumulator_vector(accumulators, e).store(own + (wave_set() - 1) * SLOT + number++ * WAVE_VECTORS);
            });
        }
        barrier();
        if (wave_set() > 0) {
            return false;
        }
        each_vector(acc, [&](Atom<Accumulator> &accumulators, u32 e, u32, u32) INLINE {
            @within unrolled("other", "K_WAVES - 1", k_waves - 1)
                Pack<Accumulator, VECTOR> partial;
                partial.load(own + other * SLOT + number * WAVE_VECTORS);
                @call take_vector("+=", "partial")
            @end
            ++number;
        });
        return true;
    }
@end

@macro finish_tile()
    @if k_waves > 1
        if (add_wave_sets(acc, lds)) {
            @call reduce_and_store()
        }
    @else
        @call reduce_and_store()
    @end
@end
