@# TMA copies from global memory to LDS. It swizzles, and fills what lies beyond K with zeros.
@takes cluster, grid
@macro copy_functions()
    DEVICE void prefetch_tensor_map(const TensorMap &map) { asm volatile("prefetch.tensormap [%0];" ::"l"(&map)); }

    // Copies a box to LDS${cluster.size > 1 ? ", in each workgroup of the cluster that has a bit in `sharers`" : ""}, or only as far as the L2.
    // What is read only once should not push anything else out of the L2. Other copies get no hint:
    // with any hint at all, CUs that ask for the same cache lines are served a sixth more slowly.
    template <bool TO_L2>
    DEVICE void copy_box(u32 to, const TensorMap &map, u32 column, u32 row, u32 batch, bool once, u32 full${cluster.size > 1 ? ", u16 sharers = 0" : ""}) {
        u64 policy;
        asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
        if (TO_L2) {
            asm volatile("cp.async.bulk.prefetch.tensor.3d.L2.global [%0, {%1, %2, %3}];" :: "l"(&map), "r"(column), "r"(row), "r"(batch));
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
                 :: "r"(to), "l"(&map), "r"(column), "r"(row), "r"(batch), "r"(full)${shared ? ", \"h\"(sharers)" : ""}${hinted ? ", \"l\"(policy)" : ""} : "memory");
@end

@macro batch_of(strided, stride)
    @if strided
        p.${stride} ? tile.batch : 0\
    @else
        0\
    @end
@end

@macro copy_operand(x)
    // ${x.label} is ${x.mn_major ? "MN" : "K"}-major. In LDS its rows are cut into panels as wide as the swizzle.
    constexpr u32 ROWS_${x.label} = ${x.copy.lines}, PANEL_BYTES_${x.label} = ${x.swizzle.line_bytes};
    @if x.copy.sharers > 1
        // ${x.copy.sharers} workgroups need the same tile of ${x.label}. Each multicasts its share to all of them.
    @end
    @if x.copy.stops_at_edge
        // TMA is slow to fill rows with zeros, so those beyond the edge stay as they are. They reach no result.
        DEVICE u32 uncopied_rows_${x.name}(const Tile &tile) { return\
        @if x.copy.sharers * x.copy.box_lines > x.copy.lines
            ${" "}tile.size_${x.dim} == ROWS_${x.label} ? 0 : ${x.copy.sharers * x.copy.box_lines} - tile.size_${x.dim}; }
        @else
            ${" "}ROWS_${x.label} - tile.size_${x.dim}; }
        @end
    @end
    template <bool TO_L2> DEVICE void copy_${x.name}(const Problem &p, const Tile &tile, u32 k, const Pipeline &pipe) {
        @if x.copy.sharers > 1
            const u32 share =${" "}\
            @if x.copy.sharers * x.copy.box_lines == x.copy.lines
                rank_${x.other_dim}() * ${x.copy.box_lines};
            @elif x.copy.stops_at_edge
                lesser(rank_${x.other_dim}() * ${x.copy.box_lines}, tile.size_${x.dim} < ROWS_${x.label} ? ROWS_${x.label} : ROWS_${x.label} - ${x.copy.box_lines});
            @else
                lesser(rank_${x.other_dim}() * ${x.copy.box_lines}, ROWS_${x.label} - ${x.copy.box_lines});
            @end
            const u16 sharers = ${x.copy.sharer_mask} << (rank_${x.dim}()${x.dim == "n" ? " * CLUSTER_M" : ""}${grid.in_cluster ? " + first_rank()" : ""});
        @end
        const bool once = p.blocks_${x.other_dim} == 1;
        @if x.sparse
            @call copy_positions(x)
        @end
        @if x.copy.stops_at_edge
            @if cluster.size > 1
                if (tile.size_${x.dim} ${x.copy.sharers > 1 ? "<= share" : "== 0"}) {
                    return;
                }
            @end
            const TensorMap &map = tile.size_${x.dim} < ${x.copy.sharers > 1 ? "share + " : ""}${x.copy.box_lines} ? p.${x.name}_edge_map : p.${x.name}_map;
        @else
            const TensorMap &map = p.${x.name}_map;
        @end
        const u32 batch =${" "}\
        @call batch_of(x.strided, x.stride)
        ;
        @if x.halves * x.copy.panels > 1
            #pragma unroll
            for (u32 ${x.halves == 1 ? "panel" : x.copy.panels == 1 ? "half" : "i"} = 0;${" "}\
            @if x.halves == 1
                panel < ${x.copy.panels}; ++panel) {
            @elif x.copy.panels == 1
                half < HALVES; ++half) {
            @else
                i < HALVES * ${x.copy.panels}; ++i) {
                    const u32 half = i / ${x.copy.panels}, panel = i % ${x.copy.panels};
            @end
                @call copy_panel(x, x.copy.panels > 1, x.copy.sharers > 1)
            }
        @else
            @call copy_panel(x, false, x.copy.sharers > 1)
        @end
    }
@end

@macro copy_panel(x, panels, shared)
    const u32 first = tile.${x.dim}${x.halves > 1 ? " + half * (p.n / 2)" : ""};
    const u32 to = pipe.stage() + START_${x.label}${x.halves > 1 ? " + half * HALF_BYTES" : ""}\
    @if panels
        ${" "}+ (panel * ROWS_${x.label}${shared ? " + share" : ""}) * PANEL_BYTES_${x.label}\
    @elif shared
        ${" "}+ share * PANEL_BYTES_${x.label}\
    @end
    ;
    const u32 column = ${x.mn_major ? "first" : x.sparse ? "k / 2" : "k"}\
    @if panels
        ${" "}+ panel * ${x.swizzle.line_bytes / x.type.bytes}\
    @end
    ;
    copy_box<TO_L2>(to, map, column, ${x.mn_major ? "k" : "first"}${shared ? " + share" : ""}, batch, once, pipe.full()${shared ? ", sharers" : ""});
@end

@# Subtracts from the bytes of a whole stage those of the rows beyond an input's edge.
@macro less_uncopied(x)
    @if x.copy.stops_at_edge
        ${" "}- uncopied_rows_${x.name}(tile) * ${x.halves * x.copy.line_bytes}\
    @end
@end

@macro copy_positions(x)
    @for half in range(x.halves)
        copy_box<TO_L2>(pipe.stage() + START_POSITIONS${half > 0 ? " + SIZE_N * TILE_K / 8" : ""}, p.positions_map, k / 2, ${half > 0 ? "(" : ""}tile.${x.dim}${half > 0 ? " + p.n / 2)" : ""} / 16,${" "}\
        @call batch_of(true, "stride_positions")
        , once, pipe.full());
    @end
@end
