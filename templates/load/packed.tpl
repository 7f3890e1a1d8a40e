@# A preshuffled B, which goes straight to the registers that the instruction reads.
@macro packed_operand(x)
    // B lies in panels of 16 columns, chunk after chunk along K, so a wave reads whole cache lines.
    struct PackedB {
        using View = ${x.view};
        View views[HALVES];
        View::Offset voffsets[ATOMS_N][${x.reader.row_reads}];

        static DEVICE u32 in_panel(u32 byte) { return byte / 16 * 256 + byte % 16; }
        DEVICE PackedB(const Problem &p, const Tile &tile) {
            #pragma unroll
            for (u32 j = 0; j < ATOMS_N; ++j) {
                const i64 first = tile.n + j / HALF_ATOMS * (p.n / HALVES), pitch = 16 * bytes_b(p.ldb);
                views[j / HALF_ATOMS].corner =${" "}\
                @call operand_start(x)
                ${" "}+ (first >> 4) * pitch + 16 * bytes_b(tile.k);
                #pragma unroll
                for (u32 r = 0; r < ${x.reader.row_reads}; ++r) {
                    const u32 n = wave_n() + atom_n(j) + lane_line_b() + read_line_b(r), column = (first & 15) + n;
                    voffsets[j][r] = View::voffset(column / 16 * (View::Offset)pitch + column % 16 * 16 + in_panel(lane_byte_b()), n < tile.size_n);
                }
            }
        }
        DEVICE FragmentB load(u32 k_block, u32 j, const KTile &from) const {
            FragmentB fragment;
            #pragma unroll
            for (u32 r = 0; r < ${x.reader.reads}; ++r) {
                const u32 byte = k_block * ${x.reader.k_block_stride} + read_byte_b(r);
                views[j / HALF_ATOMS].load(fragment.reads[r], voffsets[j][r % ${x.reader.row_reads}], 16 * bytes_b(from.k), in_panel(byte),
                                           from.count == TILE_K || byte + lane_byte_b() < (u32)bytes_b(from.count), from.exists);
            }
            return fragment;
        }
    };
@end
