@# A phase of the staged loop, in the order that the scheduler asks for.
@macro phase_function()
    template <int COUNT, class Action> DEVICE void repeat(Action action) {
        #pragma unroll
        for (int i = 0; i < COUNT; ++i) {
            action(i);
        }
    }

    // A phase: the multiplies from FIRST up to END, which hide ACCESSES to LDS and global LOADS.
    @if pipeline.scheduler == "intrawave"
        // Those are spread among them, and the last access gets time to finish. The compiler has to keep this order.
    @elif pipeline.scheduler != "default"
        // A wave that multiplies goes first, and another on the same SIMD moves its data meanwhile.
    @end
    template <int FIRST, int END, int ACCESSES, int LOADS, class Multiply, class Access, class Load>
    DEVICE void phase(const Fragments fragments, Multiply multiply, Access access, Load load) {
        constexpr int MOST = ACCESSES > LOADS ? ACCESSES : LOADS;
        @if pipeline.scheduler == "intrawave"
            @call interleave()
        @else
            #pragma unroll
            for (int i = 0; i < MOST; ++i) {
                if (i < ACCESSES) {
                    access(i);
                }
                if (i < LOADS) {
                    load(i);
                }
            }
            @call set_priority(1)
            #pragma unroll
            for (int number = FIRST; number < END; ++number) {
                multiply(fragments, number);
            }
            @call set_priority(0)
        @end
    }
    struct Nothing {
        DEVICE void operator()(u32) const {}
    };
@end

@# A piece is written before its registers are loaded again, since writes are spread less widely.
@macro interleave()
    constexpr int SLOTS = END > FIRST ? END - FIRST : 1, EARLY = (SLOTS * 3 + 3) / 4;
    const auto before = [](int slot, int count, int slots) INLINE { return lesser(count, (slot * count + slots - 1) / slots); };
    __builtin_amdgcn_sched_barrier(0);
    #pragma unroll
    for (int slot = 0; slot < SLOTS; ++slot) {
        if (END > FIRST) {
            multiply(fragments, FIRST + slot);
            __builtin_amdgcn_sched_barrier(0);
        }
        #pragma unroll
        for (int i = 0; i < (MOST + EARLY - 1) / EARLY; ++i) {
            if (before(slot, ACCESSES, EARLY) + i < before(slot + 1, ACCESSES, EARLY)) {
                access(before(slot, ACCESSES, EARLY) + i);
                __builtin_amdgcn_sched_barrier(0);
            }
            if (before(slot, LOADS, SLOTS) + i < before(slot + 1, LOADS, SLOTS)) {
                load(before(slot, LOADS, SLOTS) + i);
                __builtin_amdgcn_sched_barrier(0);
            }
        }
    }
@end

@macro keep_order()
    @if pipeline.scheduler != "default"
        __builtin_amdgcn_sched_barrier(0);
    @end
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

@macro one_phase(phase)
    @if phase.after_copies
        await_copies<${dialect == "hip" ? phase.in_flight : stages - 2}>();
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
    phase<${phase.multiplies.first}, ${phase.multiplies.end}, ${phase.passes ? phase.reads.count : phase.reads.count + phase.writes.count}, ${phase.global_loads.count}>(fragments, products,${" "}\
    @if phase.reads.count > 0
        [&](u32 i) INLINE { read(fragments, stage(now), ${phase.reads.first} + i); },\
    @elif phase.writes.count > 0 and not phase.passes
        [&](u32 i) INLINE { copies.write_lds(i, stage(spare)); },\
    @else
        Nothing{},\
    @end
    @if phase.global_loads.count > 0
        ${" "}[&](u32 i) INLINE {
            @call load_piece(phase)
        });
        @call commit_copies()
    @else
        ${" "}Nothing{});
    @end
@end

@macro load_piece(phase)
    @if phase.passes
        copies.write_lds(${phase.global_loads.first} + i, stage(spare));
        @call keep_order()
    @end
    global_load(${phase.global_loads.first} + i, ${pipeline.async ? (phase.refills ? "now, " : "spare, ") : ""}k + ${phase.lead - 1} * TILE_K);
@end
