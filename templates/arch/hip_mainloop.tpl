@# AMD's spelling of what the multistage loop needs.
@takes atoms, grid, pipeline, separate_accumulators, views, uses_agprs
@macro ordering_functions()
    #define RARELY(truth) __builtin_expect(truth, 0)
    // The compiler moves no instruction across this.
    DEVICE void keep_order() { __builtin_amdgcn_sched_barrier(0); }
    // These make the compiler finish an atom here, and keep it in one kind of register.
    template <class T> DEVICE void hold(T &atom) { asm volatile("" : "+${uses_agprs ? "a" : "v"}"(atom)); }
    template <class T> DEVICE void hold_in_vgprs(T &atom) { asm volatile("" : "+v"(atom)); }
    template <class T> DEVICE void hold_words(T &fragment) {
        struct Words { u32 at[sizeof(T) / 4]; };
        auto words = bit_cast<Words>(fragment);
        #pragma unroll
        for (u32 &word : words.at) {
            hold_in_vgprs(word);
        }
        fragment = bit_cast<T>(words);
    }
    DEVICE Bytes16 shifted_down(Bytes16 chunk, u32 bits) { return bit_cast<Bytes16>(bit_cast<unsigned __int128>(chunk) >> bits); }
    // Clang leaves a gap of 19 wait states after an MFMA as it is, where 20 are needed. It does not count this one.
    template <class T> DEVICE void pad_result(T &atom) { asm volatile("s_nop 0" : "+v"(atom)); }
    template <class T> DEVICE void clear_here(T (&acc)[ATOMS_M][ATOMS_N]) {
        keep_order();
        @within unrolled("i", "ATOMS_M * ATOMS_N", atoms.m * atoms.n)
            @if uses_agprs
                Vector<u32, sizeof(T) / 4> words; // Clang would copy one atom of zeros, for which the AGPRs may have no room.
                #pragma unroll
                for (u32 w = 0; w < sizeof(T) / 4; ++w) {
                    u32 zero;
                    asm volatile("v_accvgpr_write_b32 %0, 0${separate_accumulators ? "\\n s_nop 2" : ""}" : "=a"(zero));${separate_accumulators ? " // Clang counts no wait states after this." : ""}
                    words[w] = zero;
                }
                acc[i / ATOMS_N][i % ATOMS_N] = bit_cast<T>(words);
            @end
            hold(acc[i / ATOMS_N][i % ATOMS_N]);
        @end
        keep_order();
    }
    template <class T> DEVICE const T *computed_once(const T *pointer) { return pointer; } // Clang needs no hint.
    // The compiler cannot see through these, and so moves no work that depends on them.
    DEVICE u32 opaque(u32 word) { asm volatile("" : "+v"(word)); return word; }
    // If a variable is read narrow both before the loop and in it, clang carries it narrow, and widens it at each use.
    DEVICE u32 as_word(u32 narrow, bool before_loop) {
        if (before_loop) {
            asm("" : "+v"(narrow));
        }
        return narrow;
    }
    DEVICE u64 opaque_mask(u64 lanes) { asm volatile("" : "+s"(lanes)); return lanes; }
    // A packed instruction names two registers even for one factor, and would wait for any load into the second.
    DEVICE Vector<float, 2> in_both_halves(float factor) { Vector<float, 2> pair = factor; asm("" : "+v"(pair)); return pair; }
    DEVICE u64 lanes_where(bool truth) { return __builtin_amdgcn_uicmp(truth, 0, NOT_EQUAL); }
    // If clang could follow k, it would keep its half in vector registers and loop over their lanes for each load.
    // If it knew where the loop ends, it would rotate that and spill.
    @if not views.pointer
        DEVICE Index opaque_k(Index k) { asm("" : "+s"(k)); return k; }
    @elif views.buffer
        @# Beside a pointer for each lane, clang may move k to a vector register, and then fails at "+s".
        DEVICE Index opaque_k(Index k) { asm("" : "+v"(k)); return __builtin_amdgcn_readfirstlane(k); }
    @else
        DEVICE Index opaque_k(Index k) { return k; }
    @end
    // Clang keeps this copy in its place. It would make a plain one of the value that is loaded next, and wait for that.
    DEVICE u32 copy_of(u32 word) { return __builtin_amdgcn_perm(word, word, 0x03020100); }
    DEVICE u32 in_sgpr(u32 word) { return __builtin_amdgcn_readfirstlane(word); }
    // A long epilogue can make clang work the tile out in vector registers. Each buffer load would then loop over the lanes.
    DEVICE Tile in_sgprs(Tile tile) {
        tile.m = in_sgpr(opaque(tile.m));
        tile.n = in_sgpr(opaque(tile.n));
        tile.batch = in_sgpr(opaque(tile.batch));
        @if grid.shares
            tile.k = in_sgpr(opaque(tile.k));
            tile.depth = in_sgpr(opaque(tile.depth));
        @end
        return tile;
    }
    // An instruction's offset does not reach every stage. Clang cannot see that this changes nothing,
    // so it works the address out before the loop, and not each time again.
    DEVICE const char *in_register(const char *address) {
        using Local = const __attribute__((address_space(3))) char *;
        const u32 bits = (u64)(Local)address;
        return (const char *)(Local)(u64)__builtin_amdgcn_perm(bits, bits, 0x03020100);
    }
    // Of the waves on a SIMD, the one with the highest priority issues first.
    template <int LEVEL> DEVICE void set_priority() { __builtin_amdgcn_s_setprio(LEVEL); }
    @call loop_waits()
