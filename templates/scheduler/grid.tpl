@# The tile scheduler gives a workgroup its tiles. plan_work_at() mirrors this arithmetic.
@takes cluster, dims, grid, grouped, grouped_k, halves, has_groups, max_extent, padded, pingpong_groups, pipeline
@takes pointer_arrays, tile, totals
@macro grid()
    using Index = ${max_extent > 0 ? "u32" : "i64"}; // This counts along K.

    struct Tile {
        i64 m, n;           // It starts here in C.
        i64 end_m;          // Its ${grouped ? "group" : "matrix"} ends before this row.
        u32 size_m, size_n; // These are less than a whole tile's at the edges.
        u32 batch;${has_groups ? "          // This is its group." : ""}
        Index k, depth;     // This workgroup multiplies `depth` of K, from `k` on.
        @if grouped
            bool unused;        // The groups have fewer blocks than were launched.
        @end
        @if len(totals.sums) > 0
            u64 padded_row;     // This would be m if all blocks, of all ${has_groups ? "groups" : "batches"}, were whole.
        @end
        @if grid.shares
            u32 split, splits;  // Its K has so many splits, and this workgroup takes one.
            u32 shared, slot;   // These are its number among the split tiles, and its partials' first slot.
        @end
        @for array in pointer_arrays
            ${array.type}${array.field};${loop.first ? " // These come from the arrays of pointers." : ""}
        @end
    };

    @if cluster.size > 1
        // The workgroups of a cluster compute neighbouring tiles, and share their inputs.
        constexpr u32 CLUSTER_M = ${cluster.m}, CLUSTER_N = ${cluster.n}, CLUSTER = CLUSTER_M * CLUSTER_N;
        DEVICE u32 rank_m(u32 rank = workgroup_id()) { return rank % CLUSTER_M; }
        DEVICE u32 rank_n(u32 rank = workgroup_id()) { return rank / CLUSTER_M % CLUSTER_N; }
        // The launch joins all splits of K in one cluster. Only the workgroups of one split share inputs.
        DEVICE u32 first_rank() { return cluster_rank() / CLUSTER * CLUSTER; }

    @end
    @call find_group()

    @call count_function()

    @call tile_function()

    @call row_functions()

    // Gives the start of a share, when `total` things are cut into `shares` even ranges.
    DEVICE u32 share_start(u32 total, u32 shares, u32 share) {
        return share * (total / shares) + lesser(share, total % shares);
    }
    // Workgroups go round the XCDs, and each XCD has its own L2. This gives it one range of the work.
    DEVICE u32 by_xcd(u32 count, u32 index) { return share_start(count, ${grid.xcds}, index % ${grid.xcds}) + index / ${grid.xcds}; }

    @call shared_tile_function()

    @call work_function()
@end

@macro find_group()
    // Each group starts a new block of rows. This gives the first row of a block, and sets the tile's group.
    // Each lane counts an even share of the groups, and the search then goes on in the share that has the block.
    DEVICE i64 find_group(const Problem &p, u32 block, Tile &tile) {
        constexpr u32 BLOCK_M = TILE_M${cluster.m > 1 ? " * CLUSTER_M" : ""}, AT_ONCE = 6;
        u32 first = 0, count = p.batch, row = 0;
        while (true) {
            const u32 share = (count + LANES - 1) / LANES, own = lane_id() * share;
            u32 rows = 0, blocks = 0;
            #pragma unroll 1
            for (u32 done = 0; done < share; done += AT_ONCE) {
                int given[AT_ONCE];
                #pragma unroll
                for (u32 i = 0; i < AT_ONCE; ++i) {
                    given[i] = p.rows[first + lesser(own + done + i, count - 1)];
                }
                #pragma unroll
                for (u32 i = 0; i < AT_ONCE; ++i) {
                    const u32 more = done + i < share && own + done + i < count && given[i] > 0 ? given[i] : 0;
                    rows += more;
                    blocks += (more + BLOCK_M - 1) / BLOCK_M;
                }
            }
            const u32 rows_before = running_sum(rows) - rows, block_end = running_sum(blocks);
            const u32 lane = count_bits(lane_mask(block_end <= block));
            if (lane == LANES) {
                tile.end_m = 0;
                return 0;
            }
            first += lane * share;
            row += broadcast(rows_before, lane);
            block -= broadcast(block_end - blocks, lane);
            if (share == 1) {
                tile.batch = first;
                tile.end_m = lesser<i64>((i64)row + broadcast(rows, lane), p.m);
                return (i64)row + block * BLOCK_M;
            }
            count = lesser(share, count - lane * share);
        }
    }
