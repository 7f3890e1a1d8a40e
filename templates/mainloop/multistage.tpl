@# The loop in which every wave both copies and multiplies. While one step is multiplied from LDS,
@# later ones are on their way. The tails are turns of the same loop with their loads switched off:
@# peeled, they make clang spill a 256x256 tile.
@import "load/views.tpl"
@import "load/threads.tpl"
@import "mainloop/copies.tpl"
@import "mainloop/phase.tpl"

@macro loop_memory()
    // A stage of LDS holds one step of each input. The 16-byte chunks of a line trade places, so that
    // lanes served together use different banks.
    constexpr u32 STAGES = ${stages}, STAGE_BYTES = ${stage_bytes};
    @for x in pipeline.multistage
        constexpr u32 START_${x.label} = ${x.lds_start}\
        @if x.halves > 1
            , HALF_BYTES = ${x.half_bytes}\
        @end
        ;
        @call swizzle_function(x.place, x.swizzle)
    @end

    @call barrier_function()

    @call views()
    @call bytes_function(a)
    @call bytes_function(b)

    @for x in pipeline.multistage
        @call copy_operand(x)

    @end
    @call copies_struct()
@end

@macro main_loop()
    @call phase_function()

    // Adds the products along the tile's K to the sums.
    DEVICE void accumulate(${multiply.accumulators} &acc, const Problem &p, const Tile &tile, char *lds) {
        @if len(scale_operands) > 0 or pipeline.async
            if (tile.depth == 0) {
                return; // and the inputs may be NULL
            }
        @end
        Copies copies = {\
        @for copy in pipeline.copies
            {p, tile${copy.half}}${loop.last ? "" : ", "}\
        @end
        };
        Fragments fragments = {};
        @if multiply.prescales
            PrescaledKBlock k_block;
        @end
        u32 now = 0, spare = STAGES - 1; // `spare` is the stage to be filled next
        const auto stage = [&](u32 number) INLINE { return lds + number * STAGE_BYTES; };

        // The last step, the only one that can be short, goes first. The others then follow in order.
        const Index last = tile.depth > 0 ? (tile.depth - 1) / TILE_K * TILE_K : 0;
        @if pipeline.scale_operands
            ScaleOperands scale_operands(p, tile, last, tile.depth - last);
        @end
        const auto global_load = [&](u32 i, ${pipeline.async ? "u32 to, " : ""}Index k) INLINE { copies.fetch(i, ${pipeline.async ? "stage(to), " : ""}k, TILE_K, k < last); };
        const auto products = [&](const Fragments &from, u32 number) INLINE { multiply(acc, from, ${multiply.prescales ? "k_block, " : ""}${pipeline.scale_operands ? "scale_operands, " : ""}number); };
        @if pipeline.async
            @call start_async()
        @else
            @call start_registers()
        @end
        @if a.may_end_inside or b.may_end_inside
            copies.mend_k_tile(stage(0), last, tile.depth - last);
        @end
        barrier();
        @if pipeline.scheduler == "pingpong"
            const bool behind = wave_id() >= ${waves / 2};
            if (behind) {
                barrier(); // from here on, half of the waves multiply while the others move data
            }
        @else
            repeat<${pipeline.first_reads}>([&](u32 i) INLINE { read(fragments, stage(0), i); });
        @end

        // Each turn multiplies a step, before the one at k, and sends for a later one if there is any.
        Index k = 0;
        const auto turn = [&]() INLINE {
            @if pipeline.scale_operands
                scale_operands.k = k;
                scale_operands.open = k < last;
            @end
            @for phase in pipeline.phases
                @call one_phase(phase)
            @end
            k += TILE_K;
            return k <= last;
        };
        #pragma unroll 1
        @if pipeline.turns > 1
            do { // a turn for each stage, so that addresses in LDS are constants
                now = 0;
                spare = STAGES - 1;
            } while (\
            @for number in range(pipeline.turns)
                turn()${loop.last ? "" : " && "}\
            @end
            );
        @else
            while (turn()) {
            }
        @end
        @call await_matrix_results()
        @if pipeline.async
            await_copies<0>(); // of zeros, which must not land later
        @end
        @if pipeline.scheduler == "pingpong"
            if (!behind) {
                barrier();
            }
        @end
        @if b.scale == "group"
            undo_shifts(acc, scale_operands.b_scales.shifts);
        @end
        @if multiply.prescales
            undo_prescaling(acc);
        @end
    }
    @if multiply.chunk_k > 0

        @call chunks_function()
    @end
@end

@macro chunks_function()
    // The instruction's accumulators are exact only for so much of K. Those of f64 take the chunks' sums.
    DEVICE void accumulate_chunks(Accumulators &acc, const Problem &p, const Tile &tile, char *lds) {
        constexpr Index CHUNK_K = ${multiply.chunk_k};
        for (Index done = 0; done < tile.depth; done += CHUNK_K) {
            Tile chunk = tile;
            chunk.k += done;
            chunk.depth = lesser(tile.depth - done, CHUNK_K);
            Partials partials = {};
            accumulate(partials, p, chunk, lds);
            repeat<ATOMS_M * ATOMS_N>([&](u32 i) INLINE {
                repeat<ATOM_SIZE>([&](u32 e) INLINE { acc[i / ATOMS_N][i % ATOMS_N][e] += partials[i / ATOMS_N][i % ATOMS_N][e]; });
            });
            barrier(); // before the next chunk enters LDS
        }
    }
@end

@macro start_async()
    copies.load_k_tile(stage(0), last, tile.depth - last);
    @call commit_copies()
    @for ahead in range(stages - 2)
        repeat<Copies::PIECES>([&](u32 i) INLINE { global_load(i, ${ahead + 1}, ${ahead} * TILE_K); });
        @call commit_copies()
    @end
    @if pipeline.first_loads > 0
        repeat<${pipeline.first_loads}>([&](u32 i) INLINE { global_load(i, STAGES - 1, (STAGES - 2) * TILE_K); });
    @end
    @call clear_accumulators()
    await_copies<${dialect == "hip" ? (stages - 2) * pipeline.pieces + pipeline.first_loads : stages - 2}>();
@end

@macro start_registers()
    copies.load_k_tile(last, tile.depth - last);
    @call clear_accumulators()
    repeat<Copies::PIECES>([&](u32 i) INLINE {
        copies.write_lds(i, stage(0));
        @call keep_order()
        if (i < ${pipeline.first_loads}) {
            global_load(i, 0);
        }
    });
@end

@macro clear_accumulators()
    @if pipeline.scheduler != "default"
        // The sums are cleared while the first loads are on their way, not after them.
        __builtin_amdgcn_sched_barrier(0);
        repeat<ATOMS_M * ATOMS_N>([&](u32 i) INLINE { asm volatile("" : "+${pipeline.uses_agprs ? "a" : "v"}"(acc[i / ATOMS_N][i % ATOMS_N])); });
        __builtin_amdgcn_sched_barrier(0);
    @end
@end

@macro loop_setup()
    @call await_launch()
    @call invite_launch()
@end

@macro loop_run()
    accumulate${multiply.chunk_k > 0 ? "_chunks" : ""}(acc, p, tile, lds);
    @if store.path != "direct"
        barrier(); // the sums are about to take the stages' place
    @end
@end

@macro loop_again()
    @if grid.repeats
        barrier(); // before the next tile enters LDS
    @end
@end
