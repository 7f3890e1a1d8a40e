@# The loop in which every wave both copies and multiplies. While one step is multiplied from LDS,
@# later ones are on their way. The tails are turns of the same loop with their loads switched off:
@# peeled, they make clang spill a 256x256 tile.
@import "input/windows.tpl"
@import "input/threads.tpl"

@macro loop_memory()
    // A stage of LDS holds one step of each input. The 16-byte chunks of a line trade places, so that
    // lanes served together use different banks.
    constexpr u32 STAGES = ${stages}, STAGE_BYTES = ${stage_bytes};
    @for x in pipeline.staged
        constexpr u32 START_${x.label} = ${x.lds_start}\
        @if x.halves > 1
            , HALF_BYTES = ${x.half_bytes}\
        @end
        ;
        @call swizzle_function(x.place, x.swizzle)
    @end

    @call barrier_function()

    @call windows()
    @call bytes_function(a)
    @call bytes_function(b)

    @for x in pipeline.staged
        @call copy_operand(x)

    @end
    @call copies_struct()
@end

@macro each_piece(function, arguments)
    @for copy in pipeline.copies
        @if not loop.last
            i < ${copy.end} ?${" "}\
        @end
        ${copy.name}.${function}(i\
        @if not loop.first
            ${" "}- ${copy.first}\
        @end
        , ${arguments})${loop.last ? ";" : " :"}
    @end
@end

@macro copies_struct()
    // The pieces of all copies, numbered through.
    struct Copies {
        static constexpr u32 PIECES = ${pipeline.pieces};
        @for copy in pipeline.copies
            Copy${copy.side.label} ${copy.name};
        @end

        DEVICE void fetch(u32 i, ${pipeline.async ? "char *stage, " : ""}Index k, u32 count, bool open) {
            @call each_piece("fetch", pipeline.async ? "stage, k, count, open" : "k, count, open")
        }
        @if not pipeline.async
            DEVICE void stash(u32 i, char *stage) const {
                @call each_piece("stash", "stage")
            }
        @end
        // ${pipeline.async ? "Sends" : "Takes"} the step at k to LDS. It has `count` of K, which may be none.
        DEVICE void load_step(char *stage, Index k, u32 count) {
            @for copy in pipeline.copies
                @if copy.side.may_end_inside
                    const bool by_elements_${copy.name} = ${copy.name}.ends_inside(count);
                    if (by_elements_${copy.name}) {
                        ${copy.name}.copy_elements(stage, k, count);
                    }
                @end
                #pragma unroll
                for (u32 i = 0; i < Copy${copy.side.label}::PIECES; ++i) {
                    @if copy.side.may_end_inside and pipeline.async
                        if (!by_elements_${copy.name}) {
                            ${copy.name}.fetch(i, stage, k, count, true);
                        }
                    @else
                        ${copy.name}.fetch(i, ${pipeline.async ? "stage, " : ""}k, count,${" "}\
                        @if copy.side.may_end_inside
                            !by_elements_${copy.name});
                        @else
                            true);
                        @end
                    @end
                }
            @end
            @if not pipeline.async
                @for copy in pipeline.copies
                    @if copy.side.may_end_inside
                        if (!by_elements_${copy.name}) {
                            @call stash_all(copy)
                        }
                    @else
                        @call stash_all(copy)
                    @end
                @end
            @end
        }
    };
    @if pipeline.async

        // Waits until this wave's copies have landed, but for those of the latest STEPS steps.
        template <u32 STEPS> DEVICE void await_copies() {
            @if dialect == "hip"
                constexpr u32 LOADS = STEPS * Copies::PIECES < 63 ? STEPS * Copies::PIECES : 63;
                __builtin_amdgcn_s_waitcnt(0x0f70 | LOADS % 16 | LOADS / 16 << 14); // vmcnt(LOADS)
            @else
                asm volatile("cp.async.wait_group %0;" ::"n"(STEPS) : "memory");
            @end
        }
    @end
@end

@macro stash_all(copy)
    #pragma unroll
    for (u32 i = 0; i < Copy${copy.side.label}::PIECES; ++i) {
        ${copy.name}.stash(i, stage);
    }
@end

@macro commit_copies()
    @if pipeline.async and dialect == "cuda"
        asm volatile("cp.async.commit_group;" ::: "memory");
    @end
@end

@macro phase_function()
    @if pipeline.scheduler == "intrawave"
        // A phase: the multiplies from FIRST up to END, with COUNT memory accesses spread among them and
        // hidden by them. The last accesses get some time to finish. The compiler has to keep this order.
    @elif pipeline.scheduler == "default"
        // A phase: COUNT memory accesses, and the multiplies from FIRST up to END, which hide them.
    @else
        // A phase: COUNT memory accesses, and then the multiplies from FIRST up to END. A wave that
        // multiplies goes first, and another on the same SIMD does its accesses meanwhile.
    @end
    template <int FIRST, int END, int COUNT, class Multiply, class Access>
    DEVICE void phase(const Fragments fragments, Multiply multiply, Access access) {
        @if pipeline.scheduler == "intrawave"
            constexpr int SPREAD = (END - FIRST) * 3 / 4;
            #pragma unroll
            for (int slot = 0; slot < END - FIRST + COUNT; ++slot) {
                const int accesses = lesser(COUNT, (slot * COUNT + SPREAD + COUNT - 1) / (SPREAD + COUNT));
                if (accesses < COUNT && accesses * (SPREAD + COUNT) < (slot + 1) * COUNT) {
                    access(accesses);
                } else {
                    multiply(fragments, FIRST + slot - accesses);
                }
                __builtin_amdgcn_sched_barrier(0);
            }
        @else
            #pragma unroll
            for (int i = 0; i < COUNT; ++i) {
                access(i);
            }
            @call set_priority(1)
            #pragma unroll
            for (int number = FIRST; number < END; ++number) {
                multiply(fragments, number);
            }
            @call set_priority(0)
        @end
    }
