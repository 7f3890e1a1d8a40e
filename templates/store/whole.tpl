@# The whole tile goes to LDS, and any lane can then finish any run of it. Where the workgroups that
@# share a tile are one cluster, each adds up and finishes a share from the LDS of all.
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
        @if grid.in_cluster
            asm volatile("bar.sync 1, %0;" ::"n"(WAVES * LANES) : "memory"); // nobody needs the stages any more
        @end
        each_run(acc, [&](Atom<Sum> &sums, u32 e, u32 own, u32 more) INLINE { sum_run(sums, e).store(exit.slot + own + more); });
        @if grid.in_cluster
            @call finish_in_cluster()
        @else
            barrier();
            #pragma unroll 1
            for (u32 first = wave_id() * LANES; first < TILE_RUNS; first += WAVES * LANES) {
                finish_runs<1>(p, tile, first + lane_id(), 0, 1, [&](u32) INLINE { return exit.slot; });
            }
        @end
    }
@end

@macro finish_in_cluster()
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
    const auto part_at = [&](u32 part) {
        const Sum *slot;
        asm("mapa.u64 %0, %1, %2;" : "=l"(slot) : "l"(exit.slot), "r"(${cluster.size > 1 ? "part * CLUSTER + workgroup_id() % CLUSTER" : "part"}));
        return slot;
    };
    if (tile.size_m > 0 && tile.size_n > 0) {
        const u32 apart = WAVES * tile.parts * LANES;
        #pragma unroll 1
        for (u32 first = (wave_id() * tile.parts + tile.part) * LANES; first < TILE_RUNS; first += ${store.runs} * apart) {
            finish_runs<${store.runs}>(p, tile, first + lane_id(), apart, tile.parts, part_at);
        }
    }
    // This workgroup's LDS has to last until all have read it.
    asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
@end

@macro exit_finish()
@end
