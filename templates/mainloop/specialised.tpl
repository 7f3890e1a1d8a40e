@# The loop in which a producer keeps a ring of stages filled through the copy engine (TMA), while
@# the other warps only multiply.
@import "mainloop/barriers.tpl"

@macro producer_tile()
    @if grouped
        if (elected()) {
            produce(p, tile, pipe);
        }
        __syncwarp();
    @else
        @if grid.repeats
            if (turn == 0) {
                warm_up(p, tile, pipe);
            }
        @else
            warm_up(p, tile, pipe);
        @end
        produce(p, tile, pipe);
    @end
@end

@macro main_loop()
    // One thread fills the ring with a tile's steps.
    DEVICE void produce(const Problem &p, const Tile &tile, Pipeline &pipe) {
        for (u32 k = tile.k; k < tile.k + tile.depth; k += TILE_K) {
            await(pipe.empty(), pipe.phase ^ 1);
            asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], ${pipeline.copied_bytes};" ::"r"(pipe.full()) : "memory");
            copy_a<false>(p, tile, k, pipe);
            copy_b<false>(p, tile, k, pipe);
            pipe.advance();
        }
    }

    @if not grouped
        // Waits for the kernel before this one. Until then nothing can be copied, but the L2 stays true to
        // memory, so it can be warmed with the first steps, at a pace that leaves no queue behind.
        DEVICE void warm_up(const Problem &p, const Tile &tile, const Pipeline &pipe) {
            const u32 end = tile.k + lesser(tile.depth, ${pipeline.warm_k_tiles} * TILE_K);
            u32 started = false;
            for (u32 k = tile.k, due = clock(); k < end && !started;) {
                asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                             : "=r"(started) : "r"(pipe.started()) : "memory");
                if (!started && (int)((u32)clock() - due) >= 0) {
                    copy_${a.sparse ? "a" : "b"}<true>(p, tile, k, pipe);
                    @if not multiply.sparse and tile.m >= 128
                        copy_a<true>(p, tile, k, pipe);
                    @end
                    k += TILE_K;
                    due += ${pipeline.warm_cycles};
                }
            }
            @call await_launch()
        }

    @end
    DEVICE void run_producer(const Problem &p, Pipeline pipe) {
        @call each_tile("producer")
        @call invite_launch()
        @if cluster.size > 1
            @if grouped
                if (!elected()) {
                    return; // only that lane knows its place in the ring
                }
            @end
            // This workgroup's LDS has to last until the others have stopped signalling to it.
            for (u32 stage = 0; stage < STAGES; ++stage, pipe.advance()) {
                await(pipe.empty(), pipe.phase ^ 1);
            }
        @end
    }

    @if pingpong_groups > 1
        // Two teams of warps take tiles in turn, and each stores its own while the other multiplies.
        DEVICE void take_turn(u32 pingpong_group) { asm volatile("bar.sync %0, %1;" ::"r"(2 + pingpong_group), "n"(CONSUMERS * LANES) : "memory"); }
        DEVICE void pass_turn(u32 pingpong_group) { asm volatile("bar.arrive %0, %1;" ::"r"(3 - pingpong_group), "n"(CONSUMERS * LANES) : "memory"); }

    @end
    DEVICE void clear(Accumulators &acc) {
        #pragma unroll
        for (u32 i = 0; i < ATOMS_M * ATOMS_N * ATOM_SIZE; ++i) {
            acc[i / ATOM_SIZE / ATOMS_N][i / ATOM_SIZE % ATOMS_N][i % ATOM_SIZE] = 0;
        }
    }

    // Work between tiles would idle the tensor cores, so what can wait is done during the next one:
    // a little in each of its first steps, and the rest in step CHORES, or in the last.
    constexpr u32 CHORES = ${store.deferred > 4 ? store.deferred : 4};
    template <class Chores> DEVICE void do_chores(const Tile &tile, u32 k, Chores chores) {
        if (k <= CHORES * TILE_K) {
            chores(k == CHORES * TILE_K || k + TILE_K >= tile.depth);
        }
    }

    @if multiply.promotes
        @call draining_loop()
    @else
        @call overlapping_loop()
    @end
@end

