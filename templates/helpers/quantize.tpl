@# Quantises a bf16 A: the twin of runtime/prepare/quantize.c.
@takes arch, block_k, by_tensor, most_k_of_a_wave, name, numbers, scale, sharers, type
@import "helpers/head.tpl"
// ${name}, for ${arch}: makes ${type.name} from bf16, with one ${scale.name} scale for each${" "}\
@if block_k > 0
    ${block_k} of a row.
@else
    ${by_tensor ? "matrix" : "row"}.
@end
// The scale takes the largest magnitude to ${type.mantissa == 0 ? "127" : type.largest}. ${block_k > 0 ? "SHARERS" : "Several"} threads find it together.
@call helper_head()
@call number_functions(numbers)

@if block_k > 0
    constexpr u32 BLOCK_K = ${block_k}, SHARERS = ${sharers};
@else
    constexpr u32 MOST_K_OF_A_WAVE = ${most_k_of_a_wave}; // A longer row takes the whole workgroup.
@end
constexpr u32 VECTOR = 8; // A thread takes so many elements at once.

DEVICE u64 all_rows(const Problem &p) { return p.used_rows ? *p.used_rows : p.batch * p.rows; }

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
    @if type.bits == 6
        @call store_sixes()
    @else
        @call store_bytes()
    @end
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
    for (u32 apart = 1; apart < ${block_k > 0 ? "SHARERS" : "LANES"}; apart *= 2) {
        peak = greater(peak, shuffle(peak, lane_id() ^ apart));
    }
    return peak;
}

@call scale_rounding(scale)

DEVICE ${scale.storage} scale_for(u32 peak) {
    return ${scale.bits < 32 ? "round_scale_up(" : ""}bit_cast<float>(greater(peak << 16, bit_cast<u32>(1e-10f))) / ${type.mantissa == 0 ? "127." : type.largest}f${scale.bits < 32 ? ")" : ""};
}

@call helper_entry()
    @if block_k > 0
        @call blocks(block_k / (8 * sharers))
    @else
        @call rows()
    @end
}
@macro blocks(vectors)
    const u64 row_blocks = ((u64)p.k + BLOCK_K - 1) / BLOCK_K;
    const u64 blocks = all_rows(p) * row_blocks;
    for (u64 first = (u64)workgroup_id() * (THREADS / SHARERS); first < blocks; first += p.workgroups * (THREADS / SHARERS)) {
        const u64 block = first + thread_id() / SHARERS;
        const u64 flat_row = blocks < 1u << 31 ? (u32)block / (u32)row_blocks : block / row_blocks;
        const i64 batch = p.batch > 1 ? flat_row / p.rows : 0, row = flat_row - batch * p.rows, along = block - flat_row * row_blocks;
        const i64 k = (along * ${vectors > 1 ? "(BLOCK_K / VECTOR)" : "SHARERS"} + thread_id() % SHARERS) * VECTOR;
        const i64 count = block < blocks ? p.k - k : 0;
        @if vectors == 1
            const Pack<u16, VECTOR> vector = load_vector(p, place(p.source, batch, row, k), count);
            const auto scale = scale_for(peak_in_wave(peak_of(vector)));
            store_vector(p, place(p.made, batch, row, k), count, vector, from_${scale.name}(scale));
        @else
            u32 peak = 0;
            for (int more = 0; more < (int)BLOCK_K; more += SHARERS * VECTOR) {
                peak = greater(peak, peak_of(load_vector(p, place(p.source, batch, row, k + more), count - more)));
            }
            const auto scale = scale_for(peak_in_wave(peak));
            for (int more = 0; more < (int)BLOCK_K; more += SHARERS * VECTOR) {
                const Pack<u16, VECTOR> vector = load_vector(p, place(p.source, batch, row, k + more), count - more);
                store_vector(p, place(p.made, batch, row, k + more), count - more, vector, from_${scale.name}(scale));
            }
        @end
        if (block < blocks && thread_id() % SHARERS == 0) {
            ((${scale.storage} *)p.partner.data)[place(p.partner, batch, row, along)] = scale;
        }
    }
