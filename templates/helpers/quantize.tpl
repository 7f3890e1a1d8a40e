@# Quantises a bf16 A: the twin of runtime/prepare/quantize.c.
@import "helpers/head.tpl"
// ${name}, for ${arch}: makes ${type.name} from bf16, with one scale for each \
@if by_block
    128 of a row.
@else
    row.
@end
// The scale takes the largest magnitude to ${type.mantissa == 0 ? 127 : type.largest}. A team of threads shares each such run.
@call helper_head()
@call number_functions(numbers)
@call shuffle_function()
@if not by_block
    @call barrier_function()
@end

constexpr u32 TEAM = ${by_block ? "16" : "THREADS"};
constexpr u32 PIECE = 8; // elements that a thread takes at once

// `count` elements lie inside the row; the rest are zeros.
DEVICE Pack<u16, PIECE> load_piece(const Problem &p, i64 first, i64 count) {
    const u16 *from = (const u16 *)p.source.data + first;
    Pack<u16, PIECE> piece;
    if (count >= PIECE && p.source.k_step == 1 && (u64)from % sizeof piece == 0) {
        piece.load(from);
        return piece;
    }
    #pragma unroll
    for (int i = 0; i < PIECE; ++i) {
        piece.at[i] = i < count ? from[i * p.source.k_step] : 0;
    }
    return piece;
}

DEVICE void store_piece(const Problem &p, i64 first, i64 count, const Pack<u16, PIECE> &piece, float scale) {
    u8 *to = (u8 *)p.made.data + first;
    Pack<u8, PIECE> made;
    #pragma unroll
    for (int i = 0; i < PIECE; ++i) {
        made.at[i] = to_${type.name}(from_bf16(piece.at[i]) / scale);
    }
    if (count >= PIECE && p.made.k_step == 1 && (u64)to % sizeof made == 0) {
        made.store(to);
        return;
    }
    #pragma unroll
    for (int i = 0; i < PIECE; ++i) {
        if (i < count) {
            to[i * p.made.k_step] = made.at[i];
        }
    }
}

// Magnitudes compare as their bits do, with NaN above all, so that it spreads and is seen.
DEVICE u32 greater(u32 a, u32 b) { return a > b ? a : b; }

DEVICE u32 peak_of(const Pack<u16, PIECE> &piece) {
    u32 peak = 0;
    #pragma unroll
    for (int i = 0; i < PIECE; ++i) {
        peak = greater(peak, piece.at[i] & 0x7fff);
    }
    return peak;
}

DEVICE u32 peak_in_wave(u32 peak) {
    #pragma unroll
    for (u32 step = 1; step < lesser(TEAM, LANES); step *= 2) {
        peak = greater(peak, shuffle(peak, lane_id() ^ step));
    }
    return peak;
}

DEVICE float scale_for(u32 peak) {
    return bit_cast<float>(greater(peak << 16, bit_cast<u32>(1e-10f))) / ${type.mantissa == 0 ? 127 : type.largest};
}

@call helper_entry()
    @call runs()
}
@macro runs()
    @if by_block
        @call blocks()
    @else
        @call rows()
    @end
@end
@macro blocks()
    const u64 row_blocks = ((u64)p.k + TEAM * PIECE - 1) / (TEAM * PIECE);
    const u64 blocks = p.batch * p.rows * row_blocks;
    for (u64 first = (u64)workgroup_id() * (THREADS / TEAM); first < blocks; first += p.workgroups * (THREADS / TEAM)) {
        const u64 block = first + thread_id() / TEAM;
        const u64 line = block / row_blocks;
        const i64 batch = line / p.rows, row = line - batch * p.rows, along = block - line * row_blocks;
        const i64 k = (along * TEAM + thread_id() % TEAM) * PIECE;
        const i64 count = block < blocks ? p.k - k : 0;
        const Pack<u16, PIECE> piece = load_piece(p, place(p.source, batch, row, k), count);
        const float scale = scale_for(peak_in_wave(peak_of(piece)));
        store_piece(p, place(p.made, batch, row, k), count, piece, scale);
        if (block < blocks && thread_id() % TEAM == 0) {
            ((float *)p.partner.data)[place(p.partner, batch, row, along)] = scale;
        }
    }
@end
@macro rows()
    @call declare_lds()
    u32 *peaks = (u32 *)lds; // one for each wave
    for (u64 line = workgroup_id(); line < (u64)(p.batch * p.rows); line += p.workgroups) {
        const i64 batch = line / p.rows, row = line - batch * p.rows;
        u32 peak = 0;
        for (i64 k = thread_id() * PIECE; k < p.k; k += TEAM * PIECE) {
            peak = greater(peak, peak_of(load_piece(p, place(p.source, batch, row, k), p.k - k)));
        }
        peak = peak_in_wave(peak);
        if (lane_id() == 0) {
            peaks[thread_id() / LANES] = peak;
        }
        barrier();
        #pragma unroll
        for (u32 wave = 0; wave < THREADS / LANES; ++wave) {
            peak = greater(peak, peaks[wave]);
        }
        barrier();
        const float scale = scale_for(peak);
        for (i64 k = thread_id() * PIECE; k < p.k; k += TEAM * PIECE) {
            const Pack<u16, PIECE> piece = load_piece(p, place(p.source, batch, row, k), p.k - k);
            store_piece(p, place(p.made, batch, row, k), p.k - k, piece, scale);
        }
        if (thread_id() == 0) {
            ((float *)p.partner.data)[place(p.partner, batch, row, 0)] = scale;
        }
    }
@end