@end

@macro set_priority(level)
    @if pipeline.scheduler != "default"
        __builtin_amdgcn_sched_barrier(0);
        if (END > FIRST) {
            __builtin_amdgcn_s_setprio(${level});
        }
        __builtin_amdgcn_sched_barrier(0);
    @end
@end

@macro main_loop()
    @call phase_function()

    // Adds the products along the tile's K to the sums.
    DEVICE void accumulate(Accumulators &acc, const Problem &p, const Tile &tile, char *lds) {
        @if len(streams) > 0 or pipeline.async
            if (tile.depth == 0) {
                return; // and the inputs may be NULL
            }
        @end
        Copies copies = {\
        @for copy in pipeline.copies
            {p, tile${copy.half}}${loop.last ? "" : ", "}\
        @end
        };
        Fragments fragments = {};
        u32 now = 0, spare = STAGES - 1, stage_bytes = STAGE_BYTES; // `spare` is the stage to be filled next
        @if pipeline.turns > 1 and lds_bytes > 65536
            asm("" : "+s"(stage_bytes)); // too large for an instruction's offset: better kept in registers
        @end
        const auto stage = [&](u32 number) INLINE { return lds + number * stage_bytes; };

        // The last step, the only one that can be short, goes first. The others then follow in order.
        const Index last = tile.depth > 0 ? (tile.depth - 1) / TILE_K * TILE_K : 0;
        @if pipeline.streams
            Streams streams(p, tile, last, tile.depth - last);
        @end
        const auto products = [&](const Fragments &from, u32 number) INLINE { multiply(acc, from, ${pipeline.streams ? "streams, " : ""}number); };
        copies.load_step(stage(0), last, tile.depth - last);
        @call commit_copies()
        @if not pipeline.async
            phase<0, 0, Copies::PIECES>(fragments, products, [&](u32 i) INLINE { copies.fetch(i, 0, TILE_K, last > 0); });
        @else
            @for ahead in range(stages - 2)
                phase<0, 0, Copies::PIECES>(fragments, products, [&](u32 i) INLINE {
                    copies.fetch(i, stage(${ahead + 1}), ${ahead} * TILE_K, TILE_K, ${ahead} * TILE_K < last);
                });
                @call commit_copies()
            @end
            await_copies<STAGES - 2>();
        @end
        barrier();
        @if pipeline.scheduler == "pingpong"
            const bool behind = wave_id() >= ${waves / 2};
            if (behind) {
                barrier(); // from here on, half of the waves multiply while the others move data
            }
        @else
            phase<0, 0, ${pipeline.first_reads}>(fragments, products, [&](u32 i) INLINE { read(fragments, stage(0), i); });
        @end

        // Each turn multiplies a step, before the one at k, and sends for a later one if there is any.
        Index k = 0;
        const auto turn = [&]() INLINE {
            const Index later = k + ${pipeline.async ? "(STAGES - 2) * " : ""}TILE_K;
            @if pipeline.streams
                streams.k = k;
                streams.open = k < last;
            @end
            @for phase in pipeline.phases
                @call one_phase(phase)
            @end
            k += TILE_K;
            return k <= last;
        };
        #pragma unroll 1
        @if pipeline.turns > 1
            do { // a turn for each stage, so that addresses in LDS are constants
                now = 0;
                spare = STAGES - 1;
            } while (\
            @for number in range(pipeline.turns)
                turn()${loop.last ? "" : " && "}\
            @end
            );
        @else
            while (turn()) {
            }
        @end
        @if pipeline.async
            await_copies<0>(); // of zeros, which must not land later
        @end
        @if pipeline.scheduler == "pingpong"
            if (!behind) {
                barrier();
            }
        @end
    }
@end

@macro one_phase(phase)
    @if phase.after_copies
        await_copies<STAGES - 2>();
    @end
    @if phase.after_reads
        __builtin_amdgcn_s_waitcnt(0xc07f); // lgkmcnt(0): one wait for all of the fragments
    @end
    @if phase.after_barrier
        barrier();
    @end
    @if phase.advances and stages > 1
        spare = now;
        now = now + 1 == STAGES ? 0 : now + 1;
    @end
    phase<${phase.multiplies.first}, ${phase.multiplies.end},${" "}\
    @if phase.copies
        Copies::PIECES>(fragments, products, [&](u32 i) INLINE {
            @if not pipeline.async
                copies.stash(i, stage(spare));
            @end
            copies.fetch(i, ${pipeline.async ? "stage(spare), " : ""}later, TILE_K, later < last);
        });
        @call commit_copies()
    @elif phase.reads.count > 0
        ${phase.reads.count}>(fragments, products, [&](u32 i) INLINE { read(fragments, stage(now), ${phase.reads.first} + i); });
    @else
        0>(fragments, products, [](u32) INLINE {});
    @end
@end

@macro loop_setup()
    @call await_launch()
    @call invite_launch()
@end

@macro loop_run()
    accumulate(acc, p, tile, lds);
    @if store.exit != "direct"
        barrier(); // the sums are about to take the stages' place
    @end
@end

@macro loop_again()
    @if grid.repeats
        barrier(); // before the next tile enters LDS
    @end
@end
