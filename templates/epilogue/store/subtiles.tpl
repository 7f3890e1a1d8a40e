@# A store is one file that defines the macros store() and store_finish(), and in them the struct
@# EpilogueStore and store_tile(). Most leave store_tile() to this file, which walks a wave's
@# accumulators in SUBTILES subtiles, of VECTORS vectors a lane. Their EpilogueStore has:
@#   position(subtile, v)               where this lane's vector v lies in the tile
@#   begin(acc, subtile)                if `begins`: what precedes a subtile's vectors
@#   finish(vector, acc, p, tile, subtile, v)   takes a vector through the epilogue, towards C
@#   end(p, tile, subtile)              if `ends`: what follows them
@takes cluster, store, totals
@macro store_by_subtiles(begins, ends)
    // The epilogue's inputs are fetched a subtile ahead.
    using Vectors =${" "}\
    @call vector_type(store.access)
    [2][VECTORS];
    template <u32 SUBTILE> DEVICE void fetch_and_store(Vectors &vectors, EpilogueStore &out, Accumulators &acc, const Problem &p, const Tile &tile) {
        if constexpr (SUBTILE < SUBTILES) {
            @call each_vector("fetch")
        }
        if constexpr (SUBTILE > 0) {
            @if begins
                out.begin(acc, SUBTILE - 1);
            @end
            @call each_vector("finish")
            @if ends
                out.end(p, tile, SUBTILE - 1);
            @end
        }
    }

    // Where an edge of C cuts an access, each element moves by itself.
    template <u32 SUBTILE> DEVICE void store_elements(EpilogueStore &out, Accumulators &acc, const Problem &p, const Tile &tile) {
        @if begins
            out.begin(acc, SUBTILE);
        @end
        @call each_vector(begins ? "rolled" : "unrolled")
        @if ends
            out.end(p, tile, SUBTILE);
        @end
    }

    // Compilers refuse to unroll a loop as large as that over the subtiles, so a fold spells it out.
    template <u32 N, u32... SUBTILE> struct Sequence : Sequence<N - 1, N - 1, SUBTILE...> {};
    template <u32... SUBTILE> struct Sequence<0, SUBTILE...> {};
    template <u32... SUBTILE> DEVICE void store_subtiles(Sequence<0, SUBTILE...>, EpilogueStore &out, Accumulators &acc, const Problem &p, const Tile &tile) {
        @if store.may_end_inside
            if (ends_inside_access(p, tile)) {
                return (store_elements<SUBTILE>(out, acc, p, tile), ...);
            }
        @end
        Vectors vectors;
        fetch_and_store<0>(vectors, out, acc, p, tile);
        (fetch_and_store<SUBTILE + 1>(vectors, out, acc, p, tile), ...);
    }

    DEVICE void store_tile(EpilogueStore &out, Accumulators &acc, const Problem &p, const Tile &tile) {
        @if cluster.size > 1
            if (tile.size_m == 0 || tile.size_n == 0) {
                return; // The cluster overhangs C.
            }
        @end
        @if totals.any
            out.totals = {};
        @end
        store_subtiles(Sequence<SUBTILES>{}, out, acc, p, tile);
        @call publish_maxima("out.totals")
    }
@end

@# Accumulators in registers can only be indexed by constants, but those in LDS need no unrolling.
@macro each_vector(task)
    @if store.vectors > 1
        #pragma unroll${task == "rolled" ? " 1" : ""}
        for (u32 v = 0; v < VECTORS; ++v) {
            @call one_vector(task, "v")
        }
    @else
        @call one_vector(task, "0")
    @end
@end

@macro one_vector(task, v)
    @if task == "fetch"
        vectors[SUBTILE % 2][${v}].fetch(p, tile, out.position(SUBTILE, ${v}));
    @elif task == "finish"
        out.finish(vectors[(SUBTILE - 1) % 2][${v}], acc, p, tile, SUBTILE - 1, ${v});
    @else
        OutputVector<${store.least_access}> vector;
        vector.fetch(p, tile, out.position(SUBTILE, ${v}));
        out.finish(vector, acc, p, tile, SUBTILE, ${v});
    @end
@end

@macro finish_head(qualifier)
    template <class Fetched>
    DEVICE void finish(const Fetched &vector, Accumulators &acc, const Problem &p, const Tile &tile, u32 subtile, u32 v)${qualifier} {
@end
