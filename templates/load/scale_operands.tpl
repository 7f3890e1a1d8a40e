@# Scales and positions: small values that go with an operand's rows and change along K. Each lane
@# loads its own, a step ahead.
@macro scale_places(s)
    @call index_function(s.lane_row, "lane_id()", s.lane.rows)
    @call number_function(s.own_row, s.element.rows)
    @if s.lane_k != ""
        @call index_function(s.lane_k, "lane_id()", s.lane.columns)
    @end
@end

@macro scale_struct(s, x)
    @call scale_places(s)
    @if s.kind == "group"
        @call shifts_struct(s)
    @end
    // ${s.purpose} A load past the end of K repeats the last, where ${x.label} has zeros.
    struct ${s.type} {
        using Value = ${s.storage};
        static constexpr u32 LOADS = ${s.loads}, ROWS = ${s.rows}, BLOCK_K = ${s.block_k};
        const Value *rows[ATOMS_${x.dim_label}][ROWS];
        @if s.kind == "mx"
            u32 values[LOADS][ATOMS_${x.dim_label}][ROWS]; // clang would pack bytes, and wait for each load to do so
        @else
            Value values[LOADS][ATOMS_${x.dim_label}][ROWS];
        @end
        @if s.kind == "group"
            Value zeros[LOADS][ATOMS_N][ROWS];
            i64 to_zero;
            u16 has_zeros; // a mask
            Shifts shifts = {};
        @end
        i64 step;
        Index first, last;

        DEVICE ${s.type}(const Problem &p, const Tile &tile)
            : step(${s.kind == "positions" ? "16" : "p."}${s.kind == "positions" ? "" : s.step}), first(tile.k), last(p.k - 1) {
            @if s.kind == "group"
                to_zero = p.b_zero ? p.b_zero - p.${s.field} : 0;
                has_zeros = p.b_zero ? 0xffff : 0;
            @end
            #pragma unroll
            for (u32 i = 0; i < ATOMS_${x.dim_label} * ROWS; ++i) {
                const u32 atom = i / ROWS, own = wave_${x.dim}() + atom_${x.dim}(atom) + ${s.lane_row} + ${s.own_row}(i % ROWS);
                @if x.name == "b"
                    const i64 row = column_of(p, tile, atom / HALF_ATOMS, own);
                @elif grouped
                    const i64 found = a_row_of(p, row_of(tile, own)), row = found < 0 ? 0 : found;
                @else
                    const i64 row = row_of(tile, own);
                @end
                rows[atom][i % ROWS] = p.${s.field}\
                @if s.strided
                    ${" "}+ tile.batch * p.${s.stride}\
                @end
                @if s.kind == "positions"
                    ${" "}+ (row >> 4) * p.${s.ld} + (row & 15);
                @elif s.block_rows > 1
                    ${" "}+ (u64)row / ${s.block_rows} * p.${s.ld};
                @else
                    ${" "}+ row * p.${s.ld};
                @end
            }
        }
        DEVICE void load(u32 number, u32 atom, Index k) {
            const u64 block = (u64)lesser<Index>(first + k + number * (TILE_K / LOADS)\
            @if s.lane_k != ""
                ${" "}+ ${s.lane_k}\
            @end
            , last) / BLOCK_K;
            #pragma unroll
            for (u32 r = 0; r < ROWS; ++r) {
                values[number][atom][r] = rows[atom][r][block * step];
                @if s.kind == "group"
                    zeros[number][atom][r] = rows[atom][r][block * step + to_zero];
                @end
            }
        }
    };
@end

@# All that goes straight from global memory to registers.
@macro scale_operands()
    @for s in scale_operands
        @call scale_struct(s, s.side)

    @end
    // What goes straight to registers. Each value is replaced with the next step's once it has been used.
    struct ScaleOperands {
        @if b.route == "packed"
            PackedB b;
        @end
        @for s in scale_operands
            ${s.type} ${s.name};
        @end
        Index k; // of the next step
        bool open;

        DEVICE ScaleOperands(const Problem &p, const Tile &tile, Index first, u32 count) :\
        @if b.route == "packed"
            ${" "}b(p, tile),\
        @end
        @for s in scale_operands
            ${" "}${s.name}(p, tile),\
        @end
        ${" "}k(first), open(true) {
            #pragma unroll
            for (u32 i = 0; i < K_BLOCKS * (ATOMS_M + ATOMS_N); ++i) {
                const u32 s = i % K_BLOCKS, atom = i / K_BLOCKS;
                atom < ATOMS_M ? refill_a(s, atom, count) : refill_b(s, atom - ATOMS_M, count);
            }
        }
        @call refill_function(a)
        @call refill_function(b)
    };
    @if multiply.block_scales

        @call promote_function()
    @end
@end

@macro refill_function(x)
    DEVICE void refill_${x.name}(u32 s, u32 atom, u32 count = TILE_K) {
        @if x.route == "packed"
            b.load(s, atom, k, count, open);
        @end
        @for s in scale_operands
            @if s.side.name == x.name
                if ((s + 1) % (K_BLOCKS / ${s.loads}) == 0) {
                    ${s.name}.load(s / (K_BLOCKS / ${s.loads}), atom, k);
                }
            @end
        @end
    }
@end

@macro promote_function()
    @for s in scale_operands
        @if s.kind == "block"
            @call number_function(s.row_of_accumulator, s.sum.rows)
        @end
    @end
    // Scales the products of slice s, or of the slices up to it, and adds them to the sums.
    template <class Products>
    DEVICE void promote(Atom<Accumulator> &accumulators, const Products &products, const ScaleOperands &scale_operands, u32 s, u32 i, u32 j) {
        #pragma unroll
        for (u32 e = 0; e < ATOM_SIZE; ++e) {
            float scale = 1;
            @for s in scale_operands
                @if s.kind == "block"
                    scale *= scale_operands.${s.name}.values[s * ${s.loads} / K_BLOCKS][${s.side.name == "a" ? "i" : "j"}][${s.row_of_accumulator}(e)];
                @end
            @end
            accumulators[e] += scale * products[e];
        }
    }
@end
