@# The ring's stages in LDS, and the barriers through which its producer and consumers take turns.
@import "load/tma.tpl"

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
    constexpr u32 WAVES = ${waves}, CONSUMERS = ${pingpong_groups > 1 ? "2 * " : ""}WAVES; // warps of a tile, and in all; the producer comes after them

    // A place in the ring of stages. Each has two barriers: `full` opens when its copies have landed,
    // and `empty` when every warp that those copies reach has multiplied it.
    struct Pipeline {
        u32 lds, index, phase;

        DEVICE u32 stage() const { return lds + index * STAGE_BYTES; }
        DEVICE u32 full() const { return lds + ${pipeline.barriers_start} + index * 8; }
        DEVICE u32 empty() const { return full() + STAGES * 8; }
        DEVICE u32 started() const { return lds + ${pipeline.barriers_start} + 2 * STAGES * 8; } // opens when the kernel before has ended
        @if grid.in_cluster
            DEVICE u32 met() const { return started() + 8 + wave_id() * 8; } // opens when this warp has all parts
        @end
        DEVICE void advance() {
            if (++index == STAGES) {
                index = 0;
                phase ^= 1;
            }
        }
        @if pingpong_groups > 1
            DEVICE void skip(const Tile &tile) {
                index += (tile.depth + TILE_K - 1) / TILE_K;
                phase ^= index / STAGES % 2;
                index %= STAGES;
            }
        @end
    };

    DEVICE void await(u32 barrier, u32 phase) {
        asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1; @!p bra again; }"
                     :: "r"(barrier), "r"(phase) : "memory");
    }
    DEVICE void arrive_if(bool wanted, u32 barrier) {
        asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p mbarrier.arrive.shared::cta.b64 _, [%0]; }"
                     :: "r"(barrier), "r"((u32)wanted) : "memory");
    }

    // Tells ${cluster.size > 1 ? "every producer of the cluster" : "the producer"} that this warp is done with a stage.
    DEVICE void release_if(bool wanted, u32 empty) {
        @if cluster.size > 1
            asm volatile("{ .reg .pred p; .reg .u32 remote; setp.ne.u32 p, %2, 0; mapa.shared::cluster.u32 remote, %0, %1;"
                         "  @p mbarrier.arrive.shared::cluster.b64 _, [remote]; }"
                         :: "r"(empty), "r"(lane_id() % CLUSTER${grid.in_cluster ? " + first_rank()" : ""}), "r"((u32)(wanted && lane_id() < CLUSTER)) : "memory");
        @else
            arrive_if(wanted && lane_id() == 0, empty);
        @end
    }

    @call copy_functions()

    @call start_function()

    @call copy_operand(a)

    @call copy_operand(b)
@end

@macro start_function()
    DEVICE Pipeline start_pipeline(const Problem &p, const char *lds, u32 wave) {
        const Pipeline first = {lds_address(lds), 0, 0};
        if (wave == 1 && elected()) {
            @for map in pipeline.maps
                asm volatile("prefetch.tensormap [%0];" ::"l"(&p.${map}));
            @end
        }
        if (wave == 0 && elected()) {
            #pragma unroll
            for (u32 i = 0; i <= 2 * STAGES${grid.in_cluster ? " + WAVES" : ""}; ++i) {
                const u32 arrivals = i / STAGES == 1 ? WAVES${cluster.size > 1 ? " * CLUSTER" : ""} : 1;
                asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(first.full() + i * 8), "r"(arrivals));
            }
            asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
        }
        @if cluster.size > 1
            __syncwarp();
            asm volatile("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;" ::: "memory");
        @else
            __syncthreads();
        @end
        return first;
    }
@end
