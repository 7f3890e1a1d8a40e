@# The loop in which every wave both copies and multiplies. While one step is multiplied from LDS,
@# the next waits in registers or is on its way to them. The tails are turns of the same loop with
@# their loads switched off: peeled, they make clang spill a 256x256 tile.
@import "parts/window_${window.kind}.tpl"
@import "parts/copy_registers.tpl"

@macro loop_memory()
    @call stage_constants()
    constexpr u32 ROW_BYTES = ${swizzle.row_bytes};

    // The 16-byte chunks of a row trade places, so that lanes served together use different banks.
    @call swizzle_function("swizzled", swizzle)

    @call barrier_function()

    @call window()

    @call copy_operand(a)

    @call copy_operand(b)

    // The pieces of both operands, numbered through.
    struct Copies {
        static constexpr u32 PIECES = CopyA::PIECES + CopyB::PIECES;
        CopyA a;
        CopyB b;

        DEVICE void stash(u32 i, char *stage) const {
            i < CopyA::PIECES ? a.stash(i, stage) : b.stash(i - CopyA::PIECES, stage);
        }
        @if window.kind == "buffer"
            DEVICE void prefetch(u32 i, Index k, Index end) {
                i < CopyA::PIECES ? a.prefetch(i, k, end) : b.prefetch(i - CopyA::PIECES, k, end);
            }
        @end
        DEVICE void fetch_step(Index k, u32 count) {
            #pragma unroll
            for (u32 i = 0; i < PIECES; ++i) {
                i < CopyA::PIECES ? a.fetch(i, k, count) : b.fetch(i - CopyA::PIECES, k, count);
            }
        }
        DEVICE void stash_step(char *stage) const {
            #pragma unroll
            for (u32 i = 0; i < PIECES; ++i) {
                stash(i, stage);
            }
        }
        // Puts the step at k in LDS. It has `count` columns, which may be none.
        DEVICE void load_step(char *stage, Index k, u32 count) {
            @if pipeline.ragged_vector > 1
                if (count % ${pipeline.ragged_vector} != 0) { // K ends inside a piece
                    a.copy_elements(stage, k, count);
                    b.copy_elements(stage, k, count);
                    return;
                }
            @end
            fetch_step(k, count);
            stash_step(stage);
        }
    };
@end

@macro phase_function()
    @if pipeline.interleaved
        // A phase: the multiplies from FIRST up to END, with COUNT memory accesses spread among them and
        // hidden by them. The last accesses get some time to finish. The compiler has to keep this order.
    @else
        // A phase: COUNT memory accesses, and the multiplies from FIRST up to END, which hide them.
    @end
    template <int FIRST, int END, int COUNT, class Access>
    DEVICE void phase(Accumulators &acc, const Fragments operands, Access access) {
        @if pipeline.interleaved
            constexpr int SPREAD = (END - FIRST) * 3 / 4;
            #pragma unroll
            for (int slot = 0; slot < END - FIRST + COUNT; ++slot) {
                const int accesses = lesser(COUNT, (slot * COUNT + SPREAD + COUNT - 1) / (SPREAD + COUNT));
                if (accesses < COUNT && accesses * (SPREAD + COUNT) < (slot + 1) * COUNT) {
                    access(accesses);
                } else {
                    multiply(acc, operands, FIRST + slot - accesses);
                }
                __builtin_amdgcn_sched_barrier(0);
            }
        @else
            #pragma unroll
            for (int i = 0; i < COUNT; ++i) {
                access(i);
            }
            #pragma unroll
            for (int number = FIRST; number < END; ++number) {
                multiply(acc, operands, number);
            }
        @end
    }
@end

@macro main_loop()
    @call phase_function()

    // Adds the products along all of K to the sums.
    DEVICE void accumulate(Accumulators &acc, const Problem &p, Tile tile, char *lds) {
        Copies copies = {{p, tile}, {p, tile}};
        Fragments fragments = {};
        char *stage = lds;

        // The last step, the only one that can be short, goes first. The others then follow in order.
        const Index last = p.k > 0 ? (Index)(p.k - 1) / TILE_K * TILE_K : 0;
        copies.load_step(stage, last, p.k - last);
        @if window.kind == "buffer"
            phase<0, 0, Copies::PIECES>(acc, fragments, [&](u32 i) INLINE { copies.prefetch(i, 0, last); });
        @else
            if (last > 0) {
                copies.fetch_step(0, TILE_K);
            }
        @end
        barrier();
        phase<0, 0, ${pipeline.first_reads}>(acc, fragments, [&](u32 i) INLINE { read(fragments, stage, i); });

        // Each turn multiplies the step in LDS, replaces it with the one in registers, and sends for the
        // one at k. In the last two turns there is nothing left to send for.
        Index k = 0;
        #pragma unroll 1
        do {
            k += TILE_K;
            @for phase in pipeline.phases
                @call one_phase(phase, loop.last)
            @end
        } while (k <= last);
    }
@end

@macro one_phase(phase, last)
    @if phase.after_barrier
        barrier(); // ${last ? "the next step is in LDS" : "every wave has read this step"}
    @end
    @if phase.copies
        @if stages > 1
            stage = stage == lds ? lds + STAGE_BYTES : lds;
        @end
        @if window.kind == "buffer"
            phase<${phase.multiplies.first}, ${phase.multiplies.end}, Copies::PIECES>(acc, fragments, [&](u32 i) INLINE {
                copies.stash(i, stage);
                copies.prefetch(i, k, last);
            });
        @else
            copies.stash_step(stage);
            if (k < last) {
                copies.fetch_step(k, TILE_K);
            }
            phase<${phase.multiplies.first}, ${phase.multiplies.end}, 0>(acc, fragments, [](u32) INLINE {});
        @end
    @else
        phase<${phase.multiplies.first}, ${phase.multiplies.end}, ${phase.reads.count}>(acc, fragments, [&](u32 i) INLINE { read(fragments, stage, ${phase.reads.first} + i); });
    @end
@end

@macro loop_setup()
@end

@macro loop_run()
    accumulate(acc, p, tile, lds);
    @if grid.persistent
        barrier(); // before the next tile enters LDS
    @end
@end