@end

@macro buffer_view()
    @for width in views.loads
        INTRINSIC Bytes${width.bytes} buffer_load${width.bytes}(Descriptor, u32 lane_offset, u32 wave_offset, u32 policy)
            __asm("llvm.amdgcn.raw.buffer.load.${width.llvm}");
    @end
    @if views.loads_12
        INTRINSIC Vector<u32, 3> buffer_load12(Descriptor, u32 lane_offset, u32 wave_offset, u32 policy)
            __asm("llvm.amdgcn.raw.buffer.load.v3i32");
    @end
    @if pipeline.async
        using LdsPointer = __attribute__((address_space(3))) char *;
        INTRINSIC void buffer_copy(Descriptor, LdsPointer, u32 bytes, u32 lane_offset, u32 wave_offset, u32 offset, u32 policy)
            __asm("llvm.amdgcn.raw.buffer.load.lds");
    @end

    // The range check masks for free. `soffset` never decides whether an access is in range: sources
    // differ on whether the hardware counts it.
    struct BufferView {
        using Offset = u32;
        const char *corner;

        static DEVICE Offset voffset(u32 offset, bool inside) { return inside ? offset : RANGE; }
        @for width in views.loads
            DEVICE void load(Bytes${width.bytes} &access, Offset at, i64 shift, u32 soffset, bool wanted, u32 range) const {
                access = buffer_load${width.bytes}(describe(corner + shift, range), voffset(at, wanted), UNIFORM(soffset), 0);
            }
        @end
        @if views.loads_12
            DEVICE void load(Bytes12 &access, Offset at, i64 shift, u32 soffset, bool wanted, u32 range) const {
                const Vector<u32, 3> words = buffer_load12(describe(corner + shift, range), voffset(at, wanted), UNIFORM(soffset), 0);
                access = {{words.x, words.y, words.z}};
            }
        @end
        @if pipeline.async
            // A wave's chunks land one after the other, as its access number i from `to` on. Four accesses
            // differ only in the instruction's offset, which also moves the source and is made up for.
            DEVICE void copy(char *to, u32 i, Offset at, i64 shift, u32 soffset, bool wanted, u32 range) const {
                constexpr u32 WAVE_BYTES = LANES * 16, MOST = 3 * WAVE_BYTES;
                const Descriptor from = describe(corner - MOST + shift, range);
                const LdsPointer group = (LdsPointer)to + i / 4 * 4 * WAVE_BYTES;
                const u32 lane_offset = voffset(at + (MOST - i % 4 * WAVE_BYTES), wanted), wave_offset = UNIFORM(soffset);
                i % 4 == 0   ? buffer_copy(from, group, 16, lane_offset, wave_offset, 0, 0)
                : i % 4 == 1 ? buffer_copy(from, group, 16, lane_offset, wave_offset, WAVE_BYTES, 0)
                : i % 4 == 2 ? buffer_copy(from, group, 16, lane_offset, wave_offset, 2 * WAVE_BYTES, 0)
                             : buffer_copy(from, group, 16, lane_offset, wave_offset, 3 * WAVE_BYTES, 0);
            }
        @end
    };
@end

@# Behind a branch, clang would wait for each load before the next.
@macro load_or_zeros()
    access = ((const Unaligned<Access> *)(wanted ? (const void *)place : zeros))->value;
@end

@# Only a buffer's loads go straight to LDS here.
@macro pointer_copy()
@end
