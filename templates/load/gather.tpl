@# TMA has no gather, so the producer's threads copy the rows of groups. LDS ends up as TMA would leave it.
@takes a, padded

@macro gather_end_of(panel)
    const u32 bytes = k < depth ? lesser(depth - k, CHUNK_A) * ELEMENT_BYTES_A : 0;
    @within unrolled("i", "PASSES", a.copy.accesses)
        gather_bytes(to + place(${panel}, i), start + (bytes > 0 ? (u64)k * ELEMENT_BYTES_A : 0), rows[i], pitch, bytes);
    @end
@end

@macro gather_operand()
    @call gather_primitives()

    // A is K-major. In LDS its rows are cut into panels as wide as the swizzle. Each of the producer's threads copies
    // one 16-byte chunk of each panel, for PASSES rows. Rows that reach no result stay as they are.
    constexpr u32 ROWS_A = ${a.rows}, PANEL_BYTES_A = ${a.swizzle.line_bytes}, ELEMENT_BYTES_A = ${a.type.bytes}, CHUNK_A = 16 / ELEMENT_BYTES_A;
    struct CopyA {
        static constexpr u32 PASSES = ${a.copy.accesses}, PASS_ROWS = ${a.copy.pass_lines}, ROW_THREADS = PANEL_BYTES_A / 16, PANELS = ${a.copy.panels};
        const char *start;
        int rows[PASSES];
        u32 pitch, depth;

        static DEVICE u32 thread() { return thread_id() % PRODUCERS; }
        DEVICE CopyA(const Problem &p, const Tile &tile) : start((const char *)p.a), pitch(p.lda * sizeof *p.a), depth(p.k) {
            @within unrolled("i", "PASSES", a.copy.accesses)
                const u32 m = thread() / ROW_THREADS + i * PASS_ROWS;
                rows[i] = m < tile.size_m ? a_row_of(p, tile.m + m) : -1;
            @end
        }
        // Each thread arrives at the stage's mbarrier once its chunks have landed.
        DEVICE void gather(u32 k, const Pipeline &pipe) const {
            const u32 to = pipe.stage() + START_A + (thread() ^ thread() / 8 % ROW_THREADS) * 16;
            const u32 own = k + thread() % ROW_THREADS * CHUNK_A;
            @if padded.k
                if (k + TILE_K > depth) {
                    gather_end(to, own);
                } else {
                    gather_whole(to, own);
                }
            @else
                gather_whole(to, own);
            @end
            arrive_after_copies(pipe.full());
        }
        static DEVICE u32 place(u32 panel, u32 pass) { return (panel * ROWS_A + pass * PASS_ROWS) * PANEL_BYTES_A; }
        DEVICE void gather_whole(u32 to, u32 k) const {
            @within unrolled("i", "PASSES * PANELS", a.copy.accesses * a.copy.panels)
                gather_chunk(to + place(i % PANELS, i / PANELS), start + (u64)k * ELEMENT_BYTES_A + i % PANELS * PANEL_BYTES_A, rows[i / PANELS], pitch);
            @end
        }
        @if padded.k
            // What lies past the end of K is not read, and becomes zeros.
            DEVICE void gather_end(u32 to, u32 k) const {
                @if a.copy.panels > 1
                    #pragma unroll 1
                    for (u32 panel = 0; panel < PANELS; ++panel, k += PANEL_BYTES_A / ELEMENT_BYTES_A) {
                        @call gather_end_of("panel")
                    }
                @else
                    @call gather_end_of("0")
                @end
            }
        @end
    };
@end
