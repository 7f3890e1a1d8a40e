@# The loop in which a producer keeps a ring of stages filled through the copy engine (TMA), while
@# the other warps only multiply.
@import "input/tma.tpl"

@macro loop_memory()
    // A stage of LDS holds one step of each input.
    constexpr u32 START_A = 0, START_B = ${b.lds_start}, STAGE_BYTES = ${stage_bytes};
    @if halves > 1
        constexpr u32 HALF_BYTES = ${b.half_bytes};
    @end
    @if multiply.sparse
        constexpr u32 START_POSITIONS = ${pipeline.positions_start};
    @end
    constexpr u32 STAGES = ${stages};
    constexpr u32 CONSUMERS = ${waves}; // warps; the producer comes after them

    // A place in the ring of stages. Each has two barriers: `full` opens when its copies have landed,
    // and `empty` when every warp that those copies reach has multiplied it.
    struct Ring {
        u32 lds, index, phase;

        DEVICE u32 stage() const { return lds + index * STAGE_BYTES; }
        DEVICE u32 full() const { return lds + ${pipeline.barriers_start} + index * 8; }
        DEVICE u32 empty() const { return full() + STAGES * 8; }
        DEVICE void advance() {
            if (++index == STAGES) {
                index = 0;
                phase ^= 1;
            }
        }
    };

    DEVICE void await(u32 barrier, u32 phase) {
        u32 open;
        do {
            asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;"
                         "  selp.u32 %0, 1, 0, p; }"
                         : "=r"(open) : "r"(barrier), "r"(phase) : "memory");
        } while (!open);
    }

    // Tells ${cluster.size > 1 ? "every producer of the cluster" : "the producer"} that this warp is done with a stage.
    DEVICE void release(u32 empty) {
        @if cluster.size > 1
            if (lane_id() < CLUSTER) {
                asm volatile("{ .reg .u32 remote; mapa.shared::cluster.u32 remote, %0, %1;"
                             "  mbarrier.arrive.shared::cluster.b64 _, [remote]; }"
                             :: "r"(empty), "r"(lane_id()${grid.in_cluster ? " + first_rank()" : ""}) : "memory");
            }
        @else
            if (lane_id() == 0) {
                asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(empty) : "memory");
            }
        @end
    }

    DEVICE Ring start_ring(const Problem &p, const char *lds) {
        if (thread_id() == LANES) {
            @for map in pipeline.maps
                asm volatile("prefetch.tensormap [%0];" ::"l"(&p.${map}));
            @end
        }
        if (thread_id() < STAGES) {
            const Ring ring = {lds_address(lds), thread_id(), 0};
            asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(ring.full()));
            asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(ring.empty()), "n"(CONSUMERS${cluster.size > 1 ? " * CLUSTER" : ""}));
            asm volatile("fence.mbarrier_init.release.cluster; fence.proxy.async.shared::cta;" ::: "memory");
        }
        @if cluster.size > 1
            asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
        @else
            __syncthreads();
        @end
        return {lds_address(lds), 0, 0};
    }

    @call copy_functions()

    @call copy_operand(a)

    @call copy_operand(b)
@end

@macro producer_tile()
    @if grouped
        if (elected()) {
            produce(p, tile, ring);
        }
        __syncwarp();
    @else
        produce(p, tile, ring);
    @end
@end

@macro main_loop()
    // One thread fills the ring with a tile's steps.
    DEVICE void produce(const Problem &p, const Tile &tile, Ring &ring) {
        for (u32 k = tile.k; k < tile.k + tile.depth; k += TILE_K) {
            await(ring.empty(), ring.phase ^ 1);
            asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], ${pipeline.copied_bytes};" ::"r"(ring.full()) : "memory");
            copy_a<false>(p, tile, k, ring);
            copy_b<false>(p, tile, k, ring);
            ring.advance();
        }
    }

    @if not grouped
        // While the kernel before this one is still at work, nothing can be copied. But the L2 stays true
        // to memory, so it can be warmed with the first weights, at a pace that leaves no queue behind.
        DEVICE void warm_up(const Problem &p, const volatile u32 &started) {
            @if grid.repeats
                Tile tile;
                find_work(p, 0, tile);
            @else
                const Tile tile = own_work(p);
            @end
            for (u32 k = tile.k; k < tile.k + lesser(tile.depth, ${pipeline.warm_steps} * TILE_K) && !started; k += TILE_K) {
                const u32 begun = clock();
                copy_${a.sparse ? "a" : "b"}<true>(p, tile, k, {});
                while ((u32)clock() - begun < ${pipeline.warm_cycles} && !started) {
                }
            }
        }

    @end
    DEVICE void run_producer(const Problem &p, Ring ring) {
        @call each_tile("producer")
        @call invite_launch()
        @if cluster.size > 1
            // This workgroup's LDS has to last until the others have stopped signalling to it.
            for (u32 stage = 0; stage < STAGES${grouped ? " && elected()" : ""}; ++stage, ring.advance()) {
                await(ring.empty(), ring.phase ^ 1);
            }
        @end
    }

    // Work between tiles would idle the tensor cores, so what can wait is done in this step of the next.
    DEVICE u32 chores_at(const Tile &tile) { return lesser(4u, (tile.depth - 1) / TILE_K) * TILE_K; }

    @if multiply.promotes
        @call draining_loop()
    @else
        @call overlapping_loop()
    @end
