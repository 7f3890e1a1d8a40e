@# TMA copies from global memory to LDS. It swizzles, and fills what lies beyond K with zeros.
@#
@# One thread issues every copy, and with small tiles it is what sets the pace. So all that is the
@# same for a tile's K tiles is worked out before them, and a copy has no branch.
@takes cluster, grid, grouped_k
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
    @if grouped_k
        // A map is ragged: in place of a batch, it takes the k at which a group ends, and gives zeros from there on.
        // That end is its row RAGGED_ROWS, and a fourth axis brings the address back round 64 bits.
        constexpr u32 RAGGED_ROWS = 1 << 30;
    @end
    // Copies a box to LDS, or only as far as the L2.
    @call box_function("copy_box", false, false)
    @call box_function("copy_packed_box", true, false)
    @if cluster.size > 1
        // This goes to each workgroup of the cluster that has a bit in `sharers`.
        @call box_function("multicast_box", false, true)
        @call box_function("multicast_packed_box", true, true)
    @end
@end

@# A packed B's map has one more axis, which a box spans.
@macro box_function(name, packed, shared)
    template <Copying HOW> DEVICE void ${name}(u32 to, const TensorMap *map, ${packed ? "u32 panel, u32 chunk" : "u32 column, u32 row"}, u32 batch, u32 full${shared ? ", u16 sharers" : ""}) {
        if (HOW == TO_L2) {
            asm volatile("cp.async.bulk.prefetch.tensor.${packed or grouped_k ? 4 : 3}d.L2.global [%0, {${packed ? "0, " : ""}%1, %2, %3${grouped_k ? ", 0x40000000" : ""}}];" :: "l"(map), "r"(${packed ? "panel" : "column"}), "r"(${packed ? "chunk" : "row"}), "r"(batch));
        } else if (HOW == TO_LDS_ONCE) {
            @call copy_instruction(packed, shared, true)
        } else {
            @call copy_instruction(packed, shared, false)
        }
    }
@end

@macro copy_instruction(packed, shared, hinted)
    asm volatile("cp.async.bulk.tensor.${packed or grouped_k ? 4 : 3}d.shared::cluster.global.mbarrier::complete_tx::bytes${shared ? ".multicast::cluster" : ""}${hinted ? ".L2::cache_hint" : ""}"
                 " [%0], [%1, {${packed ? "0, " : ""}%2, %3, %4${grouped_k ? ", 0x40000000" : ""}}], [%5]${shared or hinted ? ", %6" : ""}${shared and hinted ? ", %7" : ""};"
                 :: "r"(to), "l"(map), "r"(${packed ? "panel" : "column"}), "r"(${packed ? "chunk" : "row"}), "r"(batch), "r"(full)${shared ? ", \"h\"(sharers)" : ""}${hinted ? ", \"l\"(evict_first())" : ""} : "memory");
@end

@macro copy_operand(x)
    @if x.packed
        // B is packed. In LDS, each 16 bytes along K of all its rows make a panel, which needs no swizzle.
    @else
        // ${x.label} is ${x.mn_major ? "MN" : "K"}-major. In LDS its rows are cut into panels as wide as the swizzle.
    @end
    @if x.copy.sharers > 1
        // ${x.copy.sharers} workgroups need the same tile of ${x.label}. Each multicasts its share to all of them.
    @end
    @if x.copy.stops_at_edge
        // TMA is slow to fill rows with zeros, so those beyond the edge stay as they are. They reach no result.
    @end
    constexpr u32 ROWS_${x.label} = ${x.mn_major ? x.copy.lines : x.rows}, PANEL_BYTES_${x.label} = ${x.swizzle.line_bytes}, BOX_ROWS_${x.label} = ${x.copy.box_lines};
    struct Copy${x.label} {
        const TensorMap *map;
        u32 first${x.halves > 1 ? ", half_apart" : ""}, batch;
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
                    @if x.packed
                        @call copy_packed(x, half, x.copy.sharers > 1)
                    @end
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
    @if grouped_k
        batch = tile.k + tile.depth;
    @elif x.strided and not x.reordered
        batch = p.${x.stride} ? tile.batch : 0;
    @else
        batch = ${x.strided ? "tile.batch" : "0"};
    @end
    @if x.copy.stops_at_edge
        const u32 rows = tile.size_${x.dim};
    @end
    @if shared
        @if not x.packed
            share = rank_${x.other_dim}() * BOX_ROWS_${x.label};
        @elif x.copy.box_lines > 1
            share = rank_${x.other_dim}() * ${x.copy.box_lines};
        @else
            share = rank_${x.other_dim}();
        @end
        @if copied_rows > x.copy.lines and x.copy.stops_at_edge
            share = rows < ROWS_${x.label} ? share : lesser(share, ROWS_${x.label} - BOX_ROWS_${x.label});
        @elif copied_rows > x.copy.lines
            share = lesser(share, ROWS_${x.label} - BOX_ROWS_${x.label});
        @end
        sharers = ${x.copy.sharer_mask} << (rank_${x.dim}()${x.dim == "n" ? " * CLUSTER_M" : ""}${grid.in_cluster ? " + first_rank()" : ""});
    @end
    @if x.copy.stops_at_edge
        map = rows < ${shared ? "share + " : ""}BOX_ROWS_${x.label} ? &p.${x.name}_edge_map : &p.${x.name}_map;
    @else
        map = &p.${x.name}_map;
    @end
    @if not x.copy.stops_at_edge
        bytes = ${copied_rows * x.halves * x.copy.line_bytes};
    @elif copied_rows > x.copy.lines
        bytes = (rows < ROWS_${x.label} ? rows : ${copied_rows}) * ${x.halves * x.copy.line_bytes};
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

@macro copy_packed(x, half, shared)
    ${shared ? "multicast" : "copy"}_packed_box<HOW>(pipe.stage() + START_B${half > 0 ? " + HALF_BYTES" : ""}${shared ? " + share * ROWS_B * PANEL_BYTES_B" : ""}, map,\
    ${" "}${half > 0 ? "(first + half_apart)" : "first"} / 16, k / ${128 / x.type.bits}${shared ? " + share" : ""}, batch, pipe.full()${shared ? ", sharers" : ""});
@end

@macro copy_panel(x, half, panel, shared)
    ${shared ? "multicast" : "copy"}_box<HOW>(pipe.stage() + START_${x.label}${half > 0 ? " + HALF_BYTES" : ""}\
    @if panel > 0
        ${" "}+ ${panel} * ROWS_${x.label} * PANEL_BYTES_${x.label}\
    @end
    ${shared ? " + share * PANEL_BYTES_" : ""}${shared ? x.label : ""}, map, ${x.mn_major ? (half > 0 ? "first + half_apart" : "first") : x.sparse or x.type.bits == 4 ? "k / 2" : "k"}\
    @if panel > 0
        ${" "}+ ${panel * x.swizzle.line_bytes / (x.type.bits == 4 ? 1 : x.type.bytes)}\
    @end
    , ${grouped_k ? "RAGGED_ROWS - batch + k" : x.mn_major ? "k" : half > 0 ? "first + half_apart" : "first"}${shared ? " + share" : ""}, batch, pipe.full()${shared ? ", sharers" : ""});
@end
