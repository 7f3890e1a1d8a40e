@# Multiplying from registers: a wave reads a k-block of its rows from LDS, and feeds the instruction.
@# The file that imports this one defines the macros read_specially() and instruction().
@takes a, b, k_waves, multiply, pipeline
@import "load/packed.tpl"
@import "load/scale_operands.tpl"
@import "mma/prescale.tpl"
@import "mma/rescale.tpl"
@import "mma/widen.tpl"

@macro lane_function(x, signature, terms, along_k)
    DEVICE u32 ${signature} { return${" "}\
    @if not (along_k and k_waves > 1)
        @call digit_sum("lane_id()", terms)
    @elif len(terms) == 0
        wave_set() * K_BLOCKS * ${x.reader.k_block_stride}\
    @else
        @call digit_sum("lane_id()", terms)
        ${" "}+ wave_set() * K_BLOCKS * ${x.reader.k_block_stride}\
    @end
    ; }
@end

@macro fragment_type(x)
    // A fragment is a lane's share of an atom's ${x.name == "a" ? "rows" : "columns"} in one k-block. Each read's place is the sum of
    // the lane's and its own.
    struct Fragment${x.label} {
        Bytes${x.reader.bytes} reads[${x.reader.reads}];
    };
    @call lane_function(x, x.reader.names.lane_line, x.reader.lane.rows, x.lds_mn_major)
    @call lane_function(x, x.reader.names.lane_byte, x.reader.lane.columns, not x.lds_mn_major)
    @call number_function(x.reader.names.read_line, x.reader.read.rows)
    @call number_function(x.reader.names.read_byte, x.reader.read.columns)
    @if x.route == "packed"

        @call packed_operand(x)
    @else
        DEVICE Fragment${x.label} read_${x.name}(const char *start${x.paired ? ", u32 number" : ""}, u32 s, u32 atom) {
            Fragment${x.label} fragment;
            @within unrolled("r", x.reader.reads, x.reader.reads)
                @if x.lds_mn_major
                    constexpr u32 SIZE = sizeof(${x.lds_type.storage});
                    const u32 lines = s * ${x.reader.k_block_stride} + read_line_${x.name}(r), bytes = atom_${x.dim}(atom) * SIZE;
                    u32 place = in_${x.name}(lane_line_${x.name}(), wave_${x.dim}() * SIZE + lane_byte_${x.name}(), lines, bytes);
                @else
                    const u32 lines = atom_${x.dim}(atom) + read_line_${x.name}(r), bytes = s * ${x.reader.k_block_stride} + read_byte_${x.name}(r);
                    u32 place = in_${x.name}(wave_${x.dim}() + lane_line_${x.name}(), lane_byte_${x.name}(), lines, bytes);
                @end
                @if x.paired or pipeline.far_stages
                    const u32 offset = in_${x.name}(0, 0, lines - lines % ${x.packed ? 16 : x.swizzle.period}, bytes - bytes % ${x.packed ? 16 : x.swizzle.span});
                    const char *stage =${" "}\
                    @if x.paired
                        in_register(start + START_${x.label} + pair_start(number) + ((place - offset) ^ number % 2 * K_TILE_BYTES))\
                    @else
                        in_register(start + START_${x.label} + (place - offset))\
                    @end
                    ${x.halves > 1 ? " + atom / HALF_ATOMS * HALF_BYTES" : ""};
                    place = offset;
                @else
                    const char *stage = start + START_${x.label}${x.halves > 1 ? " + atom / HALF_ATOMS * HALF_BYTES" : ""};
                @end
                @if x.reader.kind == "plain"
                    fragment.reads[r] = *(const Bytes${x.reader.bytes} *)(stage + place);
                @else
                    @call read_specially(x)
                @end
            @end
            return fragment;
        }
    @end
@end

@macro multiply()
    constexpr u32 K_BLOCKS = ${multiply.k_blocks}; // ${k_waves > 1 ? "A wave's share of a" : "A"} K tile has so many k-blocks, of ${multiply.k_block_size} each.

    @call fragment_type(a)

    @call fragment_type(b)

    @call scale_structs()
    @if a.widened
        @call widen_function(a)

    @end
    @if b.widened
        @call widen_function(b)

    @end
    @if multiply.rescales
        @call rescale_functions(multiply.group_scales)

    @end
    @call instruction()
    @if multiply.prescales

        @call prescale_functions()
    @end
    @if multiply.block_scales

        @call promote_function()
    @end
    @if multiply.chunk_k > 0

        using Partials = Atom<${multiply.product}>[ATOMS_M][ATOMS_N];
    @end
@end
