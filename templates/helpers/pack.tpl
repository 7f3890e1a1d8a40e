@# Packs B: the twin of runtime/prepare/pack.c.
@takes arch, name, type
@import "helpers/head.tpl"
// ${name}, for ${arch}: packs B. Each thread makes 16 bytes, which hold ${128 / type.bits} of K for one of
// the 16 rows of a panel. Rows and K are padded with zeros.
@call helper_head()

using Bits = u${8 * type.bytes};
constexpr int PANEL_ROWS = 16;
constexpr int VECTOR_K = ${128 / type.bits};

@if type.bits == 4
    // Bytes hold two elements each, along K.
    DEVICE void gather(const Problem &p, i64 first, i64 count, u32 (&words)[4]) {
        const u8 *from = (const u8 *)p.source.data + first / 2;
        #pragma unroll
        for (int i = 0; i < 16; ++i) {
            const u32 pair = 2 * i < count ? from[i] : 0;
            words[i / 4] |= (2 * i + 1 < count ? pair : pair & 0x0f) << i % 4 * 8;
        }
    }
@else
    DEVICE void gather(const Problem &p, i64 first, i64 count, u32 (&words)[4]) {
        const Bits *from = (const Bits *)p.source.data + first;
        #pragma unroll
        for (int i = 0; i < VECTOR_K; ++i) {
            const Bits bits = i < count ? from[i * p.source.k_step] : 0;
            @if type.bits == 64
                words[2 * i] = (u32)bits;
                words[2 * i + 1] = (u32)(bits >> 32);
            @elif type.bits == 32
                words[i] = bits;
            @else
                words[i / ${32 / type.bits}] |= (u32)bits << i % ${32 / type.bits} * ${type.bits};
            @end
        }
    }
@end

@call helper_entry()
    const u64 row_vectors = (u64)p.made.row_step / VECTOR_K;
    const u64 panels = ((u64)p.rows + PANEL_ROWS - 1) / PANEL_ROWS;
    const u64 vectors = p.batch * panels * row_vectors * PANEL_ROWS;
    for (u64 vector = (u64)workgroup_id() * THREADS + thread_id(); vector < vectors; vector += p.workgroups * THREADS) {
        const u64 panel = vector / PANEL_ROWS / row_vectors;
        const i64 k = (vector / PANEL_ROWS - panel * row_vectors) * VECTOR_K;
        const i64 row = panel % panels * PANEL_ROWS + vector % PANEL_ROWS;
        const i64 first = place(p.source, panel / panels, row, k);
        const i64 count = row < p.rows ? p.k - k : 0;
        const char *from = (const char *)p.source.data + first ${type.bits == 4 ? "/ 2" : "* sizeof(Bits)"};
        Pack<u32, 4> made = {};
        if (count >= VECTOR_K && p.source.k_step == 1 && (u64)from % 16 == 0) {
            made.load(from);
        } else {
            gather(p, first, count, made.at);
        }
        made.store((Bytes16 *)p.made.data + vector);
    }
}
