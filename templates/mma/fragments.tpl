@# Multiplying from registers: a wave reads a slice of its rows from LDS, and feeds the instruction.
@# The file that imports this one defines read_piece() in reading(), and mma() in instruction().
@import "load/packed.tpl"
@import "load/scale_operands.tpl"
@import "mma/prescale.tpl"
@import "mma/rescale.tpl"
@import "mma/widen.tpl"

@macro fragment_type(x)
    // A fragment is a lane's share of an atom's ${x.name == "a" ? "rows" : "columns"} in one slice. Each read's place has a part from
    // the lane, and one from its number.
    struct Fragment${x.label} {
        Bytes${x.reader.bytes} reads[${x.reader.reads}];
    };
    @call index_function(x.reader.names.lane_line, "lane_id()", x.reader.lane.rows)
    @call index_function(x.reader.names.lane_byte, "lane_id()", x.reader.lane.columns)
    @call number_function(x.reader.names.read_line, x.reader.read.rows)
    @call number_function(x.reader.names.read_byte, x.reader.read.columns)
    @if x.route == "packed"

        @call packed_operand(x)
    @else
        DEVICE void read_${x.name}(Fragment${x.label} &fragment, const char *start, u32 s, u32 atom) {
            #pragma unroll
            for (u32 r = 0; r < ${x.reader.reads}; ++r) {
                @if x.lds_across
                    const u32 lines = s * ${x.reader.k_block_stride} + read_line_${x.name}(r), bytes = atom_${x.dim}(atom) * ${x.lds_type.bytes};
                    u32 place = in_${x.name}(lane_line_${x.name}(), wave_${x.dim}() * ${x.lds_type.bytes} + lane_byte_${x.name}(), lines, bytes);
                @else
                    const u32 lines = atom_${x.dim}(atom) + read_line_${x.name}(r), bytes = s * ${x.reader.k_block_stride} + read_byte_${x.name}(r);
                    u32 place = in_${x.name}(wave_${x.dim}() + lane_line_${x.name}(), lane_byte_${x.name}(), lines, bytes);
                @end
                @if pipeline.far_stages
                    const u32 offset = in_${x.name}(0, 0, lines - lines % ${x.swizzle.period}, bytes - bytes % ${x.swizzle.span});
                    const char *stage = in_register(start + START_${x.label} + (place - offset))${x.halves > 1 ? " + atom / HALF_ATOMS * HALF_BYTES" : ""};
                    place = offset;
                @else
                    const char *stage = start + START_${x.label}${x.halves > 1 ? " + atom / HALF_ATOMS * HALF_BYTES" : ""};
                @end
                @if x.reader.kind == "plain"
                    fragment.reads[r] = *(const Bytes${x.reader.bytes} *)(stage + place);
                @else
                    @call read_specially(x)
                @end
            }
        }
    @end
@end

@macro multiply()
    constexpr u32 K_BLOCKS = ${multiply.k_blocks}; // of a step, each ${multiply.k_block_size} along K

    @if pipeline.far_stages
        @call in_register_function()

    @end
    @call fragment_type(a)

    @call fragment_type(b)

    @if pipeline.scale_operands
        @call scale_operands()

    @end
    @if a.widened
        @call widen_elements(a)

    @end
    @if b.widened
        @call widen_function()

    @end
    @if b.scale == "group"
        @call any_lane_function()
        @call rescale_functions()

    @end
    @call instruction()

    @if multiply.prescales
        @call prescale_functions()

    @end
    @if multiply.chunk_k > 0
        using Partials = Atom<${multiply.product}>[ATOMS_M][ATOMS_N];

    @end
    // A step's fragments. Only a few are in registers at a time.
    struct Fragments {
        FragmentA a[K_BLOCKS][ATOMS_M];
        @if b.route != "packed"
            FragmentB b[K_BLOCKS][ATOMS_N];
        @end
    };

    // Reads one of them. They are numbered slice by slice${b.route == "packed" ? "" : ", with those of B first"}.
    DEVICE void read(Fragments &fragments, const char *stage, u32 number) {
        @if b.route == "packed"
            read_a(fragments.a[number / ATOMS_M][number % ATOMS_M], stage, number / ATOMS_M, number % ATOMS_M);
        @else
            const u32 s = number / (ATOMS_N + ATOMS_M), j = number % (ATOMS_N + ATOMS_M), i = j - ATOMS_N;
            j < ATOMS_N ? read_b(fragments.b[s][j], stage, s, j) : read_a(fragments.a[s][i], stage, s, i);
        @end
    }

    // Does one of a step's multiplies. They are numbered by slice, row and column.
    DEVICE void multiply(${multiply.accumulators} &acc, const Fragments &fragments, ${multiply.prescales ? "PrescaledKBlock &k_block, " : ""}${pipeline.scale_operands ? "ScaleOperands &scale_operands, " : ""}u32 number) {
        const u32 s = number / ATOMS_N / ATOMS_M, i = number / ATOMS_N % ATOMS_M, j = number % ATOMS_N;
        @if b.scale == "group"
            if (number % (ATOMS_M * ATOMS_N * K_BLOCKS / ScalesB::LOADS) == 0) {
                rescale(acc, scale_operands.b_scales, s * ScalesB::LOADS / K_BLOCKS);
            }
        @end
        const auto &a = ${a.widened ? "widen(fragments.a[s][i])" : "fragments.a[s][i]"};
        const auto &b = ${b.widened ? "widen(" : ""}${b.route == "packed" ? "scale_operands.b.fragments" : "fragments.b"}[s][j]\
        @if b.scale == "group"
            , scale_operands.b_scales, s, j\
        @end
        ${b.widened ? ")" : ""};
        @if multiply.block_scales
            Atom<${multiply.product}> products = {};
        @end
        @if multiply.prescales
            if (j == 0) {
                k_block.a = prescale(a);
            }
            if (i == 0) {
                k_block.b[j] = prescale(b);
            }
            mma_prescaled(${multiply.block_scales ? "products" : "acc[i][j]"}, k_block.a, k_block.b[j]);
        @else
            mma(${multiply.block_scales ? "products" : "acc[i][j]"}, ${transposed ? "b, a" : "a, b"}\
            @for s in multiply.companions
                , scale_operands.${s.name}.values[s][${s.side.name == "a" ? "i" : "j"}]\
            @end
            );${transposed ? " // swapped, which turns the atom" : ""}
        @end
        @if multiply.block_scales
            promote(acc[i][j], products, scale_operands, s, i, j);
            @if dialect == "hip"
                asm volatile("" : "+v"(acc[i][j])); // or clang adds later, and keeps all products until then
            @end
        @end
        @if pipeline.scale_operands
            @if pipeline.scheduler == "intrawave" and b.route == "packed" and not b.widened
                if (i + 1 == ATOMS_M) { // a load that went first would need other registers, and then a move
                    asm volatile("" : "+${pipeline.uses_agprs ? "a" : "v"}"(acc[i][j]));
                    __builtin_amdgcn_sched_barrier(0);
                }
            @end
            if (j + 1 == ATOMS_N) {
                scale_operands.refill_a(s, i);
            }
            if (i + 1 == ATOMS_M) {
                scale_operands.refill_b(s, j);
            }
        @end
    }
@end
