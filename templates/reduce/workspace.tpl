@# Tiles whose K is shared among workgroups. Nobody waits for anybody, so no order of workgroups can
@# deadlock: the parts meet in the workspace, and are summed by whoever comes last.
@macro accumulator_run_function()
    // Sums that are neighbours in a lane and in C.
    DEVICE Pack<Accumulator, ${store.accumulator_run}> accumulator_run(const Atom<Accumulator> &accumulators, u32 e) {
        Pack<Accumulator, ${store.accumulator_run}> run;
        #pragma unroll
        for (u32 r = 0; r < ${store.accumulator_run}; ++r) {
            run.at[r] = accumulators[e + r];
        }
        return run;
    }
@end

@macro slot_functions()
    @if store.slot_squares
        // A slot holds one part of a tile's sums, in squares of 8 x 8: a warp writes one at once.
        DEVICE u32 in_slot(u32 m, u32 n) {
            return ${store.outer} / 8 * 8 * ${store.slot_pitch} + ${store.inner} / 8 * 64 + ${store.outer} % 8 * 8 + ${store.inner} % 8;
        }
    @else
        // A slot holds one part of a tile's sums, laid out as C is.
        DEVICE u32 in_slot(u32 m, u32 n) { return ${store.outer} * ${store.slot_pitch} + ${store.inner}; }
    @end

    // Visits this lane's runs of sums, each with its place in a slot.
    template <class Visit> DEVICE void each_run(Accumulators &acc, Visit visit) {
        const u32 own = in_slot(wave_m() + lane_m(), wave_n() + lane_n());
        #pragma unroll
        for (u32 number = 0; number < ATOMS_M * ATOMS_N * ATOM_SIZE; number += ${store.accumulator_run}) {
            const u32 i = number / ATOM_SIZE / ATOMS_N, j = number / ATOM_SIZE % ATOMS_N, e = number % ATOM_SIZE;
            @if separate_accumulators
                if (e == 0) {
                    asm volatile("" : "+a"(acc[i][j]) :: "memory"); // keeps few sums out of their registers
                }
            @end
            visit(acc[i][j], e, own, in_slot(atom_m(i) + element_m(e), j / HALF_ATOMS * SIZE_N + atom_n(j) + element_n(e)));
        }
    }
@end

@macro split()
    @call slot_functions()

    constexpr u32 SLOT = TILE_M * TILE_N;
    DEVICE Accumulator *slot_of(const Problem &p, u32 slot) { return p.partials + (u64)slot * SLOT; }

    @if grid.separate
        @call finish_function()
    @else
        @call arrive_function()
    @end
    @if grid.unordered
        @call add_function()
    @end

    // Whether this wave now has whole sums, and so has to store them.
    DEVICE bool join(Accumulators &acc, const Problem &p, const Tile &tile) {
        if (tile.parts == 1) {
            return true;
        }
        if (wave_m() >= tile.size_m || wave_n() >= tile.size_n) {
            return false; // all of its sums lie outside C
        }
        Accumulator *own_slot = slot_of(p, ${grid.unordered ? "tile.shared" : "tile.slot + tile.part"});
        each_run(acc, [&](Atom<Accumulator> &accumulators, u32 e, u32 own, u32 more) INLINE {
            @if grid.unordered
                #pragma unroll
                for (u32 r = 0; r < ${store.accumulator_run}; ++r) {
                    add_to(own_slot, own + more + r, accumulators[e + r]);
                }
            @else
                accumulator_run(accumulators, e).store(own_slot + own + more);
            @end
        });
        @if grid.separate
            return false;
        @else
            if (arrive(p.counters + (u64)tile.shared * ${waves} + wave_id()) + 1 < tile.parts) {
                return false;
            }
            @call gather_partials()
            return true;
        @end
    }
@end

@macro read_slot(slot, operation)
    each_run(acc, [&](Atom<Accumulator> &accumulators, u32 e, u32 own, u32 more) INLINE {
        Pack<Accumulator, ${store.accumulator_run}> run;
        run.load(slot_of(p, ${slot}) + own + more);
        #pragma unroll
        for (u32 r = 0; r < ${store.accumulator_run}; ++r) {
            accumulators[e + r] ${operation} run.at[r];
        }
        @if dialect == "hip" and accumulator.name == "i32" and operation == "+=" and not separate_accumulators
            asm("" : "+v"(accumulators)); // without this, clang spills integer sums by the hundred
        @end
    });
@end

@macro gather_partials()
    @if grid.unordered
        @call read_slot("tile.shared", "=")
    @else
        // In the order of K, whoever came last.
        @call read_slot("tile.slot", "=")
        #pragma unroll ${grid.partials_at_once}
        for (u32 part = 1; part < tile.parts; ++part) {
            @call read_slot("tile.slot + part", "+=")
        }
    @end
@end

