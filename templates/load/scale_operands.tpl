@# Scales and positions: small values that go with an operand's rows and change along K. Each lane
@# loads its own, a K tile ahead.
@takes atoms, grouped, half_atoms, k_waves, scale_operands
@import "load/position_queue.tpl"
@import "load/scale_buffer.tpl"
@import "mma/promote.tpl"

@macro scale_places(s)
    @call index_function(s.lane_row, "lane_id()", s.lane.rows)
    @call number_function(s.own_row, s.element.rows)
    @if s.lane_k != ""
        @call index_function(s.lane_k, "lane_id()", s.lane.columns)
    @end
@end

@macro scale_struct(s, x)
    @call scale_places(s)
    // ${s.purpose} These are a lane's, for one atom.
    struct ${s.type} {
        static constexpr u32 ROWS = ${s.rows};
        ${s.held} values[ROWS];${s.held != s.storage ? " // Clang would pack narrower ones, and wait for each load to do so." : ""}
        @if s.zeros
            ${s.held} zero_points[ROWS];
            bool has_zeros;
            DEVICE ${s.held} zero(u32 r) const { return has_zeros ? zero_points[r] : 0; }
        @end
    };
    @if s.buffer.chunks > 0
        @call scale_buffer(s, x, s.buffer)
    @elif s.queue_depth > 0
        @call position_queue(s, x)
    @else
        @call scale_loader(s, x)
    @end
@end

@macro scale_loader(s, x)
    // Loads them, LOADS times in a K tile. A load past the end of K repeats the last, where ${x.label} has zeros.
    struct ${s.loader} {
        static constexpr u32 LOADS = ${s.loads}, ROWS = ${s.rows}${s.block_k > 0 ? ", BLOCK_K = " : ""}${s.block_k > 0 ? s.block_k : ""};
        const ${s.storage} *rows[ATOMS_${x.dim_label}][ROWS];
        @if s.zeros
            i64 to_zero;
            bool has_zeros;
        @end
        i64 step;
        Index first, last;

        DEVICE ${s.loader}(const Problem &p, const Tile &tile)
            : step(${s.kind == "positions" ? "16" : s.block_k == 0 ? "0" : "p."}${s.kind == "positions" or s.block_k == 0 ? "" : s.step}), first(tile.k${k_waves > 1 ? " + wave_set() * WAVE_K" : ""}), last(p.k - 1) {
            @if s.zeros
                has_zeros = p.${x.name}_zero;
                to_zero = has_zeros ? ${s.by_pointer ? "tile" : "p"}.${x.name}_zero - ${s.by_pointer ? "tile" : "p"}.${s.field} : 0;
            @end
            @within unrolled("i", x.name == "a" ? "ATOMS_M * ROWS" : "ATOMS_N * ROWS", s.rows * (x.name == "a" ? atoms.m : atoms.n))
                const u32 atom = i / ROWS, own = wave_${x.dim}() + atom_${x.dim}(atom) + ${s.lane_row} + ${s.own_row}(i % ROWS);
                @if x.name == "b"
                    const i64 row = column_of(p, tile, atom / ${half_atoms}, own);
                @elif grouped
                    const i64 found = a_row_of(p, row_of(tile, own)), row = found < 0 ? 0 : found;
                @else
                    const i64 row = row_of(tile, own);
                @end
                rows[atom][i % ROWS] =${" "}\
                @call tensor_start(s)
                @if s.kind == "positions"
                    ${" "}+ (row >> 4) * p.${s.ld} + (row & 15);
                @elif s.block_k == 0
                    ${" "}+ ${s.single ? "0 * " : ""}row;
                @elif s.block_rows > 1
                    ${" "}+ (u64)row / ${s.block_rows} * p.${s.ld};
                @else
                    ${" "}+ row * p.${s.ld};
                @end
                @if s.kind == "group"
                    rows[atom][i % ROWS] = computed_once(rows[atom][i % ROWS]);
                @end
            @end
        }
        @# Returned by value, narrow scales would be packed into a word, and so awaited at once.
        DEVICE void load(${s.type} &loaded, u32 number, u32 atom, Index k) const {
            @if s.block_k == 0
                constexpr u64 block = 0;
            @else
                const u64 block = (u64)lesser<Index>(first + k + number * (${k_waves > 1 ? "WAVE_K" : "TILE_K"} / LOADS)\
                @if s.lane_k != ""
                    ${" "}+ ${s.lane_k}\
                @end
                , last) / BLOCK_K;
            @end
            @within unrolled("r", "ROWS", s.rows)
                loaded.values[r] = rows[atom][r][block * step];
                @if s.zeros
                    loaded.zero_points[r] = rows[atom][r][block * step + to_zero];
                @end
            @end
            @if s.zeros
                loaded.has_zeros = has_zeros;
            @end
        }
    };
@end

@macro scale_structs()
    @for s in scale_operands
        @call scale_struct(s, s.side)

    @end
@end
