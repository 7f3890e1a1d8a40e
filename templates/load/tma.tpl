@# TMA copies from global memory to LDS. It swizzles, and fills what lies beyond K with zeros.
@#
@# One thread issues every copy, and with small tiles it is what sets the pace. So all that is the
@# same for a tile's K tiles is worked out before them, and a copy has no branch.
@takes cluster, grid
@macro copy_functions()
    DEVICE void prefetch_tensor_map(const TensorMap &map) { asm volatile("prefetch.tensormap [%0];" ::"l"(&map)); }

    // What is read only once should not push anything else out of the L2. Other copies get no hint:
    // with any hint at all, CUs that ask for the same cache lines are served a sixth more slowly.
    enum Copying { TO_L2, TO_LDS, TO_LDS_ONCE };
    DEVICE u64 evict_first() {
        u64 policy;
        asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
        return policy;
    }
    // Copies a box to LDS, or only as far as the L2.
    template <Copying HOW> DEVICE void copy_box(u32 to, const TensorMap *map, u32 column, u32 row, u32 batch, u32 full) {
        @call copy_instructions(false)
    }
    @if cluster.size > 1
        // This goes to each workgroup of the cluster that has a bit in `sharers`.
        template <Copying HOW> DEVICE void copy_box(u32 to, const TensorMap *map, u32 column, u32 row, u32 batch, u32 full, u16 sharers) {
            @call copy_instructions(true)
        }
    @end
@end

@macro copy_instructions(shared)
    if (HOW == TO_L2) {
        asm volatile("cp.async.bulk.prefetch.tensor.3d.L2.global [%0, {%1, %2, %3}];" :: "l"(map), "r"(column), "r"(row), "r"(batch));
    } else if (HOW == TO_LDS_ONCE) {
        @call copy_instruction(shared, true)
    } else {
        @call copy_instruction(shared, false)
    }
@end

@macro copy_instruction(shared, hinted)
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes${shared ? ".multicast::cluster" : ""}${hinted ? ".L2::cache_hint" : ""}"
                 " [%0], [%1, {%2, %3, %4}], [%5]${shared or hinted ? ", %6" : ""}${shared and hinted ? ", %7" : ""};"
                 :: "r"(to), "l"(map), "r"(column), "r"(row), "r"(batch), "r"(full)${shared ? ", \"h\"(sharers)" : ""}${hinted ? ", \"l\"(evict_first())" : ""} : "memory");
@end

@macro copy_operand(x)
    // ${x.label} is ${x.mn_major ? "MN" : "K"}-major. In LDS its rows are cut into panels as wide as the swizzle.
    @if x.copy.sharers > 1
        // ${x.copy.sharers} workgroups need the same tile of ${x.label}. Each multicasts its share to all of them.
    @end
    @if x.copy.stops_at_edge
        // TMA is slow to fill rows with zeros, so those beyond the edge stay as they are. They reach no result.
    @end
    constexpr u32 ROWS_${x.label} = ${x.copy.lines}, PANEL_BYTES_${x.label} = ${x.swizzle.line_bytes};
    struct Copy${x.label} {
        static constexpr u32 ROWS = ROWS_${x.label}, BOX_ROWS = ${x.copy.box_lines}, PANEL_BYTES = PANEL_BYTES_${x.label};
        const TensorMap *map;
        u32 first, half_apart, batch;
        @if x.copy.sharers > 1
            u32 share;
            u16 sharers;
        @end
        u32 bytes;   // So many reach this workgroup for each K tile.
        bool issues; // Otherwise its share lies beyond the edge.
        @if x.sparse
            const TensorMap *positions_map;
            u32 positions_batch;
        @end

        DEVICE Copy${x.label}(const Problem &p, const Tile &tile) {
            @call place_copy(x, x.copy.sharers > 1, x.copy.sharers * x.copy.box_lines)
        }
        template <Copying HOW> DEVICE void copy(u32 k, const Pipeline &pipe) const {
            @if x.sparse
                @for half in range(x.halves)
                    copy_box<HOW>(pipe.stage() + START_POSITIONS${half > 0 ? " + SIZE_N * TILE_K / 8" : ""}, positions_map, k / 2, ${half > 0 ? "(first + half_apart)" : "first"} / 16, positions_batch, pipe.full());
                @end
            @end
            if (issues) {
                @for half in range(x.halves)
                    @for panel in range(x.copy.panels)
                        @call copy_panel(x, half, panel, x.copy.sharers > 1)
                    @end
                @end
            }
        }
    };
@end

@# The last share may overlap the one before, but not in a tile that the edge cuts.
@macro place_copy(x, shared, copied_rows)
    first = tile.${x.dim};
    @if x.halves > 1
        half_apart = p.n / 2;
    @end
    batch = ${x.strided ? "p." : ""}${x.strided ? x.stride : ""}${x.strided ? " ? tile.batch : 0" : "0"};
    @if x.copy.stops_at_edge
        const u32 rows = tile.size_${x.dim};
    @else
        constexpr u32 rows = ROWS;
    @end
    @if shared
        share = rank_${x.other_dim}() * BOX_ROWS;
        @if copied_rows > x.copy.lines
            share = rows < ROWS ? share : lesser(share, ROWS - BOX_ROWS);
        @end
        sharers = ${x.copy.sharer_mask} << (rank_${x.dim}()${x.dim == "n" ? " * CLUSTER_M" : ""}${grid.in_cluster ? " + first_rank()" : ""});
    @end
    @if x.copy.stops_at_edge
        map = rows < ${shared ? "share + " : ""}BOX_ROWS ? &p.${x.name}_edge_map : &p.${x.name}_map;
    @else
        map = &p.${x.name}_map;
    @end
    @if copied_rows > x.copy.lines
        bytes = (rows < ROWS ? rows : ${copied_rows}) * ${x.halves * x.copy.line_bytes};
    @else
        bytes = rows * ${x.halves * x.copy.line_bytes};
    @end
    issues = ${cluster.size > 1 and x.copy.stops_at_edge ? (shared ? "rows > share" : "rows > 0") : "true"};
    @if x.sparse
        positions_map = &p.positions_map;
        positions_batch = p.stride_positions ? tile.batch : 0;
        bytes += TILE_${x.dim_label} * TILE_K / 8;
    @end
@end

@macro copy_panel(x, half, panel, shared)
    copy_box<HOW>(pipe.stage() + START_${x.label}${half > 0 ? " + HALF_BYTES" : ""}\
    @if panel > 0
        ${" "}+ ${panel} * ROWS * PANEL_BYTES\
    @end
    ${shared ? " + share * PANEL_BYTES" : ""}, map, ${x.mn_major ? (half > 0 ? "first + half_apart" : "first") : x.sparse ? "k / 2" : "k"}\
    @if panel > 0
        ${" "}+ ${panel * x.swizzle.line_bytes / x.type.bytes}\
    @end
    , ${x.mn_major ? "k" : half > 0 ? "first + half_apart" : "first"}${shared ? " + share" : ""}, batch, pipe.full()${shared ? ", sharers" : ""});
@end
