@# The totals of an epilogue. gen/plan/store/totals.h says how they are taken. Sums need a store
@# through LDS, whose constants they use.
@takes cluster, grouped, halves, store, totals
@macro totals_struct()
    // A lane's share of the totals. Magnitudes compare as their bits do, with NaN above all.
    struct Totals {
        @for sum in totals.sums
            float ${sum.name}[${sum.halves * sum.run}];
        @end
        @for maximum in totals.maxima
            u32 ${maximum.name};
        @end
    };
    @if len(totals.maxima) > 0
        DEVICE u32 greater(u32 a, u32 b) { return a > b ? a : b; }
        DEVICE void publish_maximum(float *amax, u32 own) {
            #pragma unroll
            for (u32 apart = 1; apart < LANES; apart *= 2) {
                own = greater(own, shuffle(own, lane_id() ^ apart));
            }
            if (lane_id() == 0) {
                atomic_max((u32 *)amax, own);
            }
        }
    @end
@end

@# Takes value number i, of element e, into a total.
@macro take_into(total, i, e)
    const bool counts = ${store.in_accesses ? "accesses[" : ""}${store.in_accesses ? e : ""}${store.in_accesses ? " / WIDTH]." : ""}inside;
    @if total.kind == "maxima"
        @# If the value were chosen and not the total, ptxas would hold far more of them at once.
        totals.${total.name} = counts ? greater(totals.${total.name}, bit_cast<u32>((float)x[${i}]) & 0x7fffffff) : totals.${total.name};
    @elif total.halves * total.run == 1
        totals.${total.name}[0] += counts ? (float)x[${i}] : 0;
    @else
        totals.${total.name}[${total.kind == "rows" ? e : i}${total.along ? "" : " / C_VECTOR"}] += counts ? (float)x[${i}] : 0;
    @end
@end

@macro totals_member()
    @if totals.any
        mutable Totals totals;
    @end
@end

@macro publish_maxima(held)
    @for maximum in totals.maxima
        publish_maximum(\
        @call tensor_start(maximum)
        , ${held}.${maximum.name});
    @end
@end

@macro strip_functions_of_sums()
    // The strips of a sum make a matrix, whose rows and columns are padded to whole blocks.
    constexpr u32 BLOCK_M = TILE_M${cluster.m > 1 ? " * CLUSTER_M" : ""}, BLOCK_N = TILE_N${cluster.n > 1 ? " * CLUSTER_N" : ""};
    DEVICE u64 padded_m(const Problem &p) { return (u64)p.blocks_m * BLOCK_M${grouped ? "" : " * p.batch"}; }
    DEVICE u64 padded_n(const Problem &p) { return (u64)p.blocks_n * BLOCK_N; }
    @for sum in totals.sums
        DEVICE float *${sum.name}_strips(const Problem &p) { return p.strips\
        @if sum.start > 0
            ${" "}+ padded_m(p) / TILE_M * (padded_n(p) / TILE_N) * ${sum.start}\
        @end
        ; }
    @end
    // Adds up the values of the lanes that lie from FIRST to under END apart. The lowest of those writes them, and all start again.
    template <u32 FIRST, u32 END, u32 COUNT> DEVICE void write_strip(float *values, bool wanted, float *to) {
        Pack<float, COUNT> sums;
        #pragma unroll
        for (u32 i = 0; i < COUNT; ++i) {
            sums.at[i] = values[i];
            values[i] = 0;
            #pragma unroll
            for (u32 apart = FIRST; apart < END; apart *= 2) {
                sums.at[i] += bit_cast<float>(shuffle(bit_cast<u32>(sums.at[i]), lane_id() ^ apart));
            }
        }
        if (wanted && lane_id() % END < FIRST) {
            sums.store(to);
        }
    }
@end

@# Writes the strips that end with a subtile, or else those that end with a vector.
@macro write_strips(along, vector)
    @for sum in totals.sums
        @if sum.along == along
            @for half in range(sum.halves)
                {
                    const Position at = position(subtile, ${vector});
                    write_strip<${along ? "ROW_VECTORS, LANES" : "1, ROW_VECTORS"}, ${sum.run}>(totals.${sum.name}${half > 0 ? " + " : ""}${half > 0 ? sum.run : ""}, at.m < tile.size_m && at.n < tile.size_n, ${sum.name}_strips(p) +${" "}\
                    @if sum.kind == "rows"
                        (u64)(tile.n + at.n) / CSHUFFLE_N * padded_m(p) + tile.padded_row + at.m);
                    @else
                        (tile.padded_row + at.m) / CSHUFFLE_M * padded_n(p) + ${half > 0 ? "padded_n(p) / 2 + " : ""}${store.interleaved and sum.after_gate ? "(tile.n + at.n) / PAIR" : "tile.n + at.n"});
                    @end
                }
            @end
        @end
    @end
