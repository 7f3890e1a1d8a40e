@# Sums change lanes in LDS, a patch at a time, so that each lane gets long runs and a wave whole
@# cache lines. A wave's patches are its own, so it waits for no other.
@import "epilogue/store/turns.tpl"

@macro store_struct()
    @call wave_barrier_function()
    constexpr u32 CSHUFFLE_M = ${store.cshuffle_tile.m}, CSHUFFLE_N = ${store.cshuffle_tile.n}, CSHUFFLE_BYTES = CSHUFFLE_M * CSHUFFLE_N * sizeof(Accumulator);
    constexpr u32 CSHUFFLE_TILES_N = HALF_ATOMS * ${atom.n} / CSHUFFLE_N, TURNS = ATOMS_M * ${atom.m} / CSHUFFLE_M * CSHUFFLE_TILES_N;
    constexpr u32 LINE_RUNS = CSHUFFLE_${store.inner_label} / RUN, CSHUFFLE_RUNS = CSHUFFLE_M * CSHUFFLE_N / RUN, RUNS = ${store.runs};
    @call swizzle_function("in_cshuffle", store.swizzle)

    struct EpilogueStore {
        char *cshuffle_tiles; // one for each half
        @if store.rotates
            // Writing part of a sector is slow, and C's lines start anywhere. So lanes take each line
            // from its first aligned run on, and wrap around to its start.
            static constexpr u32 RUN_BYTES = RUN * ${c.type.bytes}, SECTOR_BYTES = 32;
            u32 corner, pitch; // the last bits of addresses
            DEVICE void aim(const Problem &p, const Tile &tile) {
                corner = (u64)(p.c + tile.batch * p.stride_c + tile.${store.outer} * p.ldc + tile.${store.inner});
                pitch = p.ldc * ${c.type.bytes};
            }
            DEVICE u32 rotated(u32 run, u32 line) const { return (run + -(corner + line * pitch) % SECTOR_BYTES / RUN_BYTES) % LINE_RUNS; }
        @end

        DEVICE EpilogueStore(char *lds) : cshuffle_tiles(lds + ${store.lds_start} + wave_id() * HALVES * CSHUFFLE_BYTES) {}
        // Where a turn's patch starts among the wave's atoms, as if they lay side by side.
        static DEVICE Position origin(u32 turn) { return {turn / CSHUFFLE_TILES_N * CSHUFFLE_M, turn % CSHUFFLE_TILES_N * CSHUFFLE_N}; }
        DEVICE Position position(u32 turn, u32 r) const {
            const Position start = origin(turn);
            const u32 run = r * LANES + lane_id();
            Position at = {wave_m() + (atom_m(start.m / ${atom.m}) + start.m % ${atom.m}), wave_n() + (atom_n(start.n / ${atom.n}) + start.n % ${atom.n})};
            at.${store.outer} += ${store.idle_lanes ? "run >= CSHUFFLE_RUNS ? SIZE_" : ""}${store.idle_lanes ? store.outer_label : ""}${store.idle_lanes ? " : " : ""}run / LINE_RUNS;
            at.${store.inner} +=${" "}\
            @if store.rotates
                rotated(run, at.${store.outer}) * RUN;
            @else
                run % LINE_RUNS * RUN;
            @end
            return at;
        }
        DEVICE void begin(Accumulators &acc, u32 turn) const {
            constexpr u32 DOWN = (CSHUFFLE_M + ${atom.m - 1}) / ${atom.m}, ACROSS = (CSHUFFLE_N + ${atom.n - 1}) / ${atom.n}, ACCUMULATOR_RUN = ${store.accumulator_run};
            const Position start = origin(turn);
            #pragma unroll
            for (u32 atom = 0; atom < HALVES * DOWN * ACROSS; ++atom) {
                const u32 h = atom / ACROSS / DOWN, i = start.m / ${atom.m} + atom / ACROSS % DOWN, j = start.n / ${atom.n} + atom % ACROSS;
                auto &accumulators = acc[i][j + h * HALF_ATOMS];
                @if separate_accumulators
                    asm volatile("" : "+a"(accumulators)); // or clang moves all sums out of their registers at once
                @end
                #pragma unroll
                for (u32 e = 0; e < ATOM_SIZE; e += ACCUMULATOR_RUN) {
                    const u32 m = i * ${atom.m} + element_m(e) - start.m, n = j * ${atom.n} + element_n(e) - start.n;
                    if (m < CSHUFFLE_M && n < CSHUFFLE_N) {
                        accumulator_run(accumulators, e).store(cshuffle_tiles + h * CSHUFFLE_BYTES + in_cshuffle(lane_${store.outer}(), lane_${store.inner}() * sizeof(Accumulator), ${store.outer}, ${store.inner} * sizeof(Accumulator)));
                    }
                }
            }
            wave_barrier();
        }
        template <class Run>
        DEVICE void finish(const Run &run, Accumulators &, const Problem &p, const Tile &tile, u32${store.rotates ? " turn" : ""}, u32 r) const {
            constexpr u32 READ = RUN * sizeof(Accumulator) < 16 ? RUN : 16 / sizeof(Accumulator);
            const u32 own = lane_id()${store.idle_lanes ? " % CSHUFFLE_RUNS" : ""}, more = r * LANES;
            Values x;
            #pragma unroll
            for (u32 i = 0; i < HALVES * RUN; i += READ) {
                Pack<Accumulator, READ> accumulators;
                @if store.rotates
                    const u32 column = rotated(own + more, position(turn, r).${store.outer}) * RUN + i % RUN;
                    accumulators.load(cshuffle_tiles + i / RUN * CSHUFFLE_BYTES + in_cshuffle(own / LINE_RUNS, column * sizeof(Accumulator), more / LINE_RUNS));
                @else
                    accumulators.load(cshuffle_tiles + i / RUN * CSHUFFLE_BYTES + in_cshuffle(own / LINE_RUNS, (own % LINE_RUNS * RUN + i % RUN) * sizeof(Accumulator),
                                                                         more / LINE_RUNS, more % LINE_RUNS * RUN * sizeof(Accumulator)));
                @end
                #pragma unroll
                for (u32 e = 0; e < READ; ++e) {
                    x[i / RUN][i % RUN + e] = accumulators.at[e];
                }
            }
            run.apply(p, tile, x);
            run.store(p, tile, x);
        }
        DEVICE void end(const Problem &, const Tile &, u32) const { wave_barrier(); }
    };
@end

@macro store_finish()
@end
