@# A preshuffled B, which goes straight to the registers that the instruction reads.
@macro packed_operand(x)
    // B lies in panels of 16 columns, chunk after chunk along K, so a wave reads whole cache lines.
    struct PackedB {
        using Window = ${x.window};
        Window windows[HALVES];
        Window::Spot spots[ATOMS_N][${x.reader.row_reads}];
        FragmentB fragments[SLICES][ATOMS_N];

        static DEVICE u32 in_panel(u32 byte) { return byte / 16 * 256 + byte % 16; }
        DEVICE PackedB(const Problem &p, const Tile &tile) {
            #pragma unroll
            for (u32 j = 0; j < ATOMS_N; ++j) {
                const i64 first = tile.n + j / HALF_ATOMS * (p.n / HALVES), pitch = 16 * bytes_b(p.ldb);
                windows[j / HALF_ATOMS].corner =${" "}\
                @call operand_start(x)
                ${" "}+ (first >> 4) * pitch + 16 * bytes_b(tile.k);
                #pragma unroll
                for (u32 r = 0; r < ${x.reader.row_reads}; ++r) {
                    const u32 n = wave_n() + atom_n(j) + lane_line_b() + read_line_b(r), column = (first & 15) + n;
                    spots[j][r] = Window::spot(column / 16 * (Window::Spot)pitch + column % 16 * 16 + in_panel(lane_byte_b()), n < tile.size_n);
                }
            }
        }
        // Past `count` of K, and unless it is `open`, a step has zeros.
        DEVICE void load(u32 s, u32 j, Index k, u32 count, bool open) {
            #pragma unroll
            for (u32 r = 0; r < ${x.reader.reads}; ++r) {
                const u32 byte = s * ${x.reader.slice_step} + read_byte_b(r);
                windows[j / HALF_ATOMS].load(fragments[s][j].reads[r], spots[j][r % ${x.reader.row_reads}], 16 * bytes_b(k), in_panel(byte),
                                             count == TILE_K || byte + lane_byte_b() < (u32)bytes_b(count), open);
            }
        }
    };
@end
