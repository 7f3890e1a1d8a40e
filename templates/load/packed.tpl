@# A preshuffled B, which may go straight to the registers that the instruction reads.
@takes atoms
@macro packed_operand(x)
    // B lies in panels of 16 columns, chunk after chunk along K, so a wave reads whole cache lines.
    struct PackedB {
        using View = ${x.view};
        View ${x.halves > 1 ? "views[HALVES]" : "view"};
        View::Offset voffsets[ATOMS_N][${x.reader.row_reads}];

        static DEVICE u32 in_panel(u32 byte) { return byte / 16 * 256 + byte % 16; }
        DEVICE PackedB(const Problem &p, const Tile &tile) {
            @within unrolled("j", "ATOMS_N", atoms.n)
                const i64 first = tile.n${x.halves > 1 ? " + j / HALF_ATOMS * (p.n / HALVES)" : ""}, pitch = 16 * bytes_b(p.ldb);
                ${x.halves > 1 ? "views[j / HALF_ATOMS]" : "view"}.corner =${" "}\
                @call operand_start(x)
                ${" "}+ (first >> 4) * pitch + shift_b(p, tile.k);
                @within unrolled("r", x.reader.row_reads, x.reader.row_reads)
                    const u32 n = wave_n() + atom_n(j) + lane_line_b() + read_line_b(r), column = (first & 15) + n;
                    voffsets[j][r] = View::voffset(column / 16 * (View::Offset)pitch + column % 16 * 16 + in_panel(lane_byte_b()), n < tile.size_n);
                @end
            @end
        }
        DEVICE FragmentB load(u32 k_block, u32 j, const KTile &from) const {
            FragmentB fragment;
            @within unrolled("r", x.reader.reads, x.reader.reads)
                const u32 byte = k_block * ${x.reader.k_block_stride} + read_byte_b(r);
                ${x.halves > 1 ? "views[j / HALF_ATOMS]" : "view"}.load(fragment.reads[r], voffsets[j][${x.reader.row_reads > 1 ? "r % " : ""}${x.reader.row_reads > 1 ? x.reader.row_reads : 0}], from.shift_b, in_panel(byte),
                    !from.is_first || byte + lane_byte_b() < (u32)bytes_b(from.count), from.range);
            @end
            return fragment;
        }
    };
@end

@# Takes the place of a swizzle function, for a preshuffled B that passes through LDS.
@macro panel_function(x)
    // B lies in LDS as it does in memory: in panels of 16 columns, chunk after chunk along K. That needs no swizzle.
    DEVICE u32 in_b(u32 row, u32 byte, u32 more_rows = 0, u32 more_bytes = 0) {
        constexpr u32 PANEL_BYTES = ${256 * x.panel_lines};
        row += more_rows % 16;
        byte += more_bytes % 16;
        return row / 16 * PANEL_BYTES + row % 16 * 16 + byte / 16 * 256 + byte % 16 + (more_rows / 16 * PANEL_BYTES + more_bytes / 16 * 256);
    }
@end
