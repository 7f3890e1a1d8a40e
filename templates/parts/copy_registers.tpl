@# Global memory to LDS, by way of registers.
@macro copy_operand(x)
    // Moves ${x.label} to LDS. Between fetch() and stash(), each thread has PIECES of a step in flight.
    struct Copy${x.label} {
        using Piece = Bytes${x.piece_bytes};
        static constexpr u32 VECTOR = ${x.vector}, PIECES = ${x.pieces}, ROW_THREADS = ${x.row_threads};
        Window<Element${x.label}> window;
        Piece pieces[PIECES];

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

        // Takes `count` columns from k on, and zeros for the rest of the step.
        DEVICE void fetch(Index k, u32 count) {
            #pragma unroll
            for (u32 i = 0; i < PIECES; ++i) {
                window.load(pieces[i], row(i), column(i), k, column(i) < count);
            }
        }
        DEVICE void stash(char *stage) const {
            #pragma unroll
            for (u32 i = 0; i < PIECES; ++i) {
                @if x.overhangs
                    if (row(i) < TILE_${x.dim_label}) {
                        *(Piece *)place(stage, row(i), column(i)) = pieces[i];
                    }
                @else
                    *(Piece *)place(stage, row(i), column(i)) = pieces[i];
                @end
            }
        }
        @if pipeline.ragged_vector > 1
            // Both at once, an element at a time.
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
