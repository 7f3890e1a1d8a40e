@# Quantises a bf16 A: the twin of runtime/prepare/quantize.c.
@takes arch, by_block, name, numbers, type
@import "helpers/head.tpl"
// ${name}, for ${arch}: makes ${type.name} from bf16, with one scale for each \
@if by_block
    128 of a row.
@else
    row.
@end
// The scale takes the largest magnitude to ${type.mantissa == 0 ? 127 : type.largest}. SHARERS threads find it together.
@call helper_head()
@call number_functions(numbers)

constexpr u32 SHARERS = ${by_block ? "16" : "THREADS"};
constexpr u32 VECTOR = 8; // A thread takes so many elements at once.

// `count` elements lie inside the row; the rest are zeros.
DEVICE Pack<u16, VECTOR> load_vector(const Problem &p, i64 first, i64 count) {
    const u16 *from = (const u16 *)p.source.data + first;
    Pack<u16, VECTOR> vector;
    if (count >= VECTOR && p.source.k_step == 1 && (u64)from % sizeof vector == 0) {
        vector.load(from);
        return vector;
    }
    #pragma unroll
    for (int i = 0; i < VECTOR; ++i) {
        vector.at[i] = i < count ? from[i * p.source.k_step] : 0;
    }
    return vector;
}

DEVICE void store_vector(const Problem &p, i64 first, i64 count, const Pack<u16, VECTOR> &vector, float scale) {
    u8 *to = (u8 *)p.made.data + first;
    Pack<u8, VECTOR> made;
    #pragma unroll
    for (int i = 0; i < VECTOR; ++i) {
        made.at[i] = to_${type.name}(from_bf16(vector.at[i]) / scale);
    }
    if (count >= VECTOR && p.made.k_step == 1 && (u64)to % sizeof made == 0) {
        made.store(to);
        return;
    }
    #pragma unroll
    for (int i = 0; i < VECTOR; ++i) {
        if (i < count) {
            to[i * p.made.k_step] = made.at[i];
        }
    }
}

// Magnitudes compare as their bits do, with NaN above all, so that it spreads and is seen.
DEVICE u32 greater(u32 a, u32 b) { return a > b ? a : b; }

DEVICE u32 peak_of(const Pack<u16, VECTOR> &vector) {
    u32 peak = 0;
    #pragma unroll
    for (int i = 0; i < VECTOR; ++i) {
        peak = greater(peak, vector.at[i] & 0x7fff);
    }
    return peak;
}

DEVICE u32 peak_in_wave(u32 peak) {
    #pragma unroll
    for (u32 apart = 1; apart < lesser(SHARERS, LANES); apart *= 2) {
        peak = greater(peak, shuffle(peak, lane_id() ^ apart));
    }
    return peak;
}

DEVICE float scale_for(u32 peak) {
    return bit_cast<float>(greater(peak << 16, bit_cast<u32>(1e-10f))) / ${type.mantissa == 0 ? 127 : type.largest};
}

@call helper_entry()
    @if by_block
        @call blocks()
    @else
        @call rows()
    @end
}
@macro blocks()
    const u64 row_blocks = ((u64)p.k + SHARERS * VECTOR - 1) / (SHARERS * VECTOR);
    const u64 blocks = p.batch * p.rows * row_blocks;
    for (u64 first = (u64)workgroup_id() * (THREADS / SHARERS); first < blocks; first += p.workgroups * (THREADS / SHARERS)) {
        const u64 block = first + thread_id() / SHARERS;
        const u64 flat_row = block / row_blocks;
        const i64 batch = flat_row / p.rows, row = flat_row - batch * p.rows, along = block - flat_row * row_blocks;
        const i64 k = (along * SHARERS + thread_id() % SHARERS) * VECTOR;
        const i64 count = block < blocks ? p.k - k : 0;
        const Pack<u16, VECTOR> vector = load_vector(p, place(p.source, batch, row, k), count);
        const float scale = scale_for(peak_in_wave(peak_of(vector)));
        store_vector(p, place(p.made, batch, row, k), count, vector, scale);
        if (block < blocks && thread_id() % SHARERS == 0) {
            ((float *)p.partner.data)[place(p.partner, batch, row, along)] = scale;
        }
    }
@end
@macro rows()
    @call declare_lds()
    u32 *peaks = (u32 *)lds; // Each wave has one.
    for (u64 flat_row = workgroup_id(); flat_row < (u64)(p.batch * p.rows); flat_row += p.workgroups) {
        const i64 batch = flat_row / p.rows, row = flat_row - batch * p.rows;
        u32 peak = 0;
        for (i64 k = thread_id() * VECTOR; k < p.k; k += SHARERS * VECTOR) {
            peak = greater(peak, peak_of(load_vector(p, place(p.source, batch, row, k), p.k - k)));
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
        for (i64 k = thread_id() * VECTOR; k < p.k; k += SHARERS * VECTOR) {
            const Pack<u16, VECTOR> vector = load_vector(p, place(p.source, batch, row, k), p.k - k);
            store_vector(p, place(p.made, batch, row, k), p.k - k, vector, scale);
        }
        if (thread_id() == 0) {
            ((float *)p.partner.data)[place(p.partner, batch, row, 0)] = scale;
        }
    }
@end
