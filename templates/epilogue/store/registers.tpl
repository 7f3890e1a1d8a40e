@# Runs as the matrix instruction leaves them in a lane. The exit defines number(), which gives a
@# run's first sum, counted through all atoms.
@macro register_runs()
    static DEVICE Position position(u32 turn, u32 r) {
        const u32 atom = number(turn, r) / SUMS, e = number(turn, r) % SUMS;
        return {wave_m() + lane_m() + (atom_m(atom / HALF_ATOMS) + sum_m(e)), wave_n() + lane_n() + (atom_n(atom) + sum_n(e))};
    }
    static DEVICE void take(Values &x, Accumulators &acc, u32 turn, u32 r) {
        const u32 atom = number(turn, r) / SUMS, e = number(turn, r) % SUMS;
        #pragma unroll
        for (u32 i = 0; i < HALVES * RUN; ++i) {
            auto &sums = acc[atom / HALF_ATOMS][atom % HALF_ATOMS + i / RUN * HALF_ATOMS];
            @if separate_accumulators
                // Without this, clang moves every sum out of its accumulation register at once.
                if (e + i % RUN == 0) {
                    asm volatile("" : "+a"(sums));
                }
            @end
            x[i / RUN][i % RUN] = sums[e + i % RUN];
        }
    }
@end
