@# The epilogue's loads and stores, around the arithmetic of epilogue/steps.tpl.
@macro run_struct()
    // A run is RUN neighbours along a line of C, which one lane finishes.
    constexpr u32 RUN = ${store.run};
    using Values = Real[HALVES][RUN];
    struct Position {
        u32 m, n; // in the tile
    };
    @if store.may_end_inside
        DEVICE bool ends_inside(const Problem &${store.halved_line ? "p" : ""}, const Tile &tile) {
            return tile.size_${store.inner} % ${store.vector} != 0\
            @if store.halved_line
                ${" "}|| p.n / 2 % ${store.vector} != 0\
            @end
            ;
        }
    @end
    @for type in store.rounded
        @call rounding_function(type)
    @end

    @if tensor_maps and len(store.matrices) > 0 and not grouped
        @call warm_function()

    @end
    // A run's place, and what the epilogue needs from memory for it. All moves in pieces of VECTOR.
    template <u32 VECTOR> struct Run {
        static constexpr u32 PIECES = RUN / VECTOR;
        struct Piece {
            i64 row, column; // of C
            bool inside;
            @for input in store.inputs
                Pack<${input.type.storage}, ${input.wide ? "VECTOR" : "1"}> ${input.field}[${input.halves}];
            @end
        } pieces[PIECES];

        @call fetch_run()

        @call apply_run()

        DEVICE void store(const Problem &p, const Tile &tile, const Values &x) const {
            @if store.path != "tma" or grid.separate
                @call store_pieces(c, 1)
            @end
        }
    };
@end

@macro warm_function()
    // Sends for a tile of the epilogue's matrices, so that they wait in the L2.
    DEVICE void warm_inputs(const Problem &p, const Tile &tile) {
        @for input in store.matrices
            @if input.guard != ""
                if (p.${input.guard} != 0)
            @end
            for (u32 i = thread_id() % (WAVES * LANES); i < SIZE_M * SIZE_N * ${input.halves * input.type.bytes} / 128; i += WAVES * LANES) {
                const u32 e = i * ${128 / input.type.bytes}, h = e / (SIZE_M * SIZE_N);
                const u32 ${store.outer} = e / SIZE_${store.inner_label} % SIZE_${store.outer_label}, ${store.inner} = e % SIZE_${store.inner_label};
                const struct { i64 row, column; } piece = {tile.m + m, tile.n + n};
                if (m < tile.size_m && n < tile.size_n) {
                    asm volatile("prefetch.global.L2 [%0];" ::"l"(\
                    @call address_in(input, input.halves)
                    ));
                }
            }
        @end
    }
@end

@macro rounding_function(type)
    template <u32 N> DEVICE Pack<${type.storage}, N> round_to_${type.name}(const Real *x) {
        Pack<${type.storage}, N> run;
        @if type.in_pairs
            if constexpr (N > 1) {
                Pack<u32, N / 2> pairs;
                #pragma unroll
                for (u32 e = 0; e < N; e += 2) {
                    asm("cvt.rn.${type.name}x2.f32 %0, %1, %2;" : "=r"(pairs.at[e / 2]) : "f"(x[e + 1]), "f"(x[e]));
                }
                run = bit_cast<Pack<u16, N>>(pairs);
            } else {
                run.at[0] = to_${type.name}(*x);
            }
        @else
            #pragma unroll
            for (u32 e = 0; e < N; ++e) {
                run.at[e] = to_${type.name}(${real.name == "i32" and type.narrow ? "(double)" : ""}x[e]);
            }
        @end
        return run;
    }
@end

@# The address of a tensor's value for `piece`, in half h.
@macro address_in(x, halves)
    p.${x.field}\
    @if x.strided
        ${" "}+ tile.batch * p.${x.stride}\
    @end
    @if x.by == "both" and store.inner == "n"
        ${" "}+ piece.row * p.${x.ld} + piece.column${halves > 1 ? " + h * (p.n / 2)" : ""}\
    @elif x.by == "both"
        ${" "}+ ${halves > 1 ? "(piece.column + h * (p.n / 2))" : "piece.column"} * p.${x.ld} + piece.row\
    @elif x.by == "column"
        ${" "}+ piece.column${halves > 1 ? " + h * (p.n / 2)" : ""}\
    @elif x.by == "row"
        ${" "}+ row\
    @elif x.by == "a_row"
        ${" "}+ a_row\
    @end
@end