@end

@macro count_function()
    // Counts the UNITs that the groups before this one take, each a whole number of them. The whole wave has to ask.
    template <u32 UNIT> DEVICE u32 units_before(const int *counts, u32 group) {
        constexpr u32 AT_ONCE = 4;
        u32 units = 0;
        #pragma unroll 1
        for (u32 first = 0; first < group; first += AT_ONCE * LANES) {
            int given[AT_ONCE];
            #pragma unroll
            for (u32 i = 0; i < AT_ONCE; ++i) {
                given[i] = counts[lesser(first + i * LANES + lane_id(), group - 1)];
            }
            #pragma unroll
            for (u32 i = 0; i < AT_ONCE; ++i) {
                units += first + i * LANES + lane_id() < group && given[i] > 0 ? (given[i] - 1) / UNIT + 1 : 0;
            }
        }
        return broadcast(running_sum(units), LANES - 1);
    }
@end

@macro tile_size(dim, label, end, padded)
    @if cluster.size > 1 or (grouped and dim == "m")
        tile.size_${dim} = tile.${dim} < ${end} ? lesser<i64>(SIZE_${label}, ${end} - tile.${dim}) : 0;
    @elif padded
        tile.size_${dim} = lesser<i64>(SIZE_${label}, ${end} - tile.${dim});
    @else
        tile.size_${dim} = SIZE_${label};
    @end
@end

@macro tile_function()
    DEVICE Tile tile_at(const Problem &p, ${grid.counts_blocks ? "u32 blocks_m, " : ""}u32 block${cluster.size > 1 ? ", u32 rank = workgroup_id()" : ""}) {
        Tile tile = {};
        @if not grouped
            if (p.batch > 1) {
                tile.batch = block / (p.blocks_m * p.blocks_n);
                block -= tile.batch * p.blocks_m * p.blocks_n;
            }
        @end
        // Blocks are taken across a narrow tile group, so that neighbours find their inputs in the L2.
        constexpr u32 TILE_GROUP = ${grid.tile_group};
        u32 first = 0, place = block, across = 0, along = block;
        if (${grid.fast_blocks} > 1) { // Divisions are a good share of a thin product's time.
            if (${grid.fast_blocks} > TILE_GROUP) {
                first = block / ${grid.slow_blocks} / TILE_GROUP * TILE_GROUP;
                place -= first * ${grid.slow_blocks};
            }
            const u32 width = lesser(TILE_GROUP, ${grid.fast_blocks} - first);
            across = first + place % width;
            along = place / width;
        }
        const i64 ${grid.fast} = across, ${grid.slow} = along;
        @if grouped
            tile.m = find_group(p, m, tile);
            tile.unused = tile.m >= tile.end_m;
        @else
            tile.m = m * SIZE_M${cluster.m > 1 ? " * CLUSTER_M" : ""};
            tile.end_m = p.m;
        @end
        @if cluster.m > 1
            tile.m += rank_m(rank) * SIZE_M;
        @end
        @if len(totals.sums) > 0
            tile.padded_row = (${grouped ? "m" : "(u64)tile.batch * p.blocks_m + m"})${cluster.m > 1 ? " * CLUSTER_M * SIZE_M + rank_m(rank)" : ""} * SIZE_M;
        @end
        tile.n = ${cluster.n > 1 ? "(n * CLUSTER_N + rank_n(rank))" : "n"} * SIZE_N;
        @call tile_size("m", "M", "tile.end_m", padded.m)
        @call tile_size("n", "N", halves > 1 ? "p.n / HALVES" : "p.n", padded.n)
        @if dims[1].fixed > 0 and dims[1].fixed % tile.n == 0
            static_assert(Problem::n % TILE_N == 0, "N is a whole number of tiles");
        @end
        @if len(pointer_arrays) > 0
            @for array in pointer_arrays
                tile.${array.field} = pointer_at(p.${array.field}, tile.batch);
            @end
            @call after_loading_pointers(pointer_arrays)
        @end
        @if grouped_k
            const int depth = p.depths[tile.batch];
            tile.k = lesser<i64>(units_before<1>(p.depths, tile.batch), p.k);
            tile.depth = lesser<i64>(broadcast(depth > 0 ? depth : 0, 0), p.k - tile.k);
        @else
            tile.depth = p.k;
        @end
        @if grid.shares
            tile.splits = 1;
        @end
        return tile;
    }
