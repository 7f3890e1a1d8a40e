@# This split-K reduction goes through the workspace, and the last wave to arrive finishes it. Nobody
@# waits for anybody, so no order of workgroups can deadlock.
@takes reduction, store, waves
@import "helpers/zero.tpl"

@macro reduction()
    @call partial_functions()

    // Returns whether this wave now has the accumulators of all of K, and so has to store them.
    DEVICE bool reduce(Accumulators &acc, const Problem &p, const Tile &tile) {
        if (tile.splits == 1) {
            return true;
        }
        @call return_if_outside()
        @if reduction.atomic
            Accumulator *slot = slot_of(p, tile.shared);
            each_vector(acc, [&](Atom<Accumulator> &accumulators, u32 e, u32 own, u32 more) INLINE {
                @for i in range(store.accumulator_vector)
                    atomic_add(slot, own + more\
                    @call plus(i)
                    , accumulators[e\
                    @call plus(i)
                    ]);
                @end
            });
        @else
            write_slot(slot_of(p, tile.slot + tile.split), acc);
        @end
        if (count_arrival(p.counters + (u64)tile.shared\
        @if waves > 1
            ${" "}* ${waves}\
        @end
        ${" "}+ wave_id()) + 1 < tile.splits) {
            return false;
        }
        @if reduction.atomic
            @call read_slot("tile.shared", "=")
        @else
            // The partials are added in the order of K, whoever came last.
            @call read_slot("tile.slot", "=")
            #pragma unroll ${reduction.partials_at_once}
            for (u32 split = 1; split < tile.splits; ++split) {
                @call read_slot("tile.slot + split", "+=")
            }
        @end
        return true;
    }
@end

@macro read_slot(slot, operation)
    each_vector(acc, [&](Atom<Accumulator> &accumulators, u32 e, u32 own, u32 more) INLINE {
        Pack<Accumulator, ${store.accumulator_vector}> partial;
        partial.load(slot_of(p, ${slot}) + own + more);
        @for i in range(store.accumulator_vector)
            accumulators[e\
            @call plus(i)
            ] ${operation} partial.at[${i}];
        @end
        @if operation == "+="
            @call after_adding_partial("accumulators")
        @end
    });
@end

@macro reduce_and_store()
    @call store_if_reduced("p, tile")
@end

@macro reduction_kernel()
    @call zero_kernel()
@end
