@# Results of 16 bits are finished in registers, a strip of an atom in each turn, and stmatrix writes
@# them to a patch of LDS.
@import "epilogue/store/registers.tpl"
@import "epilogue/store/turns.tpl"

@macro strips()
    // An atom is 16 x SPAN, and a strip 16 x STRIP of it. The last strip may overlap the one before.
    constexpr u32 SPAN = 2 * ATOM_SIZE, STRIP = ${store.strip}, STRIPS = (SPAN + STRIP - 1) / STRIP;
    constexpr u32 RUNS = STRIP / 2 / RUN, TURNS = ATOMS_M * HALF_ATOMS * STRIPS;
@end

@macro pair_functions()
    u32 pairs[TURNS][STRIP / 4];
    @if store.run == 1
        Real both[2];
    @end

    static DEVICE u32 strip_start(u32 turn) { return lesser(turn % STRIPS * STRIP, SPAN - STRIP); }
    static DEVICE u32 number(u32 turn, u32 r) { return turn / STRIPS * ATOM_SIZE + strip_start(turn) / 2 + r * RUN; }
    @call register_runs()
    DEVICE void begin(Accumulators &, u32) const {}
    template <class Run>
    DEVICE void finish(const Run &run, Accumulators &acc, const Problem &p, const Tile &tile, u32 turn, u32 r) {
        Values x;
        take(x, acc, turn, r);
        run.apply(p, tile, x);
        @if store.run == 1
            both[r % 2] = x[0][0];
            if (r % 2 == 1) {
                pairs[turn][r / 2] = round_to_${c.type.name}<2>(both).pieces[0];
            }
        @else
            pairs[turn][r] = round_to_${c.type.name}<2>(x[0]).pieces[0];
        @end
    }
    // Writes a strip in squares of 16 x 16. `place` gives this lane's address for each.
    template <class Place> DEVICE void write_strip(u32 turn, Place place) const {
        #pragma unroll
        for (u32 square = 0; square < STRIP / 16; ++square) {
            const u32 *own = pairs[turn] + 4 * square;
            asm volatile("stmatrix.sync.aligned.m8n8.x4${store.run == 1 ? ".trans" : ""}.shared.b16 [%0], {%1, %2, %3, %4};"
                         :: "r"(place(square)), "r"(own[0]), "r"(own[1]), "r"(own[2]), "r"(own[3]) : "memory");
        }
    }
@end
