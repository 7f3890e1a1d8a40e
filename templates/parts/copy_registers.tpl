@# Global memory to LDS, by way of registers.
@macro copy_operand(x)
    // Moves ${x.label} to LDS. Between fetch() and stash(), each thread has PIECES of a step in flight.
    struct Copy${x.label} {
        using Piece = Bytes${x.piece_bytes};
        static constexpr u32 VECTOR = ${x.vector}, PIECES = ${x.pieces}, ROW_THREADS = ${x.row_threads};
        Window<Element${x.label}> window;
        Piece pieces[PIECES] = {};

        DEVICE Copy${x.label}(const Problem &p, Tile tile)
            : window(p.${x.name} + tile.${x.dim} * p.${x.ld}, p.${x.ld}, ${x.padded ? "lesser<i64>(" : ""}TILE_${x.dim_label}\
        @if x.padded
            , p.${x.dim} - tile.${x.dim})\
        @end
        ) {}

        @if x.row_pieces > 1
            static DEVICE u32 row(u32 i) { return thread_id() / ROW_THREADS + i / ${x.row_pieces} * ${x.pass_rows}; }
            static DEVICE u32 column(u32 i) { return (thread_id() % ROW_THREADS + i % ${x.row_pieces} * ROW_THREADS) * VECTOR; }
        @else
            static DEVICE u32 row(u32 i) { return thread_id() / ROW_THREADS + i * ${x.pass_rows}; }
            static DEVICE u32 column(u32) { return thread_id() % ROW_THREADS * VECTOR; }
        @end
        static DEVICE char *place(char *stage, u32 row, u32 column) {
            return stage + START_${x.label} + swizzled(row, column * sizeof(Element${x.label}));
        }

        // Sends for piece i of the step at k. Past `count` columns, a step has zeros.
        DEVICE void fetch(u32 i, Index k, u32 count) {
            window.load(pieces[i], row(i), column(i), k, column(i) < count);
        }
        @if window.kind == "buffer"
            // The same for a whole step. Once k has reached `end`, it costs nothing and needs no branch.
            DEVICE void prefetch(u32 i, Index k, Index end) {
                window.open_if(k < end).load(pieces[i], row(i), column(i), k, true);
            }
        @end
        DEVICE void stash(u32 i, char *stage) const {
            @if x.overhangs
                if (i < ${x.pieces - x.row_pieces} || row(i) < TILE_${x.dim_label}) {
                    *(Piece *)place(stage, row(i), column(i)) = pieces[i];
                }
            @else
                *(Piece *)place(stage, row(i), column(i)) = pieces[i];
            @end
        }
        @if pipeline.ragged_vector > 1
            // A whole step at once, an element at a time.
            DEVICE void copy_elements(char *stage, Index k, u32 count) const {
                #pragma unroll 1
                for (u32 i = thread_id(); i < TILE_${x.dim_label} * TILE_K; i += ${threads}) {
                    Bytes${x.type.bytes} element;
                    window.load(element, i / TILE_K, i % TILE_K, k, i % TILE_K < count);
                    *(Bytes${x.type.bytes} *)place(stage, i / TILE_K, i % TILE_K) = element;
                }
            }
        @end
    };
@end
