@# Accumulators change lanes in LDS, a CShuffle tile at a time, so that each lane gets long vectors
@# and a wave whole cache lines. A wave's CShuffle tiles are its own, so it waits for no other.
@takes accumulators, atom, half_atoms, halves, store, totals
@import "epilogue/store/subtiles.tpl"

@macro store()
    // A subtile is a CShuffle tile${halves > 1 ? " from each half" : ""}, of which each lane finishes VECTORS vectors.
    constexpr u32 CSHUFFLE_M = ${store.cshuffle_tile.m}, CSHUFFLE_N = ${store.cshuffle_tile.n}, CSHUFFLE_BYTES = CSHUFFLE_M * CSHUFFLE_N * sizeof(Accumulator);
    constexpr u32 SUBTILES = ${store.subtiles}, SUBTILES_N = ${half_atoms} * ${atom.n} / CSHUFFLE_N;
    constexpr u32 VECTORS = ${store.vectors}, ROW_VECTORS = CSHUFFLE_${store.inner_label} / C_VECTOR, CSHUFFLE_VECTORS = CSHUFFLE_M * CSHUFFLE_N / C_VECTOR;
    @call swizzle_function("in_cshuffle", store.swizzle)

    @if len(totals.sums) > 0
        @call strip_functions_of_sums()

    @end
    struct EpilogueStore {
        @call totals_member()
        char *cshuffle_tile;

        DEVICE EpilogueStore(char *lds) : cshuffle_tile(lds\
        @if store.lds_start > 0
            ${" "}+ ${store.lds_start}\
        @end
        ${" "}+ wave_id() * ${halves > 1 ? "HALVES * " : ""}CSHUFFLE_BYTES) {}
        // Gives the start of a subtile among the wave's atoms, as if they lay side by side.
        static DEVICE Position origin(u32 subtile) { return {subtile / SUBTILES_N * CSHUFFLE_M, subtile % SUBTILES_N * CSHUFFLE_N}; }
        DEVICE Position position(u32 subtile, u32 v) const {
            const Position start = origin(subtile);
            const u32 number = v * LANES + ${store.places_late ? "thread_id_here() % LANES" : "lane_id()"};
            Position at = {wave_m() + (atom_m(start.m / ${atom.m}) + start.m % ${atom.m}), wave_n() + (atom_n(start.n / ${atom.n}) + start.n % ${atom.n})};
            @if store.idle_lanes
                at.${store.outer} += number >= CSHUFFLE_VECTORS ? SIZE_${store.outer_label} : number / ROW_VECTORS;
            @else
                at.${store.outer} += number / ROW_VECTORS;
            @end
            at.${store.inner} += number % ROW_VECTORS * C_VECTOR;
            return at;
        }
        // Writes the part of atom (i, j) that lies in the subtile at `start`.
        DEVICE void write_atom(Atom<Accumulator> &accumulators, u32 i, u32 j, Position start${halves > 1 ? ", u32 half" : ""}) const {
            @call hold_accumulators("accumulators", "", false)
            @if accumulators > store.accumulator_vector
                #pragma unroll
                for (u32 e = 0; e < ATOM_SIZE; e += ${store.accumulator_vector}) {
                    @call write_accumulators("e")
                }
            @else
                @call write_accumulators("0")
            @end
        }
        DEVICE void begin(Accumulators &acc, u32 subtile) const {
            constexpr u32 DOWN = ${store.cshuffle_atoms.m}, ACROSS = ${store.cshuffle_atoms.n};
            const Position start = origin(subtile);
            @if halves * store.cshuffle_atoms.m * store.cshuffle_atoms.n > 1
                #pragma unroll
                for (u32 atom = 0; atom < ${halves > 1 ? "HALVES * " : ""}DOWN * ACROSS; ++atom) {
                    const u32 i = start.m / ${atom.m} + atom / ACROSS % DOWN, j = start.n / ${atom.n} + atom % ACROSS${halves > 1 ? ", half = atom / ACROSS / DOWN" : ""};
                    write_atom(acc[i][j${halves > 1 ? " + half * HALF_ATOMS" : ""}], i, j, start${halves > 1 ? ", half" : ""});
                }
            @else
                const u32 i = start.m / ${atom.m}, j = start.n / ${atom.n};
                write_atom(acc[i][j], i, j, start);
            @end
            wave_barrier();
        }
        // Reads from vector v, starting at its value number i.
        DEVICE void read(Values &x, u32 v, u32 i) const {
            const u32 own = lane_id()${store.idle_lanes ? " % CSHUFFLE_VECTORS" : ""}, more = v * LANES;
            Pack<Accumulator, READ_VECTOR> accumulators;
            accumulators.load(cshuffle_tile${halves > 1 ? " + i / C_VECTOR * CSHUFFLE_BYTES" : ""} + in_cshuffle(own / ROW_VECTORS, (own % ROW_VECTORS * C_VECTOR + i${halves > 1 ? " % C_VECTOR" : ""}) * sizeof(Accumulator),
                                                          more / ROW_VECTORS, more % ROW_VECTORS * C_VECTOR * sizeof(Accumulator)));
            unpack(x + i, accumulators);
        }
        @call finish_head(" const")
            Values x;
            @for part in range(halves * store.vector / store.read_vector)
                read(x, v, ${part * store.read_vector});
            @end
            @call apply_epilogue()
            vector.write(p, tile, x);
            @call write_strips(false, "v")
        }
        DEVICE void end(const Problem &p, const Tile &tile, u32 subtile) const {
            @call write_strips(true, "0")
            wave_barrier();
        }
    };

    @call store_by_subtiles(true, true)
@end

@macro write_accumulators(e)
    const u32 m = i * ${atom.m} + element_m(${e}) - start.m, n = j * ${atom.n} + element_n(${e}) - start.n;
    if (m < CSHUFFLE_M && n < CSHUFFLE_N) {
        const u32 byte = in_cshuffle(lane_${store.outer}(), lane_${store.inner}() * sizeof(Accumulator), ${store.outer}, ${store.inner} * sizeof(Accumulator));
        accumulator_vector(accumulators, ${e}).store(cshuffle_tile${halves > 1 ? " + half * CSHUFFLE_BYTES" : ""} + byte);
    }
@end

@macro store_finish()
@end
