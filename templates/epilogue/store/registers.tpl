@# Runs as the matrix instruction leaves them in a lane. The exit defines number(), which gives a
@# run's first sum, counted through all atoms.
@macro register_runs()
    static DEVICE Position position(u32 turn, u32 r) {
        const u32 atom = number(turn, r) / ATOM_SIZE, e = number(turn, r) % ATOM_SIZE;
        return {wave_m() + lane_m() + (atom_m(atom / HALF_ATOMS) + element_m(e)), wave_n() + lane_n() + (atom_n(atom) + element_n(e))};
    }
    static DEVICE void take(Values &x, Accumulators &acc, u32 turn, u32 r) {
        const u32 atom = number(turn, r) / ATOM_SIZE, e = number(turn, r) % ATOM_SIZE;
        #pragma unroll
        for (u32 i = 0; i < HALVES * RUN; ++i) {
            auto &accumulators = acc[atom / HALF_ATOMS][atom % HALF_ATOMS + i / RUN * HALF_ATOMS];
            @if separate_accumulators
                // Without this, clang moves every sum out of its accumulation register at once.
                if (e + i % RUN == 0) {
                    asm volatile("" : "+a"(accumulators));
                }
            @end
            x[i / RUN][i % RUN] = accumulators[e + i % RUN];
        }
    }
@end