@end

@macro overlapping_loop()
    // Adds the products along the tile's K to the sums. A step starts before the last one has ended.
    template <class Chores>
    DEVICE void accumulate(Accumulators &acc, const Problem &, const Tile &tile, Ring &ring, Chores chores) {
        u32 previous = 0;
        pin(acc);
        @if multiply.sparse
            Step before = {}; // the instruction reads positions from registers for as long as it runs
        @end
        #pragma unroll ${multiply.sparse ? 2 : 1}
        for (u32 k = 0; k < tile.depth; k += TILE_K) {
            await(ring.full(), ring.phase);
            Step step(ring.stage());
            multiply(acc, step);
            await_multiplies<1>();
            @if multiply.sparse
                before.pin();
                before = step;
            @end
            if (k > 0) {
                release(previous);
            }
            if (k == chores_at(tile)) {
                chores();
            }
            previous = ring.empty();
            ring.advance();
        }
        await_multiplies<0>();
        @if multiply.sparse
            before.pin();
        @end
        pin(acc);
        tile.depth > 0 ? release(previous) : chores();
    }
@end

@macro draining_loop()
    // Adds the products along the tile's K to the sums. While these warps wait for a step, others multiply.
    template <class Chores>
    DEVICE void accumulate(Accumulators &acc, const Problem &${pipeline.streams ? "p" : ""}, const Tile &tile, Ring &ring, Chores chores) {
        if (tile.depth == 0) {
            return chores();
        }
        @if pipeline.streams
            Streams streams(p, tile, 0, TILE_K);
        @end
        #pragma unroll 1
        for (u32 k = 0; k < tile.depth; k += TILE_K) {
            await(ring.full(), ring.phase);
            @if pipeline.streams
                streams.k = k + TILE_K;
            @end
            multiply(acc, ring.stage(), ${pipeline.streams ? "streams, " : ""}[&] { release(ring.empty()); });
            ring.advance();
            if (k == chores_at(tile)) {
                chores();
            }
        }
    }
@end

@macro loop_setup()
    @if not grouped
        volatile u32 &started = *(u32 *)(lds + ${lds_bytes - 8});
        if (thread_id() == 0) {
            started = false;
        }
    @end
    Ring ring = start_ring(p, lds);
    @if not grouped
        if (wave_id() == 0 && elected()) {
            warm_up(p, started);
        }
        __syncwarp();
    @end
    @call await_launch()
    @if not grouped
        if (thread_id() == LANES) {
            started = true;
        }
    @end
    if (wave_id() >= CONSUMERS) {
        @if pipeline.consumer_registers > 0
            asm volatile("setmaxnreg.dec.sync.aligned.u32 ${pipeline.producer_registers};"); // the consumers need the rest
        @end
        if (wave_id() == CONSUMERS${grouped ? "" : " && elected()"}) {
            run_producer(p, ring);
        }
        return;
    }
    @if pipeline.consumer_registers > 0
        asm volatile("setmaxnreg.inc.sync.aligned.u32 ${pipeline.consumer_registers};");
    @end
@end

@macro loop_run()
    accumulate(acc, p, tile, ring, [&] {
        @if store.deferred > 0
            exit.flush(p);
        @end
        @if len(store.matrices) > 0 and not grouped
            warm_inputs(p, tile);
        @end
        @if pipeline.looks_ahead
            more = find_work(p, turn, next);
        @end
    });
@end

@macro loop_again()
@end
