@# In this split-K reduction, a second kernel adds the partials that the first left in the workspace.
@takes cluster, halves, has_groups, pointer_arrays, reduction, store
@macro reduction()
    @call partial_functions()

    // Returns whether this wave has the accumulators of all of K, and so has to store them.
    DEVICE bool reduce(Accumulators &acc, const Problem &p, const Tile &tile) {
        if (tile.splits == 1) {
            return true;
        }
        @call return_if_outside()
        write_slot(slot_of(p, tile.slot + tile.split), acc);
        return false;
    }

    // The second kernel has TILE_WORKGROUPS for each split tile.
    constexpr u32 SUM_THREADS = ${reduction.threads}, TILE_WORKGROUPS = ${reduction.workgroups};

    // Adds up the partials of a thread's vector${reduction.vectors > 1 ? "s" : ""} in the order of K, and finishes ${reduction.vectors > 1 ? "them" : "it"}.
    DEVICE void sum_partials(const Problem &p, const Tile &tile, u32 number) {
        constexpr u32 COUNT = ${reduction.vectors}, VALUES = ${halves > 1 ? "HALVES * " : ""}C_VECTOR, READS = VALUES / READ_VECTOR;
        // The loads of SPLITS_AT_ONCE partials are in flight together.
        constexpr u32 SPLITS_AT_ONCE = ${reduction.splits_at_once}, SPLIT_READS = ${reduction.vectors > 1 ? "COUNT * " : ""}READS;
        const Position at[] = {vector_position(number)\
        @for r in range(1, reduction.vectors)
            , vector_position(number + ${r * reduction.workgroups * reduction.threads})\
        @end
        };
        Accumulator totals[SPLIT_READS * READ_VECTOR] = {};
        #pragma unroll 1
        for (u32 first = 0; first < tile.splits; first += SPLITS_AT_ONCE) {
            Pack<Accumulator, READ_VECTOR> partials[SPLITS_AT_ONCE * SPLIT_READS] = {};
            #pragma unroll
            for (u32 i = 0; i < SPLITS_AT_ONCE * SPLIT_READS; ++i) {
                const Position own = at[${reduction.vectors > 1 ? "i / READS % COUNT" : "0"}];
                load_partial(partials[i], slot_of(p, tile.slot + first), lesser(tile.splits - first, SPLITS_AT_ONCE), i / SPLIT_READS,
                             value_in_slot(own, i % READS * READ_VECTOR), own.m < tile.size_m && own.n < tile.size_n);
            }
            @call after_loading_partials()
            #pragma unroll
            for (u32 i = 0; i < SPLITS_AT_ONCE * SPLIT_READS * READ_VECTOR; ++i) {
                totals[i % (SPLIT_READS * READ_VECTOR)] += partials[i / READ_VECTOR].at[i % READ_VECTOR];
            }
        }
        Values x;
        @for r in range(reduction.vectors)
            @if halves * store.vector > 1
                #pragma unroll
                for (u32 i = 0; i < VALUES; ++i) {
                    x[i] = totals[i\
                    @call plus(r * halves * store.vector)
                    ];
                }
            @else
                x[0] = totals[${r}];
            @end
            finish_at(p, tile, at[${r}], x);
        @end
    }
@end

@macro reduce_and_store()
    @call store_if_reduced("p, tile")
@end

@macro reduction_kernel()
    // This runs after the kernel above.
    @call plain_head(reduction.name, reduction.threads)
        @call invite_launch()
        const u32 shared = workgroup_id() / TILE_WORKGROUPS, number = workgroup_id() % TILE_WORKGROUPS * SUM_THREADS + thread_id();
        @if has_groups or len(pointer_arrays) > 0
            @call await_launch()
        @end
        const Tile tile = shared_tile(p, ${cluster.size > 1 ? "shared / CLUSTER, shared % CLUSTER" : "shared"});
        @if not has_groups and len(pointer_arrays) == 0
            @call await_launch()
        @end
        if (tile.splits > 1 && tile.size_m > 0 && tile.size_n > 0) {
            sum_partials(p, tile, number);
        }
    }
@end