@end

@macro row_functions()
    // Gives a row of the tile in the problem. Past the edge, the last one stands in.
    DEVICE i64 row_of(const Tile &tile, u32 m) { return lesser(tile.m + m, tile.end_m - 1); }
    // Gives a column of the tile in the problem. Past the edge, the last one stands in.
    DEVICE i64 column_of(const Problem &p, const Tile &tile, u32 half, u32 n) {
        @if halves > 1
            return half * (p.n / HALVES) + lesser(tile.n + n, p.n / HALVES - 1);
        @else
            return lesser(tile.n + n, p.n - 1);
        @end
    }
    DEVICE i64 indexed(const int *index, i64 row) { return index ? index[row] : row; }
    // Gives the row of A that a row of the problem reads. It is negative if either index is, which skips the row.
    DEVICE i64 a_row_of(const Problem &p, i64 row) {
        const i64 a_row = indexed(p.a_index, row);
        return indexed(p.c_index, row) < 0 ? -1 : a_row;
    }
@end

@macro shared_tile_function()
    DEVICE u32 k_tile_count(const Problem &p) { return p.k > 0 ? (Index)(p.k - 1) / TILE_K + 1 : 1; }
    // Stream-K lays the K tiles of all split blocks end to end, and cuts them into p.splits even shares.
    DEVICE u32 shared_k_tiles(const Problem &p) { return (p.blocks_m * p.blocks_n${grouped ? "" : " * p.batch"} - p.whole) * k_tile_count(p); }
    DEVICE u32 stream_start(const Problem &p, u32 share) { return share * shared_k_tiles(p) / p.splits; }
    DEVICE u32 share_of(const Problem &p, u32 k_tile) { return ((k_tile + 1) * p.splits - 1) / shared_k_tiles(p); }

    // Gives a tile of the split block number `shared`.${grid.kind == "streamk" ? " Its `split` is that of share 0." : ""}
    DEVICE Tile shared_tile(const Problem &p, u32 shared${cluster.size > 1 ? ", u32 rank = workgroup_id() % CLUSTER" : ""}) {
        Tile tile = tile_at(p, ${grid.kind == "streamk" ? "p.whole + " : ""}shared${cluster.size > 1 ? ", rank" : ""});
        @if grid.kind == "streamk"
            const u32 first = share_of(p, shared * k_tile_count(p));
            tile.split = -first;
            tile.splits = share_of(p, (shared + 1) * k_tile_count(p) - 1) - first + 1;
            tile.slot = shared + first;
        @else
            tile.splits = p.splits;
            tile.slot = shared * p.splits;
        @end
        @if cluster.size > 1
            tile.shared = shared * CLUSTER + rank;
            tile.slot = tile.slot * CLUSTER + rank * tile.splits;
        @else
            tile.shared = shared;
        @end
        return tile;
    }

    DEVICE void take_k_tiles(const Problem &p, Tile &tile, u32 first, u32 end) {
        @if grouped_k
            const Index skipped = lesser<i64>((i64)first * TILE_K, tile.depth);
            tile.k += skipped;
            tile.depth = lesser<i64>((i64)end * TILE_K, tile.depth) - skipped;
        @else
            tile.k = lesser<i64>((i64)first * TILE_K, p.k);
            tile.depth = lesser<i64>((i64)end * TILE_K, p.k) - tile.k;
        @end
    }
