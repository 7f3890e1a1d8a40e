@# The epilogue's loads and stores surround the arithmetic of epilogue/steps.tpl.
@takes c, grouped, halves, real, store, totals
@macro output_vector()
    // A lane finishes C_VECTOR neighbours along a row of C together.
    constexpr u32 C_VECTOR = ${store.vector};
    using Values = Real[${halves > 1 ? "HALVES * " : ""}C_VECTOR];
    @if store.interleaved
        // Each gate and its neighbour make one result.
        constexpr u32 PAIR = 2, RESULTS = C_VECTOR / PAIR;
    @end
    // This is a place in the tile.
    struct Position {
        u32 m, n;
    };
    DEVICE bool ends_inside_access(const Problem &p, const Tile &tile) {
        return tile.size_${store.inner} % ${store.interleaved ? 2 * store.access : store.access} != 0\
        @if store.halved_row
            ${" "}|| p.n / 2 % ${store.access} != 0\
        @end
        ;
    }
    @for type in store.rounded
        template <u32 N> DEVICE Pack<${type.storage}, N${type.bits < 8 ? " / 2" : ""}> round_to_${type.name}(const Real *x) {
            @call round_vector(type, real)
        }
    @end
    @if store.block > 0
        @call scale_rounding(store.scale)
    @end

    @call prefetch_function()

    @if totals.any
        @call totals_struct()

    @end
    // This holds a vector's place in C, and what the epilogue needs from memory for it.
    @if store.in_accesses
        // Each access moves WIDTH elements.
        template <u32 WIDTH> struct OutputVector {
            static constexpr u32 ACCESSES = ${store.results_name} / WIDTH;
            struct Access {
                @call access_fields("WIDTH")
            } accesses[ACCESSES];

            DEVICE void fetch(const Problem &p, const Tile &tile, Position at) {
                #pragma unroll
                for (u32 i = 0; i < ACCESSES; ++i, at.${store.inner} += ${store.interleaved ? "PAIR * " : ""}WIDTH) {
                    @call fetch_access("accesses[i].", "WIDTH")
                }
            }
    @else
        struct OutputVector {
            @call access_fields(store.results_name)

            DEVICE void fetch(const Problem &p, const Tile &tile, Position at) {
                @call fetch_access("", store.results_name)
            }
            @if store.preloads_matrix
                // The store has the matrix in LDS, but the kernel that adds partials up has not.
                DEVICE void fetch_matrix(const Problem &p, const Tile &tile) {
                    @call fetch_input(store.matrices[0], "", "C_VECTOR")
                }
            @end
    @end

        DEVICE void apply(const Problem &p, const Tile &tile, Values &x${totals.any ? ", Totals &totals" : ""}) const {
            @for link in store.chain
                @call apply_link(link)
            @end
        }

        DEVICE void write(const Problem &p, const Tile &tile, const Values &x) const {
            @call write_matrix(c, 1)
        }
    };
@end

@# Prints the type of a vector whose accesses move `width` elements.
@macro vector_type(width)
    OutputVector\
    @if store.in_accesses
        <${width}>\
    @end
@end

@# Takes the values x of `vector` through the epilogue.
@macro apply_epilogue()
    @if len(store.chain) > 0
        vector.apply(p, tile, x${totals.any ? ", totals" : ""});
    @end
@end

@macro access_fields(width)
    i64 row, column;
    bool inside;
    @for input in store.inputs
        Pack<${input.type.storage}, ${input.wide ? width : "1"}> ${input.field}\
        @if input.halves > 1
            [${store.halves_name}]\
        @end
        ;
    @end
@end

@macro prefetch_function()
    // Prefetches what the epilogue will read for a tile.
    DEVICE void prefetch_epilogue_inputs(const Problem &p, const Tile &tile) {
        @for input in store.inputs
            @if input.by == "nothing"
                prefetch_to_l1(\
                @call tensor_start(input)
                );
            @elif input.by == "column"
                @call prefetch_vector(input, "column", "n", "N")
            @elif input.by == "row"
                @call prefetch_vector(input, "row", "m", "M")
            @elif input.by == "both" and not (store.preloads_matrix and store.cshuffle_tiles == store.subtiles)
                @call prefetch_matrix(input)
            @end
        @end
    }
@end

@macro prefetch_vector(input, index, dim, label)
    for (u32 i = thread_id_here() % (WAVES * LANES); i < ${input.halves * halves > 2 ? "HALVES * " : ""}SIZE_${label}; i += WAVES * LANES) {
        const u32 ${dim} = i${input.halves * halves > 2 ? " % SIZE_N, h = i / SIZE_N" : ""};
        const i64 ${index} =${" "}\
        @call place_in_c(dim, dim)
        ;
        if (${dim} < tile.size_${dim}) {
            prefetch_to_l1(\
            @call address_in(input, input.halves, "", "")
            );
        }
    }
@end

@macro prefetch_matrix(input)
    for (u32 i = thread_id_here() % (WAVES * LANES);${" "}\
    @if input.guard != ""
        p.${input.guard} != 0 &&${" "}\
    @end
    i < SIZE_M * SIZE_N / ${128 / min(input.halves, halves) / input.type.bytes}; i += WAVES * LANES) {
        const u32 e = i * ${128 / input.type.bytes}${input.halves * halves > 2 ? ", h = e / (SIZE_M * SIZE_N)" : ""};
        const u32 ${store.outer} = e / SIZE_${store.inner_label} % SIZE_${store.outer_label}, ${store.inner} = e % SIZE_${store.inner_label};
        const i64 row = tile.m + m, column =${" "}\
        @call place_in_c("n", "n")
        ;
        if (m < tile.size_m && n < tile.size_n) {
            prefetch_to_l2(\
            @call address_in(input, input.halves, "", "")
            );
        }
    }
@end

@macro place_in_c(dim, in_tile)
    @if store.interleaved and dim == "n"
        (tile.n + ${in_tile}) / PAIR\
    @else
        tile.${dim} + ${in_tile}\
    @end
@end

@# Before a gate, a tensor has two accesses for each of C's. This prints where number h of them starts.
@macro column_in(halves, access, width)
    @if halves == 1
        ${access}column\
    @elif not store.interleaved
        ${access}column + h * (p.n / 2)\
    @elif width == ""
        PAIR * ${access}column\
    @else
        PAIR * ${access}column + h * ${width}\
    @end
@end

@# Prints the address of a tensor's values. `access` is the prefix of their row and column.
@macro address_in(x, halves, access, width)
    @call tensor_start(x)
    @if x.by == "both" and store.inner == "n"
        ${" "}+ ${access}row * p.${x.ld} +${" "}\
        @call column_in(halves, access, width)
    @elif x.by == "both"
        ${" "}+ ${halves > 1 ? "(" : ""}${access}column${halves > 1 ? " + h * (p.n / 2))" : ""} * p.${x.ld} + ${access}row\
    @elif x.by == "column"
        ${" "}+${" "}\
        @call column_in(halves, access, width)
    @elif x.by == "row"
        ${" "}+ ${access}row\
    @elif x.by == "a_row"
        ${" "}+ a_row\
    @end
@end

@# Beyond an edge, the tile's first value of a row or a column stands in. Those loads then have no
@# condition, and so a compiler makes one of all that read the same value.
@macro fetch_input(input, access, width)
    ${access}${input.field}${input.halves > 1 ? "[h]" : ""}.\
    @if input.by == "both" or input.by == "a_row"
        load_if(${input.by == "both" ? access : ""}${input.by == "both" ? "inside" : "at.m < tile.size_m && a_row >= 0"}\
        @if input.guard != ""
            ${" "}&& p.${input.guard} != 0\
        @end
        ,${" "}\
        @call address_in(input, input.halves, access, width)
    @else
        load_if(true,${" "}\
        @call tensor_start(input)
        @if input.by == "column" and store.interleaved and input.halves > 1
            ${" "}+ tile.n + h * ${width} + (at.n < tile.size_n ? at.n : 0)\
        @elif input.by == "column" and store.interleaved
            ${" "}+ (tile.n + (at.n < tile.size_n ? at.n : 0)) / PAIR\
        @elif input.by == "column"
            ${" "}+ tile.n${input.halves > 1 ? " + h * (p.n / 2)" : ""} + (at.n < tile.size_n ? at.n : 0)\
        @elif input.by == "row"
            ${" "}+ ${grouped ? "own_row" : "tile.m + (at.m < tile.size_m ? at.m : 0)"}\
        @end
    @end
    );
@end

@macro fetch_access(access, width)
    @if grouped
        const i64 own_row = row_of(tile, at.m);
        ${access}row = indexed(p.c_index, own_row);
        const i64 a_row = a_row_of(p, own_row);
    @else
        ${access}row = tile.m + at.m;
    @end
    ${access}inside = at.m < tile.size_m && at.n < tile.size_n${grouped ? " && a_row >= 0" : ""};
    ${access}column =${" "}\
    @call place_in_c("n", "at.n")
    ;
    @for input in store.inputs
        @if input.halves > 1
            #pragma unroll
            for (u32 h = 0; h < ${store.halves_name}; ++h) {
                @call fetch_input(input, access, width)
            }
        @elif not (store.preloads_matrix and input.by == "both")
            @call fetch_input(input, access, width)
        @end
    @end
@end

@macro write_access(x, halves, width, values, access)
    round_to_${x.type.name}<${width}>(${values}).store_if(${access}inside,${" "}\
    @if x.type.bits < 8
        ${x.by_pointer ? "tile" : "p"}.${x.field} + (${x.strided ? "tile.batch * p.stride_c + " : ""}${access}row * p.ldc + ${access}column) / 2\
    @else
        @call address_in(x, halves, access, width)
    @end
    );
@end

@macro write_matrix(x, halves)
    @if store.in_accesses and store.interleaved and halves > 1
        #pragma unroll
        for (u32 i = 0; i < PAIR * ACCESSES; ++i) {
            const u32 h = i % PAIR;
            @call write_access(x, halves, "WIDTH", "x + i * WIDTH", "accesses[i / PAIR].")
        }
    @elif store.in_accesses
        #pragma unroll
        for (u32 i = 0; i < ${halves > 1 ? "HALVES * " : ""}ACCESSES; ++i) {
            @if halves > 1
                const u32 h = i / ACCESSES;
            @end
            @call write_access(x, halves, "WIDTH", "x + i * WIDTH", halves > 1 ? "accesses[i % ACCESSES]." : "accesses[i].")
        }
    @elif halves > 1
        #pragma unroll
        for (u32 h = 0; h < ${store.halves_name}; ++h) {
            @call write_access(x, halves, store.results_name, store.interleaved ? "x + h * RESULTS" : "x + h * C_VECTOR", "")
        }
    @else
        @call write_access(x, halves, store.results_name, "x", "")
    @end
@end

@# Prints an input's value for element e of a half. With two halves, i counts through both.
@macro input_value(input, e)
    @if input.by == "call"
        p.${input.field}\
    @elif input.halves > 1 and store.interleaved and store.in_accesses
        from_${input.type.name}(accesses[i / WIDTH / PAIR].${input.field}[i / WIDTH % PAIR].at[i % WIDTH])\
    @elif input.halves > 1 and store.interleaved
        from_${input.type.name}(${input.field}[i / RESULTS].at[i % RESULTS])\
    @elif store.in_accesses
        from_${input.type.name}(accesses[${e} / WIDTH].${input.field}${input.halves > 1 ? "[i / C_VECTOR]" : ""}.at[${input.wide ? e : "0"}${input.wide ? " % WIDTH" : ""}])\
    @else
        from_${input.type.name}(${input.field}${input.halves > 1 ? "[i / C_VECTOR]" : ""}.at[${input.wide ? e : "0"}])\
    @end
@end

@macro apply_link(link)
    @if link.kind == "save"
        @call write_matrix(link.inputs[0], link.halves)
    @elif link.kind == "blocks"
        @call quantize_blocks(link.inputs[0], store.in_accesses ? "accesses[0]." : "")
    @elif link.halves > 1 and link.kind != "gate"
        #pragma unroll
        for (u32 i = 0; i < ${store.interleaved ? "" : "HALVES * "}C_VECTOR; ++i) {
            @call apply_op(link, "i", store.interleaved ? "i / PAIR" : "i % C_VECTOR")
        }
    @elif store.results > 1
        #pragma unroll
        for (u32 e = 0; e < ${store.results_name}; ++e) {
            @call apply_op(link, "e", "e")
        }
    @elif link.kind == "total"
        {
            @call apply_op(link, "0", "0")
        }
    @else
        @call apply_op(link, "0", "0")
    @end
@end

@macro apply_op(link, i, e)
    @if link.kind == "total"
        @call take_into(link.inputs[0], i, e)
    @elif link.kind == "scale"
        x[${i}] *=${" "}\
        @call input_value(link.inputs[0], e)
        ;
    @else
        x[${i}] = op_${link.number}(\
        @if link.kind != "gate"
            x[${i}]\
        @elif store.results == 1
            x[0], x[1]\
        @else
            ${store.interleaved ? "x[PAIR * e], x[PAIR * e + 1]" : "x[e], x[C_VECTOR + e]"}\
        @end
        @for input in link.inputs
            ,${" "}\
            @call input_value(input, e)
        @end
        );
    @end
@end

@macro quantize_blocks(scales, first)
    // Neighbouring lanes hold a block of ${store.block}. Magnitudes compare as their bits do, with NaN above all.
    u32 most = bit_cast<u32>(1e-10f);
    #pragma unroll
    for (u32 e = 0; e < ${store.results_name}; ++e) {
        const u32 size = ${store.in_accesses ? "accesses[e / WIDTH]." : ""}inside ? bit_cast<u32>((float)x[e]) & 0x7fffffff : 0;
        most = size > most ? size : most;
    }
    #pragma unroll
    for (u32 apart = 1; apart < ${store.block} / ${store.results_name}; apart *= 2) {
        const u32 other = shuffle(most, lane_id() ^ apart);
        most = other > most ? other : most;
    }
    @if store.scale.bits < 32
        const auto scale = round_scale_up(bit_cast<float>(most) / ${c.type.mantissa == 0 ? "127." : c.type.largest}f);
        const float inverse = 1 / from_${store.scale.name}(scale);
    @else
        const float scale = bit_cast<float>(most) / ${c.type.mantissa == 0 ? "127." : c.type.largest}f, inverse = 1 / scale;
    @end
    #pragma unroll
    for (u32 e = 0; e < ${store.results_name}; ++e) {
        x[e] *= inverse;
    }
    if (${first}inside && lane_id() % (${store.block} / ${store.results_name}) == 0) {
        ${scales.by_pointer ? "tile" : "p"}.${scales.field}[${scales.strided ? "tile.batch * p.stride_c_scale + " : ""}${first}row * p.${scales.ld} + (i64)((u64)${first}column / ${store.block}) * p.step_c_scale] = scale;
    }
@end
