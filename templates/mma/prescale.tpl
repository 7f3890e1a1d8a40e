@# For a target whose f16 instructions flush subnormal inputs.
@takes a, atoms, batch_invariant, transposed
@macro prescale_functions()
    // The f16 instruction takes a subnormal input for zero. Times 2^10 none is subnormal, so fragments are
    // scaled by that, and the accumulators by 2^-20 in the end. A lane with values near 64 or above would
    // overflow, and stays as it is. Such a fragment goes through the f32 instruction, at a quarter of the speed.
    using Halves = Vector<_Float16, 2>;
    constexpr float PRESCALE = 1024;
    constexpr u32 PAIRS = ${a.reader.elements / 2};
    using PairBits = Vector<u32, PAIRS>;
    struct Prescaled {
        PairBits bits;
        u64 large; // These lanes are not scaled.
    };

    template <class Fragment> DEVICE Prescaled prescale(const Fragment &fragment) {
        struct Pairs { Halves at[PAIRS]; } x = bit_cast<Pairs>(fragment);
        const Halves squares = x.at[0] * x.at[0] + x.at[1] * x.at[1]${a.reader.elements > 4 ? " + x.at[2] * x.at[2] + x.at[3] * x.at[3]" : ""};
        const bool large = !(squares.x + squares.y < (_Float16)4000);
        const Halves factor = bit_cast<Halves>(large ? 0x3c003c00 : 0x64006400); // That is 1 or PRESCALE.
        #pragma unroll
        for (u32 i = 0; i < PAIRS; ++i) {
            x.at[i] *= factor;
        }
        return {bit_cast<PairBits>(x), lanes_where(large)};
    }

    // What is opaque keeps the work of the rare path inside it.
    DEVICE bool has_lane(u64 lanes) { return opaque_mask(lanes) >> opaque(thread_id()) % LANES & 1; }

    DEVICE void mma_in_f32(Atom<float> &accumulators, const Prescaled &a, const Prescaled &b) {
        await_mma(); // Accumulators pass from one MFMA to the next without a wait only if both are the same instruction.
        @if batch_invariant
            // A row must not be summed otherwise because of its neighbours, so only its large lanes move.
            const bool moves = has_lane(a.large) || b.large != 0;
            if (b.large == 0) {
                const PairBits rest = moves ? PairBits{} : a.bits;
                mma(accumulators, ${transposed ? "b.bits, rest" : "rest, b.bits"});
                await_mma();
            }
        @end
        const float a_factor = has_lane(a.large) ? PRESCALE : ${batch_invariant ? "moves" : "1"}, b_factor = has_lane(b.large) ? PRESCALE : 1;
        #pragma unroll
        for (u32 i = 0; i < PAIRS; ++i) {
            const Halves a_pair = bit_cast<Halves>(opaque(a.bits[i])), b_pair = bit_cast<Halves>(opaque(b.bits[i]));
            #pragma unroll
            for (u32 e = 0; e < 2; ++e) {
                const float x = a_pair[e] * a_factor, y = b_pair[e] * b_factor;
                mma_of_floats(accumulators, ${transposed ? "y, x" : "x, y"});
            }
            keep_order();
        }
        await_mma();
    }

    // With an `else`, clang would give the accumulators other registers at every multiply.
    DEVICE void mma_prescaled(Atom<float> &accumulators, const Prescaled &${transposed ? "b" : "a"}, const Prescaled &${transposed ? "a" : "b"}) {
        const u64 large = a.large | b.large;
        if (RARELY(large != 0)) {
            mma_in_f32(accumulators, a, b);
        }
        if (!RARELY(opaque_mask(large) != 0)) {
            mma(accumulators, ${transposed ? "b.bits, a.bits" : "a.bits, b.bits"});
        }
    }

    DEVICE void undo_prescaling(Accumulators &acc) {
        @within unrolled("number", "ATOMS_M * ATOMS_N", atoms.m * atoms.n)
            const u32 i = number / ATOMS_N, j = number % ATOMS_N;
            acc[i][j] *= 1 / (PRESCALE * PRESCALE);
            hold(acc[i][j]); // Otherwise clang makes a second set of accumulators.
            keep_order();
        @end
    }
@end
