@# The loop in which a producer keeps a ring of stages filled through the copy engine (TMA), while
@# the other warps only multiply.
@import "parts/copy_tma.tpl"

@macro loop_memory()
    @call stage_constants()
    // Rows are cut into panels as wide as the swizzle, and each panel lies whole before the next.
    constexpr u32 PANELS = ${pipeline.panels}, PANEL_ROW_BYTES = ${swizzle.row_bytes}, PANEL_K = TILE_K / PANELS;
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
                             :: "r"(empty), "r"(lane_id()) : "memory");
            }
        @else
            if (lane_id() == 0) {
                asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(empty) : "memory");
            }
        @end
    }

    DEVICE Ring start_ring(const char *lds) {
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

    @call elect_function()

    @call copy_operand(a)

    @call copy_operand(b)
@end

@macro main_loop()
    // One thread fills the ring with a tile's steps.
    DEVICE void produce(const Problem &p, Tile tile, Ring &ring) {
        for (int k = 0; k < (int)p.k; k += TILE_K) {
            await(ring.empty(), ring.phase ^ 1);
            asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                         :: "r"(ring.full()), "n"(STAGE_BYTES) : "memory");
            copy_a(p, tile, k, ring);
            copy_b(p, tile, k, ring);
            ring.advance();
        }
    }

    DEVICE void run_producer(const Problem &p, Ring ring) {
        @if grid.persistent
            for (u32 work = first_work(); work < work_count(p); work += work_stride(p)) {
                produce(p, tile_at(p, work), ring);
            }
        @else
            produce(p, tile_at(p, first_work()), ring);
        @end
        @if cluster.size > 1
            // This workgroup's LDS has to last until the others have stopped signalling to it.
            for (u32 stage = 0; stage < STAGES; ++stage, ring.advance()) {
                await(ring.empty(), ring.phase ^ 1);
            }
        @end
    }

    // Adds the products along all of K to the sums. A step starts before the last one has ended.
    DEVICE void accumulate(Accumulators &acc, const Problem &p, Ring &ring) {
        u32 previous = 0;
        pin(acc);
        #pragma unroll 1
        for (int k = 0; k < (int)p.k; k += TILE_K) {
            await(ring.full(), ring.phase);
            multiply(acc, ring.stage());
            await_multiplies<1>();
            if (k > 0) {
                release(previous);
            }
            previous = ring.empty();
            ring.advance();
        }
        await_multiplies<0>();
        pin(acc);
        if (p.k > 0) {
            release(previous);
        }
    }
@end

@macro loop_setup()
    Ring ring = start_ring(lds);
    if (wave_id() >= CONSUMERS) {
        @if pipeline.consumer_registers > 0
            asm volatile("setmaxnreg.dec.sync.aligned.u32 ${pipeline.producer_registers};"); // the consumers need the rest
        @end
        if (wave_id() == CONSUMERS && elected()) {
            run_producer(p, ring);
        }
        return;
    }
    @if pipeline.consumer_registers > 0
        asm volatile("setmaxnreg.inc.sync.aligned.u32 ${pipeline.consumer_registers};");
    @end
@end

@macro loop_run()
    accumulate(acc, p, ring);
@end
