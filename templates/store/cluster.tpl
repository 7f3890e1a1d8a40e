@# The workgroups that share a tile are one cluster. Each leaves its part in its own LDS, and then
@# adds up and finishes a share of the tile from all of them.
@macro store()
    @call sum_run_function()

    @call slot_functions()

    @call finish_function()

    DEVICE void cluster_barrier() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

    struct Exit {
        Sum *slot;
        DEVICE Exit(char *lds) : slot((Sum *)lds) {}
    };

    DEVICE void store_tile(Exit &exit, Accumulators &acc, const Problem &p, const Tile &tile) {
        constexpr u32 TILE_RUNS = SIZE_M * SIZE_N / RUN;
        asm volatile("bar.sync 1, %0;" ::"n"(CONSUMERS * LANES) : "memory"); // nobody needs the stages any more
        each_run(acc, [&](Atom<Sum> &sums, u32 e, u32 own, u32 more) { sum_run(sums, e).store(exit.slot + own + more); });
        cluster_barrier();
        const auto part_at = [&](u32 part) {
            const Sum *slot;
            asm("mapa.u64 %0, %1, %2;" : "=l"(slot) : "l"(exit.slot), "r"(${cluster.size > 1 ? "part * CLUSTER + workgroup_id() % CLUSTER" : "part"}));
            return slot;
        };
        if (tile.size_m > 0 && tile.size_n > 0) {
            for (u32 first = (wave_id() * tile.parts + tile.part) * LANES; first < TILE_RUNS; first += CONSUMERS * tile.parts * LANES) {
                finish_run(p, tile, first + lane_id(), part_at);
            }
        }
        // This workgroup's LDS has to last until all have read it.
        asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
    }
@end

@macro exit_finish()
@end
