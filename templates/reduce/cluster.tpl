@# Tiles whose K is shared among the workgroups of one cluster. Each warp's sums have a home in one of
@# them, to whose LDS all send their parts.
@macro cluster_reduction()
    constexpr u32 QUADS = ATOMS_M * ATOMS_N * ATOM_SIZE / 4, PARTIAL_BYTES = QUADS * LANES * 16; // of a warp

    // Visits this lane's sums in fours, each with its place in a part.
    template <class Visit> DEVICE void each_quad(Accumulators &acc, Visit visit) {
        #pragma unroll
        for (u32 quad = 0; quad < QUADS; ++quad) {
            const u32 atom = quad * 4 / ATOM_SIZE;
            visit(&acc[atom / ATOMS_N][atom % ATOMS_N][quad * 4 % ATOM_SIZE], quad * LANES * 16);
        }
    }

    DEVICE u32 in_workgroup(u32 rank, u32 address) {
        asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
        return address;
    }

    // Whether this warp now has whole sums, and so has to store them.
    DEVICE bool join(Accumulators &acc, const Tile &tile, const Pipeline &pipe, char *lds) {
        if (tile.parts == 1) {
            return true;
        }
        // After this, nobody needs the stages any more.
        asm volatile("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;" ::: "memory");
        if (wave_m() >= tile.size_m || wave_n() >= tile.size_n) {
            return false; // all of its sums lie outside C
        }
        const u32 home = wave_id() % tile.parts;
        char *parts = lds + (wave_id() - home) * PARTIAL_BYTES + lane_id() * 16, *own = parts + tile.part * PARTIAL_BYTES;
        if (home != tile.part) {
            const u32 rank = home${cluster.size > 1 ? " * CLUSTER + workgroup_id() % CLUSTER" : ""};
            const u32 to = in_workgroup(rank, lds_address(own)), met = in_workgroup(rank, pipe.met());
            each_quad(acc, [&](Accumulator *accumulators, u32 place) {
                asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [%0], {%2, %3, %4, %5}, [%1];"
                             :: "r"(to + place), "r"(met), "r"(bit_cast<u32>(accumulators[0])), "r"(bit_cast<u32>(accumulators[1])),
                                "r"(bit_cast<u32>(accumulators[2])), "r"(bit_cast<u32>(accumulators[3])) : "memory");
            });
            return false;
        }
        if (elected()) {
            asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(pipe.met()), "r"((tile.parts - 1) * PARTIAL_BYTES) : "memory");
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
        await(pipe.met(), 0);
        #pragma unroll 1
        for (u32 part = 0; part < tile.parts; ++part) { // in the order of K
            each_quad(acc, [&](Accumulator *accumulators, u32 place) {
                Pack<Accumulator, 4> quad;
                quad.load(parts + part * PARTIAL_BYTES + place);
                #pragma unroll
                for (u32 e = 0; e < 4; ++e) {
                    accumulators[e] += quad.at[e];
                }
            });
        }
        return true;
    }
@end