@macro fetch_partial()
    const bool inside = own.m < tile.size_m && own.n < tile.size_n;
    Position from = {own.m, e / RUN * SIZE_N + own.n};
    from.${store.inner} += e % RUN;
    @if dialect == "hip" and grid.shares
        load_partial(accumulators[i], part_at(first), lesser(parts - first, AT_ONCE), part - first, in_slot(from.m, from.n), inside);
    @else
        if (part < parts && inside) {
            accumulators[i].load(part_at(part) + in_slot(from.m, from.n));
        }
    @end
@end

@macro finish_function()
    @if dialect == "hip" and grid.shares
        @call load_partial_function()

    @end
    template <u32 VECTOR> DEVICE void finish_run(const Problem &p, const Tile &tile, Position at, Values &x) {
        Run<VECTOR> run;
        run.fetch(p, tile, at);
        run.apply(p, tile, x);
        run.store(p, tile, x);
    }

    // Adds up the parts of COUNT runs of a tile, `apart` from each other, in the order of K, and finishes them.
    template <u32 COUNT, class PartAt>
    DEVICE void finish_runs(const Problem &p, const Tile &tile, u32 number, u32 apart, u32 parts, PartAt part_at) {
        constexpr u32 LINE_RUNS = SIZE_${store.inner_label} / RUN, READ = RUN * sizeof(Accumulator) < 16 ? RUN : 16 / sizeof(Accumulator);
        constexpr u32 READS = HALVES * RUN / READ, AT_ONCE = COUNT * READS > 4 ? 2 : COUNT * READS > 2 ? 4 :${" "}\
        @if dialect == "hip" and grid.shares
            SLOT > 4096 ? 4 : SLOT > 1024 ? 8 : 16; // small tiles have the most parts
        @else
            8;
        @end
        Position at[COUNT];
        #pragma unroll
        for (u32 r = 0; r < COUNT; ++r) {
            const u32 own = number + r * apart;
            @if store.slot_squares
                constexpr u32 SIDE_RUNS = (8 + RUN - 1) / RUN;
                at[r].${store.outer} = own / (8 * LINE_RUNS) * 8 + own / SIDE_RUNS % 8;
                at[r].${store.inner} = (own % (8 * LINE_RUNS) / (8 * SIDE_RUNS) * SIDE_RUNS + own % SIDE_RUNS) * RUN;
            @else
                at[r].${store.outer} = own / LINE_RUNS;
                at[r].${store.inner} = own % LINE_RUNS * RUN;
            @end
        }
        Accumulator totals[COUNT * HALVES * RUN] = {};
        #pragma unroll 1
        for (u32 first = 0; first < parts; first += AT_ONCE) {
            Pack<Accumulator, READ> accumulators[AT_ONCE * COUNT * READS] = {};
            #pragma unroll
            for (u32 i = 0; i < AT_ONCE * COUNT * READS; ++i) {
                const u32 part = first + i / READS / COUNT, e = i % READS * READ;
                const Position own = at[i / READS % COUNT];
                @call fetch_partial()
            }
            @if dialect == "hip" and grid.shares
                __builtin_amdgcn_sched_barrier(0); // all of the loads go first
            @end
            #pragma unroll
            for (u32 i = 0; i < AT_ONCE * COUNT * READS * READ; ++i) {
                totals[i % (COUNT * HALVES * RUN)] += accumulators[i / READ].at[i % READ];
            }
        }
        #pragma unroll
        for (u32 r = 0; r < COUNT; ++r) {
            Values x;
            #pragma unroll
            for (u32 e = 0; e < HALVES * RUN; ++e) {
                x[e / RUN][e % RUN] = totals[r * HALVES * RUN + e];
            }
            @if store.may_end_inside
                ends_inside(p, tile) ? finish_run<1>(p, tile, at[r], x) : finish_run<${store.vector}>(p, tile, at[r], x);
            @else
                finish_run<${store.vector}>(p, tile, at[r], x);
            @end
        }
    }
@end

@macro sum_kernel()
    // Follows the kernel above, with TILE_WORKGROUPS for each shared tile.
    @call plain_head(grid.sum_name, grid.sum_threads)
        @call invite_launch()
        constexpr u32 TILE_WORKGROUPS = ${grid.sum_workgroups};
        const u32 shared = workgroup_id() / TILE_WORKGROUPS, number = workgroup_id() % TILE_WORKGROUPS * ${grid.sum_threads} + thread_id();
        @if grouped
            @call await_launch()
        @end
        const Tile tile = shared_tile(p, ${cluster.size > 1 ? "shared / CLUSTER, shared % CLUSTER" : "shared"});
        @if not grouped
            @call await_launch()
        @end
        if (tile.parts > 1 && tile.size_m > 0 && tile.size_n > 0) {
            finish_runs<${grid.sum_runs}>(p, tile, number, TILE_WORKGROUPS * ${grid.sum_threads}, tile.parts, [&](u32 part) INLINE { return slot_of(p, tile.slot + part); });
        }
    }
@end
