@# In the warp-specialised main loop, a producer keeps the pipeline's stages filled through TMA,
@# while the consumer warps only multiply.
@takes a, b, cluster, grid, has_groups, multiply, pingpong_groups, pipeline, store
@import "mainloop/barriers.tpl"

@macro producer_tile()
    @if not has_groups
        @call await_launch()
    @end
    produce(p, tile, pipe);
@end

@macro main_loop()
    @call producer()

    // Two ping-pong warpgroups take alternate tiles. Each stores its own while the other has the tensor cores.
    DEVICE void acquire_tensor_cores(const Consumer &consumer) { named_barrier<CONSUMERS * LANES>(2 + consumer.warpgroup); }
    DEVICE void release_tensor_cores(const Consumer &consumer) { named_arrive<CONSUMERS * LANES>(3 - consumer.warpgroup); }

    DEVICE void clear(Accumulators &acc) {
        #pragma unroll
        for (u32 i = 0; i < ATOMS_M * ATOMS_N * ATOM_SIZE; ++i) {
            acc[i / ATOM_SIZE / ATOMS_N][i / ATOM_SIZE % ATOMS_N][i % ATOM_SIZE] = 0;
        }
    }

    // Work between tiles would idle the tensor cores, so what can wait is done beside the multiplies:
    // a little in each of a tile's first K tiles, and the rest in number DEFERRED_K_TILES or in the last.
    constexpr u32 DEFERRED_K_TILES = ${pipeline.deferred_k_tiles};
    DEVICE void run_deferred(const Problem &p, const Tile &tile, bool all\
    @call deferred_state(true)
    ) {
        @if store.deferred > 0
            out.flush(p, all);
        @end
        @if pipeline.prefetches_epilogue or pipeline.looks_ahead
            if (all) {
                @if pipeline.prefetches_epilogue
                    @if store.preloads_matrix
                        out.stage(p, tile);
                    @end
                    prefetch_epilogue_inputs(p, tile);
                @end
                @if pipeline.looks_ahead
                    more = find_work(p, iteration, next);
                @end
            }
        @end
    }

    @call accumulate()
@end

@macro start_copies()
    arrive_expecting(pipe.full(), ${a.gathered ? "" : "a.bytes + "}b.bytes);
    b.copy<HOW_B>(k, pipe);
    @if not a.gathered
        a.copy<HOW_A>(k, pipe);
    @end
@end

@macro producer()
    template <Copying HOW_A, Copying HOW_B> DEVICE void fill(const CopyA &a, const CopyB &b, const Tile &tile, Pipeline &pipe) {
        #pragma unroll 1
        for (u32 k = tile.k; k < tile.k + tile.depth; k += TILE_K) {
            await(pipe.empty(), pipe.phase ^ 1);
            @if has_groups
                if (${a.gathered ? "uniform(wave_id()) == CONSUMERS && " : ""}elected()) {
                    @call start_copies()
                }
            @else
                @call start_copies()
            @end
            @if a.gathered
                a.gather(k, pipe);
            @end
            pipe.advance();
        }
    }
    // ${a.gathered ? "The producer" : "One thread"} fills the pipeline with a tile's K tiles. If both inputs are read once, one of them is small.
    DEVICE void produce(const Problem &p, const Tile &tile, Pipeline &pipe) {
        const CopyA a(p, tile);
        const CopyB b(p, tile);
        if (p.blocks_m == 1) {
            fill<TO_LDS, TO_LDS_ONCE>(a, b, tile, pipe);
        @if not a.gathered
            } else if (p.blocks_n == 1) {
                fill<TO_LDS_ONCE, TO_LDS>(a, b, tile, pipe);
        @end
        } else {
            fill<TO_LDS, TO_LDS>(a, b, tile, pipe);
        }
    }

    // Until the kernel before this one has ended, nothing can be copied. But the L2 stays true to memory,
    // so the first K tiles are prefetched into it, at a pace that leaves no queue behind. The whole warp runs
    // this loop: after one that diverges, ptxas would keep the main loop's state in vector registers.
    DEVICE void prefetch_until_started(const Problem &p, const Pipeline &pipe) {
        @if grid.repeats
            Tile tile;
            if (!find_work(p, 0, tile)) {
                return;
            }
        @else
            const Tile tile = own_work(p);
        @end
        const u32 end = tile.k + lesser(tile.depth, ${pipeline.warm_k_tiles} * TILE_K);
        for (u32 k = tile.k, due = uniform(cycle_count()); k < end && !uniform(has_flipped(pipe.started()));) {
            if ((int)(uniform(cycle_count()) - due) >= 0) {
                if (elected()) {
                    @for x in pipeline.prefetched
                        Copy${x.label}(p, tile).copy<TO_L2>(k, pipe);
                    @end
                }
                k += TILE_K;
                due += ${pipeline.warm_cycles};
            }
        }
    }

    DEVICE void run_producer(const Problem &p, Pipeline pipe) {
        @call each_tile("producer")
        @call invite_launch()
        @if a.gathered
            commit_copies();
            await_copies<0>();
        @end
        @if cluster.size > 1
            // This workgroup's LDS has to last until the others have stopped signalling to it.
            for (u32 i = 0; i < STAGES; ++i, pipe.advance()) {
                await(pipe.empty(), pipe.phase ^ 1);
            }
        @end
    }
