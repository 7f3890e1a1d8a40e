@# The loop in which every wave both copies and multiplies. While one K tile is multiplied from LDS,
@# later ones are on their way. The tails are iterations of the same loop with their loads switched
@# off: peeled, they make clang spill a 256x256 tile.
@takes a, b, dialect, grid, k_waves, multiply, pipeline, scale_operands, stage_bytes, stages
@takes store, waves
@import "arch/${dialect}_mainloop.tpl"
@import "common/tiling.tpl"
@import "load/bytes.tpl"
@import "load/packed.tpl"
@import "load/views.tpl"
@import "load/threads.tpl"
@import "mainloop/operations.tpl"

@macro loop_memory()
    // A stage of LDS holds one K tile of each input. The 16-byte chunks of a row trade places, so that
    // lanes that are served together use different banks.
    constexpr u32 STAGES = ${stages}, STAGE_BYTES = ${stage_bytes};
    @for x in pipeline.copied
        constexpr u32 START_${x.label} = ${x.lds_start}\
        @if x.halves > 1
            , HALF_BYTES = ${x.half_bytes}\
        @end
        ;
        @if x.packed
            @call panel_function(x)
        @else
            @call swizzle_function(x.place, x.swizzle)
        @end
    @end
    // The next stage becomes the current one, and the current one is the next to be filled.
    DEVICE void advance(u32 &now, u32 &spare) {
        spare = now;
        now = now + 1 == STAGES ? 0 : now + 1;
    }

    @call bytes_functions(a)
    @call bytes_functions(b)
    constexpr u32 RANGE = 0x80000000;
    // A K tile starts at k. Its loads give zeros past `count` of K, and everywhere if it lies past the end.
    // Then its `range`, which buffer loads are checked against, is 0.
    struct KTile {
        Index k;
        i64 shift_a, shift_b;
        u32 count, range;
        bool is_first;
    };
    // The end of K, which may be short, is multiplied first. The whole K tiles before it follow in order.
    DEVICE KTile first_k_tile(const Problem &p, Index depth) {
        const Index k = depth > 0 ? (depth - 1) / TILE_K * TILE_K : 0;
        return {k, shift_a(p, k), shift_b(p, k), (u32)(depth - k), RANGE, true};
    }
    DEVICE KTile k_tile(const Problem &p, Index k, const KTile &first) {
        return {k, shift_a(p, k), shift_b(p, k), TILE_K, k < first.k ? RANGE : 0, false};
    }

    @call ordering_functions()

    @call views()
    @if a.widening.by_bytes
        @call widen_bytes_function(a)
    @end
    @if b.widening.by_bytes
        @call widen_bytes_function(b)
    @end
    @for x in pipeline.copied

        @call copy_operand(x)
    @end
@end

@macro main_loop()
    // Adds the products along the tile's K to the accumulators.
    DEVICE void accumulate(${multiply.accumulators} &acc, const Problem &p, const Tile &tile, char *lds) {
        @if len(scale_operands) > 0 or pipeline.async
            if (tile.depth == 0) {
                return; // The inputs may then be NULL.
            }
        @end
        const KTile first = first_k_tile(p, tile.depth);
        @call variables()
        Index k = ${pipeline.hides_count ? "opaque_k(0)" : "0"}; // The K tile after the one being multiplied starts here.

        @call operations(pipeline.prologue, true)
        @if pipeline.scheduler == "pingpong"
            const bool behind = wave_id() >= ${waves / 2};
            if (behind) {
                barrier(); // From here on, half of the waves multiply while the others move data.
            }
        @end

        @if pipeline.unroll > 1
            // The loop has an iteration for each stage, so that addresses in LDS are constants.
            @# A variable declared in the body would make clang join the ways out, and then move fragments.
            #pragma unroll 1
            for (u32 now, spare;;) {
                now = 0;
                spare = STAGES - 1;
                @for number in range(pipeline.unroll)
                    @if not loop.first

                    @end
                    @call iteration()
                    if (k > first.k) {
                        break;
                    }
                @end
            }
        @else
            @if stages > 1
                u32 now = 0, spare = STAGES - 1;
            @end
            #pragma unroll 1
            do {
                @call iteration()
            } while (k <= first.k);
        @end
        await_mma();
        @if pipeline.async
            await_copies<0>(); // These are of zeros, which must not land later.
        @end
        @if pipeline.scheduler == "pingpong"
            if (!behind) {
                barrier();
            }
        @end
        @if multiply.rescales
            undo_shifts(acc, shifts);
        @end
        @if multiply.prescales
            undo_prescaling(acc);
        @end
    }
    @if multiply.chunk_k > 0

        @call chunks_function()
    @end
