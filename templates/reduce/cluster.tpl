@# This split-K reduction stays among the workgroups of one cluster. Each warp's accumulators have
@# a home in one of them, to whose LDS all write their partials.
@takes cluster
@macro reduction()
    // A warp's partial is QUADS times four accumulators of each lane.
    constexpr u32 QUADS = ATOMS_M * ATOMS_N * ATOM_SIZE / 4, PARTIAL_BYTES = QUADS * LANES * 16;

    // Visits this lane's accumulators in fours, each with its place in a partial.
    template <class Visit> DEVICE void each_quad(Accumulators &acc, Visit visit) {
        #pragma unroll
        for (u32 quad = 0; quad < QUADS; ++quad) {
            const u32 atom = quad * 4 / ATOM_SIZE;
            visit(&acc[atom / ATOMS_N][atom % ATOMS_N][quad * 4 % ATOM_SIZE], quad * LANES * 16);
        }
    }

    // Returns whether this warp now has the accumulators of all of K, and so has to store them.
    DEVICE bool reduce(Accumulators &acc, const Tile &tile, const Pipeline &pipe, char *lds) {
        if (tile.splits == 1) {
            return true;
        }
        cluster_barrier(); // After this, nobody needs the stages any more.
        @call return_if_outside()
        const u32 home = wave_id() % tile.splits;
        char *partials = lds + (wave_id() - home) * PARTIAL_BYTES + lane_id() * 16, *own = partials + tile.split * PARTIAL_BYTES;
        if (home != tile.split) {
            const u32 rank = home${cluster.size > 1 ? " * CLUSTER + workgroup_id() % CLUSTER" : ""};
            const u32 to = remote_address(rank, lds_address(own)), mbarrier = remote_address(rank, pipe.received());
            each_quad(acc, [&](Accumulator *accumulators, u32 place) { store_remotely(to + place, mbarrier, accumulators); });
            return false;
        }
        if (elected()) {
            arrive_expecting(pipe.received(), (tile.splits - 1) * PARTIAL_BYTES);
        }
        each_quad(acc, [&](Accumulator *accumulators, u32 place) {
            Pack<Accumulator, 4> quad;
            #pragma unroll
            for (u32 e = 0; e < 4; ++e) {
                quad.at[e] = accumulators[e];
                accumulators[e] = 0;
            }
            quad.store(own + place);
        });
        await(pipe.received(), 0);
        #pragma unroll 1
        for (u32 split = 0; split < tile.splits; ++split) { // The partials are added in the order of K.
            each_quad(acc, [&](Accumulator *accumulators, u32 place) {
                Pack<Accumulator, 4> quad;
                quad.load(partials + split * PARTIAL_BYTES + place);
                #pragma unroll
                for (u32 e = 0; e < 4; ++e) {
                    accumulators[e] += quad.at[e];
                }
            });
        }
        return true;
    }
@end

@macro reduce_and_store()
    @call store_if_reduced("tile, pipe, lds")
@end

@macro reduction_kernel()
@end