@end

@# Prints what run_deferred() changes, as parameters or as arguments.
@macro deferred_state(typed)
    @if store.deferred > 0 or store.preloads_matrix
        , ${typed ? "EpilogueStore &" : ""}out\
    @end
    @if pipeline.looks_ahead
        , ${typed ? "u32 iteration, Tile &next, bool &more" : "iteration, next, more"}\
    @end
@end

@macro run_deferred(all)
    run_deferred(p, tile, ${all}\
    @call deferred_state(false)
    );
@end

@macro tensor_cores(verb)
    @if pingpong_groups > 1
        ${verb}_tensor_cores(consumer);
    @end
@end

@macro accumulate()
    @if multiply.promotes
        // This is the main loop. Products are promoted after at most 128 of K, since ${multiply.block_scales ? "that is a block of scales" : "the instruction keeps only about 14 bits"}.
        // Meanwhile, other warps have the tensor cores.
    @else
        // This is the main loop. Each K tile starts before the last one has ended, whose stage is then released.
    @end
    DEVICE void accumulate(Accumulators &acc, const Problem &p, const Tile &tile, Pipeline &pipe, const Consumer &consumer\
    @call deferred_state(true)
    ) {
        @if pipeline.clears
            clear(acc);
        @end
        @call tensor_cores("acquire")
        if (tile.depth == 0 || lies_outside(tile)) { // Power bounds the tensor cores, so needless products slow the others.
            for (u32 k = 0; k < tile.depth; k += TILE_K, pipe.advance()) {
                await(pipe.full(), pipe.phase);
                release_if(true, pipe.empty());
            }
            @call tensor_cores("release")
            @if not pipeline.clears
                clear(acc);
            @end
            @if pipeline.deferred_k_tiles > 0
                @call run_deferred("true")
            @end
            return;
        }
        @if pipeline.scale_operands
            ScaleOperands scale_operands(p, tile);
        @end
        @if multiply.rescales
            Shifts shifts = {};
        @end
        @if not multiply.promotes
            u32 previous = 0;
        @end
        @if multiply.sparse and not multiply.promotes
            KTile before = {}; // The instruction reads positions from registers for as long as it runs.
        @end
        #pragma unroll ${multiply.sparse and not multiply.promotes ? 2 : 1}
        for (u32 k = 0; k < tile.depth; k += TILE_K) {
            @if multiply.promotes
                Atom<${multiply.product}> products;
            @end
            @if b.widened
                ChunksB chunks[K_BLOCKS / CHUNK_K_BLOCKS][ATOMS_N];
                WideB wide[K_BLOCKS][ATOMS_N];
            @end
            @for op in pipeline.body
                @call operation(op)
            @end
        }
        @call tensor_cores("release")
        @if not multiply.promotes
            await_multiplies<0>();
            @if multiply.sparse
                before.keep_positions();
            @end
            pin_all(acc);
            release_if(true, previous);
        @end
        @if multiply.rescales
            if (RARELY(scale_operands.b_scales.careful)) {
                undo_shifts(acc, shifts);
            }
        @end
    }
@end

