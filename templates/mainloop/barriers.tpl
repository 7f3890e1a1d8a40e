@# The warp-specialised pipeline has stages in LDS, and mbarriers between its producer and consumers.
@takes a, b, cluster, grid, pingpong_groups, pipeline, stage_bytes, stages, waves
@import "arch/cuda_mainloop.tpl"
@import "arch/sm_90.tpl"
@import "load/gather.tpl"
@import "load/tma.tpl"

@macro loop_memory()
    @call pipeline_primitives()
    @call ordering_functions()

    // A stage of LDS holds one K tile of each input.
    constexpr u32 STAGES = ${stages}, STAGE_BYTES = ${stage_bytes}, START_A = 0, START_B = ${b.lds_start}, HALF_BYTES = ${b.half_bytes}, START_POSITIONS = ${pipeline.positions_start};
    // WAVES warps multiply a tile. The consumers are the first warps, and the producer follows them.
    constexpr u32 WAVES = ${waves}, CONSUMERS = ${pingpong_groups > 1 ? "2 * " : ""}WAVES;
    @if a.gathered
        constexpr u32 PRODUCERS = 4 * LANES; // These are the producer's threads.
    @end

    // This is a place in the pipeline. Each stage has two mbarriers: `full` flips when its copies have
    // landed, and `empty` when every warp that those copies reach has multiplied it.
    struct Pipeline {
        u32 lds, index, phase;

        DEVICE u32 stage() const { return lds + index * STAGE_BYTES; }
        DEVICE u32 full() const { return lds + ${pipeline.barriers_start} + index * 8; }
        DEVICE u32 empty() const { return full() + STAGES * 8; }
        // This mbarrier flips when the kernel before this one has ended.
        DEVICE u32 started() const { return lds + ${pipeline.barriers_start} + 2 * STAGES * 8; }
        // This one flips when the warp has received all its partials.
        DEVICE u32 received() const { return started() + 8 + wave_id() * 8; }
        DEVICE void advance() {
            if (++index == STAGES) {
                index = 0;
                phase ^= 1;
            }
        }
        DEVICE void skip(const Tile &tile) {
            index += (tile.depth + TILE_K - 1) / TILE_K;
            phase ^= index / STAGES % 2;
            index %= STAGES;
        }
    };

    // Tells ${cluster.size > 1 ? "every producer of the cluster" : "the producer"} that this warp is done with a stage.
    DEVICE void release_if(bool wanted, u32 mbarrier) {
        @if cluster.size > 1
            arrive_remotely_if(lane_id() % CLUSTER${grid.in_cluster ? " + first_rank()" : ""}, wanted && lane_id() < CLUSTER, mbarrier);
        @else
            arrive_if(wanted && lane_id() == 0, mbarrier);
        @end
    }

    @call copy_functions()

    @call start_function()

    @if a.gathered
        @call gather_operand()
    @else
        @call copy_operand(a)
    @end

    @call copy_operand(b)
@end

@macro start_function()
    // The first copy waits for all of this, and a warp sets up only one mbarrier at a time. So the warps share the work.
    DEVICE Pipeline start_pipeline(const Problem &p, const char *lds, u32 wave) {
        constexpr u32 MAPS = ${pipeline.maps}, MBARRIERS = 2 * STAGES + 1${grid.in_cluster ? " + WAVES" : ""}, WARPS = CONSUMERS + 1;
        const Pipeline first = {lds_address(lds), 0, 0};
        if (wave < WARPS && elected()) {
            #pragma unroll
            for (u32 i = 0; i < MAPS; i += WARPS) {
                if (i + wave < MAPS) {
                    prefetch_tensor_map(((const TensorMap *)&p)[i + wave]); // The argument starts with them.
                }
            }
            #pragma unroll
            for (u32 i = 0; i < MBARRIERS; i += WARPS) {
                const bool is_empty = i + wave - STAGES < STAGES;
                if (i + wave < MBARRIERS) {
                    mbarrier_init(first.full() + (i + wave) * 8, is_empty ? WAVES${cluster.size > 1 ? " * CLUSTER" : ""} : ${a.gathered ? "i + wave < STAGES ? 1 + PRODUCERS : " : ""}1);
                }
            }
            publish_mbarriers();
        }
        @if cluster.size > 1
            wave_barrier();
            cluster_barrier();
        @else
            barrier();
        @end
        return first;
    }
@end