@end

@macro iteration()
    @if pipeline.scheduler == "intrawave"
        keep_order();
    @end
    @call operations(pipeline.body, false)
    @if pipeline.awaits_mma
        keep_order();
        await_mma(); // For the sake of a rare branch, clang may read the accumulators where the loop starts again.
    @end
    ${pipeline.halves_k ? "k = opaque_k(k + TILE_K);" : "k += TILE_K;"}
@end

@macro variables()
    @for copy in pipeline.copies
        Copy${copy.side.label} ${copy.name}(p, tile\
        @if copy.side.halves > 1
            , ${copy.half}\
        @end
        );
    @end
    @if b.route == "packed"
        const PackedB global_b(p, tile);
    @end
    @for s in scale_operands
        @if s.buffer.chunks > 0
            Buffered${s.type} buffered_${s.name}(p, tile, first, lds);
        @else
            ${s.queue_depth > 0 ? "" : "const "}${s.loader} global_${s.name}(p, tile);
        @end
    @end
    KTile ahead[${pipeline.farthest + 1}]; // These are numbered from the one being multiplied.
    // Only a few of these are in registers at a time.
    @call fragment_variables(a)
    @call fragment_variables(b)
    @for s in scale_operands
        ${s.type} ${s.name}[${s.loads}][ATOMS_${s.side.dim_label}]\
        @if s.early
            , next_${s.name}[${s.loads}][ATOMS_${s.side.dim_label}]\
        @end
        ;
    @end
    @if multiply.promotes
        @for term in multiply.terms
            Atom<${multiply.product}> ${term.name}[${pipeline.products}];
        @end
    @end
    @if multiply.rescales
        Shifts shifts = {};
    @end
@end

@macro fragment_variables(x)
    Fragment${x.label} ${x.name}[K_BLOCKS][ATOMS_${x.dim_label}]\
    @if x.early
        , next_${x.name}[K_BLOCKS][ATOMS_${x.dim_label}]\
    @end
    ;
    @if x.widened
        Wide${x.label} wide_${x.name}[K_BLOCKS][ATOMS_${x.dim_label}];
    @end
    @if multiply.prescales
        Prescaled prescaled_${x.name}[K_BLOCKS][ATOMS_${x.dim_label}];
    @end
@end

@macro chunks_function()
    // The instruction's accumulators are exact only for so much of K, so those of f64 add up the chunks.
    DEVICE void accumulate_chunks(Accumulators &acc, const Problem &p, const Tile &tile, char *lds) {
        constexpr Index CHUNK_K = ${multiply.chunk_k};
        for (Index done = 0; done < tile.depth; done += CHUNK_K) {
            Tile chunk = tile;
            chunk.k += done;
            chunk.depth = lesser(tile.depth - done, CHUNK_K);
            @call zeroed_atoms("Partials", "partials")
            accumulate(partials, p, chunk, lds);
            #pragma unroll
            for (u32 n = 0; n < ATOMS_M * ATOMS_N * ATOM_SIZE; ++n) {
                const u32 i = n / ATOM_SIZE / ATOMS_N, j = n / ATOM_SIZE % ATOMS_N, e = n % ATOM_SIZE;
                acc[i][j][e] += partials[i][j][e];
            }
            barrier(); // The next chunk is about to enter LDS.
        }
    }
@end

@macro loop_setup()
    @call await_launch()
    @call invite_launch()
@end

@macro loop_run()
    accumulate${multiply.chunk_k > 0 ? "_chunks" : ""}(acc, p, ${pipeline.scalar_tile ? "in_sgprs(tile)" : "tile"}, lds);
    @if store.path != "direct" or k_waves > 1
        barrier(); // The accumulators are about to take the stages' place.
    @end
@end

@macro loop_again()
    @if grid.repeats
        barrier(); // The next tile is about to enter LDS.
    @end
@end