@end

@macro spread(count, index)
    @if grid.xcds > 1
        by_xcd(${count}, ${index})\
    @else
        ${index}\
    @end
@end

@macro work_function()
    @if grid.repeats
        // Finds this workgroup's tile for an iteration, and returns false once it has no more.
        DEVICE bool find_work(const Problem &p, ${grid.counts_blocks ? "u32 blocks_m, " : ""}u32 iteration, Tile &tile) {
            const u32 own = workgroup_id()${cluster.size > 1 ? " / CLUSTER" : ""}, all = p.workgroups${cluster.size > 1 ? " / CLUSTER" : ""};
            if (own + iteration * all < ${grid.counts_blocks ? "blocks_m * p.blocks_n" : "p.whole"}) {
                tile = tile_at(p, ${grid.counts_blocks ? "blocks_m, " : ""}\
                @call spread("p.whole", "own + iteration * all")
                );
                return true;
            }
            @if grid.shares
                const u32 k_tiles = k_tile_count(p), share =${" "}\
                @call spread("p.splits", "own")
                ;
                const u32 start = stream_start(p, share), end = stream_start(p, share + 1);
                const u32 shared = start / k_tiles + (iteration - p.whole / all), origin = shared * k_tiles;
                if (own < p.splits && origin < end) {
                    Tile next = shared_tile(p, shared); // A tile that is changed in place stays in memory.
                    next.split += share;
                    take_k_tiles(p, next, start > origin ? start - origin : 0, lesser(end - origin, k_tiles));
                    tile = next;
                    return true;
                }
            @end
            return false;
        }
    @else
        DEVICE Tile own_work(const Problem &p) {
            const u32 own =${" "}\
            @call spread("p.workgroups", cluster.size > 1 ? "workgroup_id() / CLUSTER" : "workgroup_id()")
            ;
            @if grid.shares
                Tile tile = shared_tile(p, own / p.splits);
                tile.split = own % p.splits;
                const u32 k_tiles = ${grouped_k ? "(tile.depth + TILE_K - 1) / TILE_K" : "k_tile_count(p)"};
                take_k_tiles(p, tile, share_start(k_tiles, p.splits, tile.split), share_start(k_tiles, p.splits, tile.split + 1));
                return tile;
            @else
                return tile_at(p, own);
            @end
        }
    @end
@end

@macro tile_body(role)
    @if role == "consumer"
        @call consumer_tile()
    @else
        @call producer_tile()
    @end
@end

@macro each_tile(role)
    @if role == "consumer" and pipeline.looks_ahead
        Tile next;
        bool more = find_work(p, 0, next);
        for (u32 iteration = 1; more; ++iteration) {
            const Tile tile = next;
            @call tile_body(role)
        }
    @elif grid.repeats
        Tile tile;
        @if role == "consumer" and pingpong_groups > 1
            u32 owner = 1; // This ping-pong warpgroup had the last tile.
        @end
        @if grid.counts_blocks
            const u32 blocks_m = lesser(units_before<TILE_M${cluster.m > 1 ? " * CLUSTER_M" : ""}>(p.rows, p.batch), p.blocks_m); // The groups use so many.
        @end
        for (u32 iteration = 0; find_work(p, ${grid.counts_blocks ? "blocks_m, " : ""}iteration, tile); ++iteration) {
            @if grouped
                if (tile.unused) {
                    continue;
                }
            @end
            @if role == "consumer" and pingpong_groups > 1
                if ((owner ^= 1) != consumer.warpgroup) {
                    pipe.skip(tile);
                    continue;
                }
            @end
            @call tile_body(role)
        }
    @elif grouped
        const Tile tile = own_work(p);
        if (!tile.unused) {
            @call tile_body(role)
        }
    @else
        const Tile tile = own_work(p);
        @call tile_body(role)
    @end
@end