@macro pingpong_barrier(verb)
    @if pingpong_groups > 1
        ${verb}_turn(seat.pingpong_group);
    @end
@end

@macro begin_accumulators(clears)
    @if clears
        clear(acc);
    @end
    @call pingpong_barrier("take")
    if (tile.depth == 0) {
        @call pingpong_barrier("pass")
        @if not clears
            clear(acc);
        @end
        return chores(true);
    }
@end

@# The first step replaces the sums, so they need no clearing. But with groups,
@# ptxas then keeps the zeros of an empty K apart from them, and spills.
@macro overlapping_loop()
    // Sums the products along the tile's K. A step starts before the last one has ended.
    template <class Chores>
    DEVICE void accumulate(Accumulators &acc, const Problem &, const Tile &tile, Pipeline &pipe, const Seat &seat, Chores chores) {
        @call begin_accumulators(grouped)
        u32 previous = 0;
        @if multiply.sparse
            Step before = {}; // the instruction reads positions from registers for as long as it runs
        @end
        #pragma unroll ${multiply.sparse ? 2 : 1}
        for (u32 k = 0; k < tile.depth; k += TILE_K) {
            await(pipe.full(), pipe.phase);
            Step step(pipe, seat);
            multiply(acc, step, k == 0);
            await_multiplies<1>();
            @if multiply.sparse
                before.pin();
                before = step;
            @end
            release_if(k > 0, previous);
            do_chores(tile, k, chores);
            previous = pipe.empty();
            pipe.advance();
        }
        @call pingpong_barrier("pass")
        await_multiplies<0>();
        @if multiply.sparse
            before.pin();
        @end
        pin(acc);
        release_if(true, previous);
    }
@end

@macro draining_loop()
    // Sums the products along the tile's K. While these warps wait for a step, others multiply.
    template <class Chores>
    DEVICE void accumulate(Accumulators &acc, const Problem &${pipeline.scale_operands ? "p" : ""}, const Tile &tile, Pipeline &pipe, const Seat &seat, Chores chores) {
        @call begin_accumulators(true)
        @if pipeline.scale_operands
            ScaleOperands scale_operands(p, tile, 0, TILE_K);
        @end
        #pragma unroll 1
        for (u32 k = 0; k < tile.depth; k += TILE_K) {
            await(pipe.full(), pipe.phase);
            @if pipeline.scale_operands
                scale_operands.k = k + TILE_K;
            @end
            multiply(acc, Step(pipe, seat), ${pipeline.scale_operands ? "scale_operands, " : ""}[&] { release_if(true, pipe.empty()); });
            pipe.advance();
            do_chores(tile, k, chores);
        }
        @call pingpong_barrier("pass")
    }
@end

@macro loop_setup()
    const u32 wave = uniform(wave_id());
    Pipeline pipe = start_pipeline(p, lds, wave);
    if (wave >= CONSUMERS) {
        @if pipeline.consumer_registers > 0
            asm volatile("setmaxnreg.dec.sync.aligned.u32 ${pipeline.producer_registers};"); // the consumers need the rest
        @end
        if (wave == CONSUMERS${grouped ? "" : " && elected()"}) {
            @if grouped
                @call await_launch()
            @end
            run_producer(p, pipe);
        }
        return;
    }
    @if pipeline.consumer_registers > 0
        asm volatile("setmaxnreg.inc.sync.aligned.u32 ${pipeline.consumer_registers};");
    @end
    const Seat seat(pipe);
    @call await_launch()
    @if not grouped
        arrive_if(thread_id() == 0, pipe.started());
    @end
    @if pingpong_groups > 1
        if (seat.pingpong_group == 1) {
            pass_turn(seat.pingpong_group);
        }
    @end
@end

@macro loop_run()
    accumulate(acc, p, tile, pipe, seat, [&](bool last) {
        @if store.deferred > 0
            out.flush(p, last);
        @end
        @if len(store.matrices) > 0 and not grouped
            if (last) {
                warm_inputs(p, tile);
            }
        @end
        @if pipeline.looks_ahead
            if (last) {
                more = find_work(p, turn, next);
            }
        @end
    });
@end

@macro loop_again()
@end