@end

@macro totals_functions()
    // A workgroup of the last kernels adds up the strips of TOTAL_WIDTH rows or columns, each in TOTAL_WAYS threads.
    constexpr u32 TOTAL_WIDTH = ${totals.width}, TOTAL_WAYS = ${totals.ways};
    DEVICE void add_strips(const float *strips, u64 pitch, u32 count, bool inside, float *total, float *ways) {
        float sum = 0;
        #pragma unroll 8
        for (u32 i = thread_id() / TOTAL_WIDTH; inside && i < count; i += TOTAL_WAYS) {
            sum += strips[i * pitch];
        }
        ways[thread_id()] = sum;
        barrier();
        if (inside && thread_id() < TOTAL_WIDTH) {
            #pragma unroll
            for (u32 way = 1; way < TOTAL_WAYS; ++way) {
                sum += ways[way * TOTAL_WIDTH + thread_id()];
            }
            *total = sum;
        }
    }
@end

@macro totals_head(function, sums, side)
    @call plain_head(function, totals.width * totals.ways)
        @call invite_launch()
        @call await_launch()
        @call lds_variable()
        ${" "}float ways[${len(sums)}][TOTAL_WAYS * TOTAL_WIDTH];
        constexpr u32 BLOCK_WORKGROUPS = (${side} + TOTAL_WIDTH - 1) / TOTAL_WIDTH;
@end

@macro total_start(total, plane)
    p.${total.field}\
    @if total.strided
        ${" "}+ ${plane} * p.${total.stride}\
    @end
@end

@macro totals_kernels()
    @if len(totals.maxima) > 0

        // This runs before the kernel above.
        @call plain_head(totals.clear_kernel, totals.clear_threads)
            @call invite_launch()
            @call await_launch()
            const u32 batch = workgroup_id() * ${totals.clear_threads} + thread_id();
            if (batch < ${grouped ? "1" : "p.batch"}) {
                @for maximum in totals.maxima
                    *(\
                    @call total_start(maximum, "batch")
                    ) = 0;
                @end
            }
        }
    @end
    @if len(totals.rows) > 0

        // This finishes the sums of the rows.
        @call totals_head(totals.rows_kernel, totals.rows, "BLOCK_M")
            const u32 block = workgroup_id() / BLOCK_WORKGROUPS, own = workgroup_id() % BLOCK_WORKGROUPS * TOTAL_WIDTH + thread_id() % TOTAL_WIDTH;
            @if grouped
                Tile tile;
                const i64 row = find_group(p, block, tile) + own, end = tile.end_m;
            @else
                const i64 batch = block / p.blocks_m, row = (i64)(block % p.blocks_m) * BLOCK_M + own, end = p.m;
            @end
            const u32 count = ((u64)p.n${halves > 1 ? " / HALVES" : ""} + CSHUFFLE_N - 1) / CSHUFFLE_N;
            @for sum in totals.rows
                add_strips(${sum.name}_strips(p) + (u64)block * BLOCK_M + own, padded_m(p), count, own < BLOCK_M && row < end,${" "}\
                @call total_start(sum, "batch")
                ${" "}+ row, ways[${loop.index}]);
            @end
        }
    @end
    @if len(totals.columns) > 0

        // This finishes the sums of the columns.
        @call totals_head(totals.columns_kernel, totals.columns, "BLOCK_N")
            const u32 batch = workgroup_id() / (p.blocks_n * BLOCK_WORKGROUPS);
            const i64 own = (i64)(workgroup_id() % (p.blocks_n * BLOCK_WORKGROUPS)) * TOTAL_WIDTH + thread_id() % TOTAL_WIDTH;
            @if grouped
                const u64 block = lesser(units_before<BLOCK_M>(p.rows, batch), p.blocks_m);
                const u64 rows = lesser<u64>(p.rows[batch] > 0 ? p.rows[batch] : 0, (p.blocks_m - block) * BLOCK_M);
            @else
                const u64 block = (u64)batch * p.blocks_m, rows = p.m;
            @end
            const u64 first = block * (BLOCK_M / CSHUFFLE_M) * padded_n(p) + own;
            const u32 count = (rows + CSHUFFLE_M - 1) / CSHUFFLE_M;
            @if halves > 1
                const i64 half = own >= (i64)padded_n(p) / 2, in_half = own - half * (padded_n(p) / 2);
            @end
            @for sum in totals.columns
                add_strips(${sum.name}_strips(p) + first, padded_n(p), count, ${sum.halves > 1 ? "in_half < p.n / 2" : sum.after_gate ? "own < p.n / 2" : "own < p.n"},${" "}\
                @call total_start(sum, "batch")
                ${" "}+ ${sum.halves > 1 ? "half * (p.n / 2) + in_half" : "own"}, ways[${loop.index}]);
            @end
        }
    @end
@end
