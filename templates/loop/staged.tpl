@# The loop in which every wave both copies and multiplies. While one step is multiplied from LDS,
@# the next waits in registers or is on its way to them.
@import "parts/window_${window.kind}.tpl"
@import "parts/copy_registers.tpl"

@macro loop_memory()
    @call stage_constants()

    // The 16-byte chunks of a row trade places, so that lanes served together use different banks.
    @call swizzle_function("swizzled", swizzle)

    @call barrier_function()

    @call window()

    @call copy_operand(a)

    @call copy_operand(b)
@end

@macro hint_functions()
    // Hints that spread memory instructions among the multiplies, which then hide them.
    enum Unit { MULTIPLY = 0x8, GLOBAL_READ = 0x20, LDS_READ = 0x100, LDS_WRITE = 0x200 };
    template <Unit UNIT, u32 MULTIPLIES> DEVICE void issue() {
    #if __has_builtin(__builtin_amdgcn_sched_group_barrier)
        __builtin_amdgcn_sched_group_barrier(UNIT, 1, 0);
        if (MULTIPLIES > 0) {
            __builtin_amdgcn_sched_group_barrier(MULTIPLY, MULTIPLIES, 0);
        }
    #endif
    }
    DEVICE void end_phase() {
    #if __has_builtin(__builtin_amdgcn_sched_barrier)
        __builtin_amdgcn_sched_barrier(0);
    #endif
    }

@end

@macro spread_reads(multiplies)
    @if pipeline.hints
        #pragma unroll
        for (u32 i = 0; i < ATOMS_M + ATOMS_N; ++i) {
            issue<LDS_READ, ${multiplies}>();
        }
        end_phase();
    @end
@end

@macro main_loop()
    @if pipeline.hints
        @call hint_functions()
    @end
    struct Pipeline {
        Accumulators &acc;
        char *lds;
        CopyA a;
        CopyB b;
        Slice slice; // the next to be multiplied
        @if stages > 1
            u32 stage_start;

            DEVICE char *stage() const { return lds + stage_start; }
        @else

            DEVICE char *stage() const { return lds; }
        @end
        DEVICE void fetch(Index k, u32 count = TILE_K) {
            a.fetch(k, count);
            b.fetch(k, count);
        }
        DEVICE void stash() {
            a.stash(stage());
            b.stash(stage());
        }
        @if multiply.slices > 1

            // Multiplies all slices of this step but the last, each while the next is read.
            DEVICE void advance() {
                #pragma unroll
                for (u32 index = 1; index < ${multiply.slices}; ++index) {
                    const Slice next = read_slice(stage(), index);
                    multiply<0, ATOMS>(acc, slice);
                    slice = next;
                    @call spread_reads(pipeline.advance_gap)
                }
            }
        @end

        // Multiplies the last slice while the next step enters LDS and, if asked, the one at k sets out.
        template <bool FETCH> DEVICE void turn_over(Index k) {
            @if stages > 1
                stage_start = STAGE_BYTES - stage_start;
            @else
                barrier(); // every wave has read this step
                @if pipeline.hints
                    end_phase();
                @end
            @end
            stash();
            if (FETCH) {
                fetch(k);
            }
            multiply<0, ${pipeline.early_atoms}>(acc, slice);
            @if pipeline.hints
                #pragma unroll
                for (u32 i = 0; i < CopyA::PIECES + CopyB::PIECES; ++i) {
                    issue<LDS_WRITE, ${pipeline.write_gap}>();
                    issue<GLOBAL_READ, ${pipeline.fetch_gap}>();
                }
                end_phase();
            @end
            barrier();
            const Slice next = read_slice(stage(), 0);
            multiply<${pipeline.early_atoms}, ATOMS>(acc, slice);
            slice = next;
            @call spread_reads(pipeline.turn_gap)
        }
    };

    // Adds the products along all of K to the sums.
    DEVICE void accumulate(Accumulators &acc, const Problem &p, Tile tile, char *lds) {
        Pipeline pipe = {acc, lds, {p, tile}, {p, tile}};

        @if padded.k
            // The last step, which may be ragged or empty, goes first: the loop sees only whole ones.
        @else
            // The last step goes first. It is empty if K is.
        @end
        const Index last = p.k > 0 ? (Index)(p.k - 1) / TILE_K * TILE_K : 0;
        const u32 count = p.k - last;
        @if pipeline.ragged_vector > 1
            if (count % ${pipeline.ragged_vector} == 0) {
                pipe.fetch(last, count);
                pipe.stash();
            } else { // K ends inside a piece
                pipe.a.copy_elements(lds, last, count);
                pipe.b.copy_elements(lds, last, count);
            }
        @else
            pipe.fetch(last, count);
            pipe.stash();
        @end
        if (last > 0) {
            pipe.fetch(0);
        }
        barrier();
        pipe.slice = read_slice(lds, 0);

        if (last > 0) {
            #pragma unroll 1
            for (Index k = TILE_K; k < last; k += TILE_K) {
                @call advance()
                pipe.turn_over<true>(k);
            }
            @call advance()
            pipe.turn_over<false>(0);
        }
        @call advance()
        multiply<0, ATOMS>(acc, pipe.slice);
    }
@end

@macro advance()
    @if multiply.slices > 1
        pipe.advance();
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
