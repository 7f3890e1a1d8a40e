@# An input whose K tiles have half a cache line of each row, and so go to LDS in pairs.
@macro copy_in_pairs(x)
    // Moves ${x.label} to LDS. A K tile has only half of a cache line of each row, so ${x.label} has two stages of its own, each for a pair
    // of K tiles. A pair is loaded in two iterations, half of its rows in each. K tiles are numbered along K, and the one
    // that is multiplied first is -1.
    constexpr u32 PAIR_BYTES = ${x.stage_bytes}, K_TILE_BYTES = ${x.copy.line_bytes / 2};
    DEVICE u32 pair_start(u32 number) { return number / 2 % 2 * PAIR_BYTES; }
    struct Copy${x.label} {
        static constexpr u32 HALF_LINES = ${x.copy.lines / 2}, LINE_BYTES = ${x.copy.line_bytes}, ACCESSES = ${x.copy.accesses};
        static constexpr u32 LINE_THREADS = ${x.copy.line_threads}, PASS_LINES = ${x.copy.pass_lines};
        const u32 wave_start;
        const Index last_k; // The first K tile to be multiplied starts here.
        const i64 pitch;
        const u32 size;
        BufferView view;
        u32 voffsets[2][ACCESSES];

        // LDS is filled in order, so the swizzle goes on the source.
        static DEVICE u32 line(u32 rows, u32 i) { return rows * HALF_LINES + (wave_id() * ACCESSES + i) * PASS_LINES + lane_id() / LINE_THREADS; }
        static DEVICE u32 source(u32 line) { return in_${x.name}(line, lane_id() % LINE_THREADS * 16) - line * LINE_BYTES; }
        DEVICE u32 voffset(u32 line, u32 byte) const { return BufferView::voffset(line * (u32)pitch + byte, line < size); }

        DEVICE Copy${x.label}(const Problem &p, const Tile &tile${x.halves > 1 ? ", u32 half" : ""})
            : wave_start(START_${x.label}${x.halves > 1 ? " + half * HALF_BYTES" : ""} + in_sgpr(wave_id() * ACCESSES * LANES * 16)),
              last_k(first_k_tile(p, tile.depth).k), pitch(bytes_${x.name}(p.ld${x.name})), size(tile.size_${x.dim}) {
            view.corner =${" "}\
            @call operand_start(x)
            ${" "}+ shift_${x.name}(p, tile.k) + (tile.${x.dim}${x.halves > 1 ? " + half * (p.n / 2)" : ""}) * pitch;
            @within unrolled("i", "2 * ACCESSES", 2 * x.copy.accesses)
                const u32 own = line(i / ACCESSES, i % ACCESSES);
                voffsets[i / ACCESSES][i % ACCESSES] = voffset(own, source(own));
            @end
        }

        DEVICE char *place(char *lds, u32 number, u32 rows) const { return lds + wave_start + pair_start(number) + rows * HALF_LINES * LINE_BYTES; }
        // Starts loading access i of the rows that are due with a K tile: the rest of its own pair, or the first of the next.
        DEVICE void load(u32 i, const KTile &from, char *lds) {
            if (from.is_first) { // It is the second of its pair. Rows are padded with zeros to its end.
                #pragma unroll
                for (u32 rows = 0; rows < 2; ++rows) {
                    const u32 own = line(rows, i), byte = source(own);
                    view.copy(place(lds, -1, rows), i, voffset(own, byte % K_TILE_BYTES), 0, from.shift_${x.name}, byte >= K_TILE_BYTES, RANGE);
                }
            }
            const u32 next = from.is_first ? 0 : from.k / TILE_K + 1, rows = next % 2, pair = next - rows;
            const u32 first_rows = voffsets[0][i], other_rows = voffsets[1][i];
            view.copy(place(lds, pair, rows), i, rows ? other_rows : first_rows, 0, pair * K_TILE_BYTES, true, pair * TILE_K < last_k ? RANGE : 0);
        }
    };
@end
