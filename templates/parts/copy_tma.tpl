@# Global memory to LDS through the copy engine, which swizzles, and fills the edges with zeros.
@macro elect_function()
    // True in one lane of the warp, and always the same one.
    DEVICE bool elected() {
        u32 chosen;
        asm volatile("{ .reg .pred p; elect.sync _|p, ~0; selp.u32 %0, 1, 0, p; }" : "=r"(chosen));
        return chosen;
    }
@end

@macro copy_operand(x)
    @if x.sharers > 1
        // ${x.sharers} workgroups need these rows of ${x.label}. Each copies its share to all of them.
    @end
    DEVICE void copy_${x.name}(const Problem &p, Tile tile, int k, const Ring &ring) {
        @if x.sharers > 1
            const u32 row = rank_${x.other_dim}() * ${x.box_rows};
            const u16 sharers = ${x.sharer_mask} << rank_${x.dim}()${x.dim == "n" ? " * CLUSTER_M" : ""};
        @end
        #pragma unroll
        for (u32 panel = 0; panel < PANELS; ++panel) {
            @if x.sharers > 1
                const u32 place = ring.stage() + START_${x.label} + (panel * TILE_${x.dim_label} + row) * PANEL_ROW_BYTES;
                asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                             ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;"
                             :: "r"(place), "l"(&p.${x.name}), "r"(k + panel * PANEL_K), "r"((u32)tile.${x.dim} + row),
                                "r"(ring.full()), "h"(sharers) : "memory");
            @else
                const u32 place = ring.stage() + START_${x.label} + panel * TILE_${x.dim_label} * PANEL_ROW_BYTES;
                asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                             " [%0], [%1, {%2, %3}], [%4];"
                             :: "r"(place), "l"(&p.${x.name}), "r"(k + panel * PANEL_K), "r"((u32)tile.${x.dim}),
                                "r"(ring.full()) : "memory");
            @end
        }
    }
@end
