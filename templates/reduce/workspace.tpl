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
        u32 *counter = p.counters + (u64)tile.shared${waves > 1 ? " * " : ""}${waves > 1 ? waves : ""} + wave_id();
        @if reduction.atomic
            @call add_atomically()
        @else
            @call add_in_order()
        @end
        return true;
    }
@end

@macro add_atomically()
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
    if (count_arrival(counter) + 1 < tile.splits) {
        return false;
    }
    each_vector(acc, [&](Atom<Accumulator> &accumulators, u32 e, u32 own, u32 more) INLINE {
        Pack<Accumulator, ${store.accumulator_vector}> total;
        total.load(slot + own + more);
        @call take_vector("=", "total")
    });
@end

@macro add_in_order()
    using Partial = Pack<Accumulator, ${store.accumulator_vector}>;
    // Only the same lane of another workgroup reads a partial, so a wave's vectors lie side by side.
    constexpr u32 VECTOR = ${store.accumulator_vector}, WAVE_VECTORS = LANES * VECTOR;
    const u32 own = wave_id() * (LANES * ATOMS_M * ATOMS_N * ATOM_SIZE) + lane_id() * VECTOR;
    u32 number = 0;
    each_vector(acc, [&](Atom<Accumulator> &accumulators, u32 e, u32, u32) INLINE {
        publish_partial(accumulator_vector(accumulators, e), slot_of(p, tile.slot + tile.split), own, number++ * WAVE_VECTORS);
    });
    if (!arrives_last(counter, tile.splits)) {
        return false;
    }
    each_vector(acc, [&](Atom<Accumulator> &accumulators, u32 e, u32, u32) INLINE {
        const Partial zero = {};
        @call take_vector("=", "zero")
    });
    // The partials are added in the order of K, whoever came last. The loads of so many are in flight together.
    constexpr u32 AT_ONCE = ${reduction.partials_at_once};
    #pragma unroll 1
    for (u32 first = 0; first < tile.splits; first += AT_ONCE) {
        number = 0;
        each_vector(acc, [&](Atom<Accumulator> &accumulators, u32 e, u32, u32) INLINE {
            const u32 more = number++ * WAVE_VECTORS;
            @within unrolled("i", "AT_ONCE", reduction.partials_at_once)
                const Partial partial = collect_partial<Partial>(slot_of(p, tile.slot + first + i), own, more, i == 0 || first + i < tile.splits);
                @call take_vector("+=", "partial")
            @end
            @call after_adding_partial("accumulators")
        });
    }
@end

@macro reduce_and_store()
    @call store_if_reduced("p, tile")
@end

@macro reduction_kernel()
    @call zero_kernel()
@end