@end
@macro rows()
    @call declare_lds()
    u32 *peaks = (u32 *)lds; // Each wave has one.
    const u32 sharers = p.k <= MOST_K_OF_A_WAVE ? LANES : THREADS, at_once = THREADS / sharers, own = thread_id() % sharers;
    for (u64 flat_row = (u64)workgroup_id() * at_once + thread_id() / sharers, end = all_rows(p); flat_row < end; flat_row += p.workgroups * at_once) {
        const i64 batch = p.batch > 1 ? flat_row / p.rows : 0, row = flat_row - batch * p.rows;
        @if by_tensor
            float *scale = (float *)p.partner.data + place(p.partner, batch, 0, 0);
            if (p.pass == 0 && row == 0 && own == 0) {
                *scale = 0;
            } else if (p.pass == 1) {
                @call find_row_peak()
                if (own == 0) {
                    atomic_max((u32 *)scale, bit_cast<u32>(scale_for(peak)) & 0x7fffffff);
                }
            } else if (p.pass == 2) {
                @call store_row("*scale")
            }
        @else
            @call find_row_peak()
            const auto scale = scale_for(peak);
            const float divisor = from_${scale.name}(scale);
            @call store_row("divisor")
            if (own == 0) {
                ((${scale.storage} *)p.partner.data)[place(p.partner, batch, row, 0)] = scale;
            }
        @end
    }
@end
@macro find_row_peak()
    u32 peak = 0;
    for (i64 k = own * VECTOR; k < p.k; k += sharers * VECTOR) {
        peak = greater(peak, peak_of(load_vector(p, place(p.source, batch, row, k), p.k - k)));
    }
    peak = peak_in_wave(peak);
    if (sharers > LANES) {
        if (lane_id() == 0) {
            peaks[thread_id() / LANES] = peak;
        }
        barrier();
        #pragma unroll
        for (u32 wave = 0; wave < THREADS / LANES; ++wave) {
            peak = greater(peak, peaks[wave]);
        }
        barrier();
    }
@end
@macro store_row(divisor)
    for (i64 k = own * VECTOR; k < p.k; k += sharers * VECTOR) {
        const Pack<u16, VECTOR> vector = load_vector(p, place(p.source, batch, row, k), p.k - k);
        store_vector(p, place(p.made, batch, row, k), p.k - k, vector, ${divisor});
    }
@end
@macro store_bytes()
    @if type.bits == 4
        constexpr int BYTES = VECTOR / 2; // The zeros beyond the row fill its last byte.
        u8 *to = (u8 *)p.made.data + first / 2;
        count = (count + 1) / 2;
    @else
        constexpr int BYTES = VECTOR;
        u8 *to = (u8 *)p.made.data + first;
    @end
    Pack<u8, BYTES> made;
    #pragma unroll
    for (int i = 0; i < BYTES; ++i) {
        @if type.bits == 4
            made.at[i] = to_${type.name}(from_bf16(vector.at[2 * i]) / scale) | to_${type.name}(from_bf16(vector.at[2 * i + 1]) / scale) << 4;
        @else
            made.at[i] = to_${type.name}(from_bf16(vector.at[i]) / scale);
        @end
    }
    if (count >= BYTES && p.made.k_step == 1 && (u64)to % sizeof made == 0) {
        made.store(to);
        return;
    }
    #pragma unroll
    for (int i = 0; i < BYTES; ++i) {
        if (i < count) {
            to[i * p.made.k_step] = made.at[i];
        }
    }
@end
@macro store_sixes()
    u8 *to = (u8 *)p.made.data + first / 4 * 3;
    u64 bits = 0; // The zeros beyond the row fill its last byte.
    #pragma unroll
    for (u32 i = 0; i < VECTOR; ++i) {
        bits |= (u64)to_${type.name}(from_bf16(vector.at[i]) / scale) << 6 * i;
    }
    #pragma unroll
    for (int i = 0; i < 6; ++i) {
        if (8 * i < 6 * count) {
            to[i] = bits >> 8 * i;
        }
    }
@end
