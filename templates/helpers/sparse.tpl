@# Checks, prunes and compresses a 2:4 operand: the twin of runtime/prepare/sparse.c.
@takes arch, name, type
@import "helpers/head.tpl"
@import "helpers/zero.tpl"
// ${name}, for ${arch}: compresses a 2:4 sparse operand of ${type.name}, or with `fault` only checks
// it. Each thread takes 32 of K in one row, which make 16 values and one word of positions.
@call helper_head()

using Bits = u${8 * type.bytes};
constexpr int PANEL_ROWS = 16;
constexpr int WORD_K = 32;
constexpr int WORD_ELEMENTS = ${32 / type.bits};

// Orders elements by size. It is 0 for both zeros, and largest for NaN.
DEVICE u32 magnitude(u32 bits) {
    @if type.mantissa == 0
        return bits < ${type.bits == 8 ? "0x80" : "8"} ? bits : ${type.bits == 8 ? "0x100" : "16"} - bits;
    @elif type.specials == "sign"
        return bits == 0x80 ? bits : bits & 0x7f;
    @else
        return bits & ${type.bits == 4 ? "7" : type.bits == 8 ? "0x7f" : "0x7fff"};
    @end
}

// An element stays unless two others are larger, or as large and earlier.
DEVICE bool is_kept(const u32 (&quad)[4], int i) {
    int ahead = 0;
    #pragma unroll
    for (int j = 0; j < 4; ++j) {
        ahead += magnitude(quad[j]) + (j < i) > magnitude(quad[i]);
    }
    return ahead < 2;
}

// `count` elements lie inside the operand; the rest are zeros.
DEVICE void load_quad(const Problem &p, i64 first, i64 count, u32 (&quad)[4]) {
    #pragma unroll
    for (int i = 0; i < 4; ++i) {
        @if type.bits == 4
            quad[i] = i < count ? ((const Bits *)p.source.data)[first / 2 + i / 2] >> i % 2 * 4 & 15 : 0;
        @else
            quad[i] = i < count ? ((const Bits *)p.source.data)[first + i * p.source.k_step] : 0;
        @end
    }
}

DEVICE void check(const Problem &p, i64 batch, i64 row, i64 first_k) {
    for (i64 k = first_k; k < lesser(first_k + WORD_K, p.k); k += 4) {
        u32 quad[4];
        load_quad(p, place(p.source, batch, row, k), p.k - k, quad);
        int non_zeros = 0;
        #pragma unroll
        for (int i = 0; i < 4; ++i) {
            non_zeros += magnitude(quad[i]) != 0;
        }
        if (non_zeros > 2) {
            atomic_max(p.fault, ~(u64)((batch * p.rows + row) * ((p.k + 3) / 4) + k / 4));
            return;
        }
    }
}

// Returns the positions.
DEVICE u32 compress(const Problem &p, i64 batch, i64 row, i64 first_k) {
    Pack<u32, WORD_K / 2 / WORD_ELEMENTS> values = {};
    u32 positions = 0;
    #pragma unroll
    for (int q = 0; q < WORD_K / 4; ++q) {
        const i64 k = first_k + 4 * q;
        const i64 first = place(p.source, batch, row, k);
        u32 quad[4];
        load_quad(p, first, p.k - k, quad);
        u32 pair = 0, places = 0;
        #pragma unroll
        for (int i = 3; i >= 0; --i) {
            const bool keep = is_kept(quad, i);
            pair = keep ? pair << ${type.bits} | quad[i] : pair;
            places = keep ? places << 2 | i : places;
            if (p.pruned && k + i < p.k) {
                @if type.bits == 4
                    Bits &both = ((Bits *)p.pruned)[first / 2 + i / 2];
                    both = (both & 0xf0 >> i % 2 * 4) | (keep ? quad[i] : 0) << i % 2 * 4;
                @else
                    ((Bits *)p.pruned)[first + i * p.source.k_step] = keep ? quad[i] : 0;
                @end
            }
        }
        values.at[2 * q / WORD_ELEMENTS] |= pair << 2 * q % WORD_ELEMENTS * ${type.bits};
        positions |= places << 4 * q;
    }
    values.store((Bits *)p.made.data + place(p.made, batch, row, first_k / 2)${type.bits == 4 ? " / 2" : ""});
    return positions;
}

@call helper_entry()
    constexpr u32 PADDING = 0x44444444; // positions 0 and 1 of each four
    const u64 row_words = (u64)p.partner.row_step / PANEL_ROWS;
    const u64 panels = ((u64)p.rows + PANEL_ROWS - 1) / PANEL_ROWS;
    const u64 words = p.batch * p.partner.stride;
    for (u64 word = (u64)workgroup_id() * THREADS + thread_id(); word < words; word += p.workgroups * THREADS) {
        const u64 panel = word / PANEL_ROWS / row_words;
        const i64 k = (word / PANEL_ROWS - panel * row_words) * WORD_K;
        const i64 row = panel % panels * PANEL_ROWS + word % PANEL_ROWS;
        const i64 batch = panel / panels;
        if (!p.fault) {
            ((u32 *)p.partner.data)[word] = row < p.rows ? compress(p, batch, row, k) : PADDING;
        } else if (row < p.rows) {
            check(p, batch, row, k);
        }
    }
}

@call zero_kernel()