@macro operation(op)
    @if op.kind == "wait_loads"
        await(pipe.full(), pipe.phase);
        @if a.gathered
            publish_to_tma();
        @end
    @elif op.kind == "locate"
        const KTile k_tile(pipe, consumer);
    @elif op.kind == "lds_read"
        chunks[${op.k_block} / CHUNK_K_BLOCKS][${op.j}] = read_b(k_tile.b, ${op.k_block}, ${op.j});
    @elif op.kind == "rescale"
        if (RARELY(scale_operands.b_scales.careful)) {
            await_multiplies<0>();
            pin_all(acc);
            scale_operands.b_scales.share_rescaled(${op.load}, k, acc, shifts);
            pin_all(acc);
        }
    @elif op.kind == "convert"
        wide[${op.k_block}][${op.j}] = widen_b(chunks[${op.k_block} / CHUNK_K_BLOCKS][${op.j}], ${op.k_block}\
        @if b.widening.scaled
            , scale_operands.b_scales.at(${op.k_block}, ${op.j})\
        @end
        );
    @elif op.kind == "fence_mmas"
        ${multiply.promotes ? "pin(products); " : ""}start_multiplies();
    @elif op.kind == "mma" and multiply.promotes
        k_tile.multiply(${op.starts ? "false" : "true"}, products, ${op.k_block}, ${op.i}, ${op.j}${b.widened ? ", wide" : ""});
    @elif op.kind == "mma"
        k_tile.multiply(${op.starts ? "k > 0" : "true"}, acc[${op.i}][${op.j}], ${op.k_block}, ${op.i}, ${op.j}${b.widened ? ", wide" : ""});
    @elif op.kind == "commit"
        commit_multiplies();
    @elif op.kind == "wait_mmas"
        await_multiplies<${op.number}>();${multiply.promotes ? " pin(products);" : ""}
    @elif op.kind == "move" and op.of_scales and op.scales.kind == "group"
        if (starts_shared(k)) {
            scale_operands.${op.scales.name}.take_up(${multiply.rescales ? "shifts" : ""});
        }
    @elif op.kind == "move" and op.of_scales
        if (starts_shared(k + TILE_K)) {
            scale_operands.renew(k + TILE_K);
        }
    @elif op.kind == "move"
        before.keep_positions();
        before = k_tile;
    @elif op.kind == "release"
        release_if(${op.ahead < 0 ? "k > 0, previous" : "true, pipe.empty()"});
    @elif op.kind == "promote" and multiply.block_scales
        promote(acc[${op.i}][${op.j}], products, scale_operands, ${op.k_block}, ${op.i}, ${op.j});
    @elif op.kind == "promote"
        promote(acc[${op.i}][${op.j}], products);
    @elif op.kind == "scale_load" and op.scales.shared_k_tiles > 0
        if (starts_shared(k)) {
            scale_operands.${op.scales.name}.load_after(k);
        }
    @elif op.kind == "scale_load"
        scale_operands.${op.scales.name}.load(${op.load}, ${op.side.name == "a" ? op.i : op.j}, k + TILE_K);
    @elif op.kind == "dequeue"
        scale_operands.${op.scales.name}.share(${op.load}, ${op.side.name == "a" ? op.i : op.j}, k);
    @elif op.kind == "deferred"
        if (k <= DEFERRED_K_TILES * TILE_K) {
            @call run_deferred("k == DEFERRED_K_TILES * TILE_K || k + TILE_K >= tile.depth")
        }
    @elif op.kind == "advance"
        @if not multiply.promotes
            previous = pipe.empty();
        @end
        pipe.advance();
    @end
@end

@macro loop_setup()
    const u32 wave = uniform(wave_id());
    Pipeline pipe = start_pipeline(p, lds, wave);
    if (wave >= CONSUMERS) {
        @if pipeline.consumer_registers > 0
            release_registers<${pipeline.producer_registers}>(); // The producer keeps so many, and the consumers need the rest.
        @end
        @if a.gathered
            @call await_launch()
            run_producer(p, pipe);
        @else
            if (wave == CONSUMERS${has_groups ? "" : " && elected()"}) {
                @if has_groups
                    @call await_launch()
                @end
                run_producer(p, pipe);
            }
        @end
        return;
    }
    @if pipeline.consumer_registers > 0
        claim_registers<${pipeline.consumer_registers}>();
    @end
    const Consumer consumer(pipe);
    @if not has_groups
        if (wave == 1) {
            prefetch_until_started(p, pipe);
        }
    @end
    @call await_launch()
    @if not has_groups
        arrive_if(thread_id() == 0, pipe.started());
    @end
    @if pingpong_groups > 1
        if (consumer.warpgroup == 1) {
            release_tensor_cores(consumer);
        }
    @end
@end

@macro loop_run()
    accumulate(acc, p, tile, pipe, consumer\
    @call deferred_state(false)
    );
@end

@macro loop_again()
@end
