@# Global memory to LDS through the copy engine, which swizzles, and fills the edges with zeros.
@macro copy_functions()
    // True in one lane of the warp, and always the same one.
    DEVICE bool elected() {
        u32 chosen;
        asm volatile("{ .reg .pred p; elect.sync _|p, ~0; selp.u32 %0, 1, 0, p; }" : "=r"(chosen));
        return chosen;
    }

    // Copies a box to LDS${cluster.size > 1 ? ", in each workgroup of the cluster that has a bit in `sharers`" : ""}; or only as far as the L2.
    // What is read only once should not push anything else out of the L2. Other copies get no hint:
    // with any hint at all, CUs that ask for the same lines are served a sixth more slowly.
    template <bool TO_L2>
    DEVICE void copy_box(u32 to, const TensorMap &map, u32 column, u32 line, u32 batch, bool once, u32 full${cluster.size > 1 ? ", u16 sharers = 0" : ""}) {
        u64 policy;
        asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
        if (TO_L2) {
            asm volatile("cp.async.bulk.prefetch.tensor.3d.L2.global [%0, {%1, %2, %3}];" :: "l"(&map), "r"(column), "r"(line), "r"(batch));
        @if cluster.size > 1
            } else if (sharers != 0 && once) {
                @call copy_instruction(true, true)
            } else if (sharers != 0) {
                @call copy_instruction(true, false)
        @end
        } else if (once) {
            @call copy_instruction(false, true)
        } else {
            @call copy_instruction(false, false)
        }
    }
@end

@macro copy_instruction(shared, hinted)
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes${shared ? ".multicast::cluster" : ""}${hinted ? ".L2::cache_hint" : ""}"
                 " [%0], [%1, {%2, %3, %4}], [%5]${shared or hinted ? ", %6" : ""}${shared and hinted ? ", %7" : ""};"
                 :: "r"(to), "l"(&map), "r"(column), "r"(line), "r"(batch), "r"(full)${shared ? ", \"h\"(sharers)" : ""}${hinted ? ", \"l\"(policy)" : ""} : "memory");
@end

@macro batch_of(strided, stride)
    @if strided
        p.${stride} ? tile.batch : 0\
    @else
        0\
    @end
@end

@macro copy_operand(x)
    // ${x.label}'s lines run ${x.across ? "across" : "along"} K. In LDS they are cut into panels as wide as the swizzle.
    constexpr u32 LINES_${x.label} = ${x.copy.lines}, PANEL_${x.label} = ${x.swizzle.line_bytes}; // bytes
    @if x.copy.sharers > 1
        // ${x.copy.sharers} workgroups need the same part of ${x.label}. Each copies its share to all of them.
    @end
    template <bool TO_L2> DEVICE void copy_${x.name}(const Problem &p, const Tile &tile, u32 k, const Pipeline &pipe) {
        @if x.copy.sharers > 1
            const u32 share = lesser(rank_${x.other_dim}() * ${x.copy.box_lines}, LINES_${x.label} - ${x.copy.box_lines});
            const u16 sharers = ${x.copy.sharer_mask} << (rank_${x.dim}()${x.dim == "n" ? " * CLUSTER_M" : ""}${grid.in_cluster ? " + first_rank()" : ""});
        @else
            constexpr u32 share = 0;
        @end
        const bool once = p.blocks_${x.other_dim} == 1;
        const u32 batch =${" "}\
        @call batch_of(x.strided, x.stride)
        ;
        #pragma unroll
        for (u32 i = 0; i < ${x.halves * x.copy.panels}; ++i) {
            @if x.halves > 1
                const u32 half = i / ${x.copy.panels}, panel = i % ${x.copy.panels}, row = tile.n + half * (p.n / 2);
            @else
                const u32 panel = i, row = tile.${x.dim};
            @end
            const u32 to = pipe.stage() + START_${x.label}${x.halves > 1 ? " + half * HALF_BYTES" : ""} + (panel * LINES_${x.label} + share) * PANEL_${x.label};
            const u32 column = ${x.across ? "row" : x.sparse ? "k / 2" : "k"} + panel * ${x.swizzle.line_bytes / x.type.bytes};
            copy_box<TO_L2>(to, p.${x.name}_map, column, ${x.across ? "k" : "row"} + share, batch, once, pipe.full()${x.copy.sharers > 1 ? ", sharers" : ""});
            @if x.sparse
                if (panel == 0) {
                    copy_box<TO_L2>(pipe.stage() + START_POSITIONS${x.halves > 1 ? " + half * SIZE_N * TILE_K / 8" : ""}, p.positions_map, k / 2, row / 16,${" "}\
                    @call batch_of(true, "stride_positions")
                    , once, pipe.full());
                }
            @end
        }
    }
@end
