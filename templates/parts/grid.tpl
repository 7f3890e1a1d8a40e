@# Which tiles a workgroup computes. plan_work_at() mirrors this arithmetic.
@macro grid()
    // Where a tile of C starts.
    struct Tile {
        i64 m, n;
    };

    @if cluster.size > 1
        // The workgroups of a cluster compute neighbouring tiles, and share their inputs.
        constexpr u32 CLUSTER_M = ${cluster.m}, CLUSTER_N = ${cluster.n}, CLUSTER = CLUSTER_M * CLUSTER_N;
        DEVICE u32 rank_m() { return workgroup_id() % CLUSTER_M; }
        DEVICE u32 rank_n() { return workgroup_id() / CLUSTER_M % CLUSTER_N; }

    @end
    DEVICE u32 first_work() { return workgroup_id()${cluster.size > 1 ? " / CLUSTER" : ""}; }
    @if grid.persistent
        DEVICE u32 work_stride(const Problem &p) { return p.workgroups${cluster.size > 1 ? " / CLUSTER" : ""}; }
    @end
    @if grid.persistent or grid.dies > 1
        DEVICE u32 work_count(const Problem &p) { return p.blocks_m * p.blocks_n; }
    @end

    DEVICE Tile tile_at(const Problem &p, u32 work) {
        @if grid.dies > 1
            // Workgroups go to the dies in turn, and each die has its own L2: give it one run of work.
            constexpr u32 DIES = ${grid.dies};
            const u32 die = work % DIES;
            work = die * (work_count(p) / DIES) + lesser(die, work_count(p) % DIES) + work / DIES;

        @end
        // Work runs across a narrow band of blocks, so that neighbours meet in the L2.
        constexpr u32 BAND = ${grid.band};
        const u32 first = work / p.blocks_${grid.slow} / BAND * BAND;
        const u32 width = lesser(BAND, p.blocks_${grid.fast} - first);
        const u32 place = work - first * p.blocks_${grid.slow};
        const i64 ${grid.fast} = first + place % width, ${grid.slow} = place / width;
        @if cluster.size > 1
            return {(m * CLUSTER_M + rank_m()) * TILE_M, (n * CLUSTER_N + rank_n()) * TILE_N};
        @else
            return {m * TILE_M, n * TILE_N};
        @end
    }
@end
