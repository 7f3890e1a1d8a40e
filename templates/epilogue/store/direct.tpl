@# Sums go straight from each lane's registers to C.
@import "epilogue/store/registers.tpl"
@import "epilogue/store/turns.tpl"

@macro store_struct()
    constexpr u32 RUNS = ${store.runs}, TURNS = ATOMS_M * HALF_ATOMS * ATOM_SIZE / RUN / RUNS;
    struct EpilogueStore {
        DEVICE EpilogueStore(char *) {}
        static DEVICE u32 number(u32 turn, u32 r) { return (turn * RUNS + r) * RUN; }
        @call register_runs()
        DEVICE void begin(Accumulators &, u32) const {}
        template <class Run>
        DEVICE void finish(const Run &run, Accumulators &acc, const Problem &p, const Tile &tile, u32 turn, u32 r) const {
            Values x;
            take(x, acc, turn, r);
            run.apply(p, tile, x);
            run.store(p, tile, x);
        }
        DEVICE void end(const Problem &, const Tile &, u32) const {}
    };
@end

@macro store_finish()
@end
