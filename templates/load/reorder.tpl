@# A gather along K would cost every tile a load for each element. So a kernel of its own does it once.
@takes a, grouped, realign, tensor_maps
@macro reorder_kernel()
    // This runs before the kernel above, and copies A to the workspace with its columns in the order of k_index.
    // A wave takes one segment of one row at a time, and rows are counted through whole tiles.
    @call plain_head(realign.name, realign.threads)
        @call await_launch()
        using Element = ${a.type.storage};
        constexpr u32 VECTOR = 16 / sizeof(Element), SEGMENT = LANES * VECTOR, WAVES = ${realign.threads} / LANES;
        @if tensor_maps
            const i64 pitch = (p.k * sizeof(Element) + ${realign.line_bytes - 1}) / ${realign.line_bytes} * ${realign.line_bytes};
        @else
            const i64 pitch = copy_pitch(p);
        @end
        const u64 segments = ((u64)p.k + SEGMENT - 1) / SEGMENT, rows = ${grouped ? "(u64)p.blocks_m * TILE_M" : "p.m"};
        for (u64 item = (u64)workgroup_id() * WAVES + wave_id(); item < segments * rows${grouped ? "" : " * p.batch"}; item += (u64)${tensor_maps ? "workgroup_count()" : "p.workgroups"} * WAVES) {
            const u64 number = item / segments;
            const i64 first = (item - number * segments) * SEGMENT + lane_id() * VECTOR;
            @if grouped
                Tile tile = {};
                const i64 row = find_group(p, number / TILE_M, tile) + number % TILE_M, batch = tile.batch;
                if (row >= tile.end_m) {
                    continue;
                }
                const i64 a_row = a_row_of(p, row);
                const Element *source = p.a + a_row${a.crosses_k ? "" : " * p.lda"};
            @else
                const i64 batch = number / rows, row = number - batch * rows;
                const Element *source = ${realign.by_pointer ? "p.a[batch]" : "p.a + batch * p.stride_a"} + row${a.crosses_k ? "" : " * p.lda"};
            @end
            const int *index = ${realign.by_pointer ? "p.k_index[batch]" : "p.k_index + batch * p.stride_k_index"};
            Pack<Element, VECTOR> vector;
            #pragma unroll
            for (u32 e = 0; e < VECTOR; ++e) {
                const i64 k = index[lesser<i64>(first + e, p.k - 1)];
                vector.at[e] = ${grouped ? "a_row < 0 ? 0 : " : ""}source[k${a.crosses_k ? " * p.lda" : ""}];
            }
            vector.store_if(first < p.k, (char *)p.a_copy + ${grouped ? "row" : "number"} * pitch + first * sizeof(Element));
        }
        @call invite_launch()
    }
@end
