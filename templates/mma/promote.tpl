@# With block scales, the instruction adds up products apart from the accumulators.
@takes multiply
@macro promote_function()
    @for s in multiply.promoted
        @call number_function(s.row_of_accumulator, s.accumulator.element)
    @end
    template <class Products> DEVICE void clear(Products &products) {
        #pragma unroll
        for (u32 e = 0; e < ATOM_SIZE; ++e) {
            products[e] = 0;
        }
    }
    // Scales an atom's products, and adds them to its accumulators.
    template <class Products>
    DEVICE void promote(Atom<Accumulator> &accumulators, const Products &products\
    @for s in multiply.promoted
        , const ${s.type} &${s.name}\
    @end
    ) {
        #pragma unroll
        for (u32 e = 0; e < ATOM_SIZE; ++e) {
            const float scale =\
            @for s in multiply.promoted
                ${loop.first ? " " : " * "}${s.decoder}${s.decoder != "" ? "(" : ""}${s.name}.values[${s.row_of_accumulator}(e)]${s.decoder != "" ? ")" : ""}\
            @end
            ;
            accumulators[e] += ${multiply.pairs_scale ? "in_both_halves(scale)[e % 2]" : "scale"} * products[e];
        }
    }
@end