@macro fetch_input(input, h)
    piece.${input.field}[${h}].load_if(\
    ${input.by == "both" ? "piece.inside" : input.by == "column" ? "at.n < tile.size_n" : input.by == "nothing" ? "true" : input.by == "a_row" ? "at.m < tile.size_m && a_row >= 0" : "at.m < tile.size_m"}\
    @if input.guard != ""
        ${" "}&& p.${input.guard} != 0\
    @end
    ,${" "}\
    @call address_in(input, input.halves)
    );
@end

@macro fetch_run()
    DEVICE void fetch(const Problem &p, const Tile &tile, Position at) {
        #pragma unroll
        for (u32 i = 0; i < PIECES; ++i, at.${store.inner} += VECTOR) {
            Piece &piece = pieces[i];
            const i64 row = ${grouped ? "row_of(tile, at.m)" : "tile.m + at.m"};
            piece.row = ${grouped ? "indexed(p.c_index, row)" : "row"};
            @if grouped
                const i64 a_row = a_row_of(p, row);
            @end
            piece.inside = at.m < tile.size_m && at.n < tile.size_n${grouped ? " && a_row >= 0" : ""};
            piece.column = tile.n + at.n;
            @for input in store.inputs
                @if input.halves > 1
                    #pragma unroll
                    for (u32 h = 0; h < 2; ++h) {
                        @call fetch_input(input, "h")
                    }
                @else
                    @call fetch_input(input, 0)
                @end
            @end
        }
    }
@end

@macro store_pieces(x, halves)
    #pragma unroll
    for (u32 i = 0; i < ${halves > 1 ? "2 * " : ""}PIECES; ++i) {
        const Piece &piece = pieces[i % PIECES];
        const u32 h = i / PIECES;
        round_to_${x.type.name}<VECTOR>(x[h] + i % PIECES * VECTOR).store_if(piece.inside,${" "}\
        @call address_in(x, halves)
        );
    }
@end

@macro input_value(input)
    @if input.by == "call"
        p.${input.field}\
    @else
        from_${input.type.name}(pieces[e / VECTOR].${input.field}[${input.halves > 1 ? "h" : "0"}].at[${input.wide ? "e % VECTOR" : "0"}])\
    @end
@end

@macro apply_run()
    DEVICE void apply(const Problem &p, const Tile &tile, Values &x) const {
        @for link in store.chain
            @if link.kind == "save"
                @call store_pieces(link.inputs[0], link.halves)
            @elif link.kind == "blocks"
                @call quantize_blocks(link.inputs[0])
            @else
                #pragma unroll
                @if link.halves > 1 and link.kind != "gate"
                    for (u32 i = 0; i < 2 * RUN; ++i) {
                        const u32 h = i / RUN, e = i % RUN;
                        @call apply_link(link, "x[h][e]")
                    }
                @else
                    for (u32 e = 0; e < RUN; ++e) {
                        @call apply_link(link, "x[0][e]")
                    }
                @end
            @end
        @end
    }
@end

@macro apply_link(link, x)
    @if link.kind == "scale"
        ${x} *=${" "}\
        @call input_value(link.inputs[0])
        ;
    @else
        ${x} = step_${link.number}(${x}${link.kind == "gate" ? ", x[1][e]" : ""}\
        @for input in link.inputs
            ,${" "}\
            @call input_value(input)
        @end
        );
    @end
@end

@macro quantize_blocks(scales)
    // Neighbouring lanes hold a block of 128. Sizes compare as their bits do, with NaN above all.
    u32 most = bit_cast<u32>(1e-10f);
    #pragma unroll
    for (u32 e = 0; e < RUN; ++e) {
        const u32 size = pieces[e / VECTOR].inside ? bit_cast<u32>((float)x[0][e]) & 0x7fffffff : 0;
        most = size > most ? size : most;
    }
    #pragma unroll
    for (u32 step = 1; step < 128 / RUN; step *= 2) {
        const u32 other = shuffle(most, lane_id() ^ step);
        most = other > most ? other : most;
    }
    const float scale = bit_cast<float>(most) / ${c.type.largest}, inverse = 1 / scale;
    #pragma unroll
    for (u32 e = 0; e < RUN; ++e) {
        x[0][e] *= inverse;
    }
    if (pieces[0].inside && lane_id() % (128 / RUN) == 0) {
        p.${scales.field}[${scales.strided ? "tile.batch * p.stride_c_scale + " : ""}pieces[0].row * p.${scales.ld} + (pieces[0].column >> 7) * p.step_c_scale] = scale;
    }
@end
