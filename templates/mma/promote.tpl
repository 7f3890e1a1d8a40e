@# With block scales, the instruction adds up products apart from the accumulators.
@takes a, accumulator, b, k_waves, multiply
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
    @call ones_function(a)
    @call ones_function(b)
    @if a.promotes_zeros and b.promotes_zeros
        // Counts the k of one promotion, from `start` on in a wave's share. Only the first K tile may have too few.
        DEVICE float count_k(const KTile &first, Index k, int start) {
            const int left = k == 0 ? first.count - start${k_waves > 1 ? " - wave_set() * WAVE_K" : ""} : TILE_K;
            return lesser(left < 0 ? 0 : left, ${multiply.chain_k})${multiply.prescales ? " * 0x1p20f" : ""};
        }
    @end
    // Scales an atom's products, and adds them to its accumulators.
    template <class Products>
    DEVICE void promote(Atom<Accumulator> &accumulators\
    @for term in multiply.terms
        , const Products &${term.name}\
    @end
    @for s in multiply.promoted
        , const ${s.type} &${s.name}\
    @end
    ${a.promotes_zeros and b.promotes_zeros ? ", float count" : ""}) {
        #pragma unroll
        for (u32 e = 0; e < ATOM_SIZE; ++e) {
            const ${accumulator.storage} scale =\
            @for s in multiply.promoted
                ${loop.first ? " " : " * "}${accumulator.bits == 64 ? "(double)" : ""}${s.decoder}${s.decoder != "" ? "(" : ""}${s.name}.values[${s.row_of_accumulator}(e)]${s.decoder != "" ? ")" : ""}\
            @end
            ;
            @if len(multiply.terms) == 1
                accumulators[e] += ${multiply.pairs_scale ? "in_both_halves(scale)[e % 2]" : "scale"} * products[e];
            @else
                @call subtract_zeros()
            @end
        }
    }
@end

@macro ones_function(x)
    @if x.promotes_zeros
        DEVICE auto ones_for_${x.name}() {
            Pack<${x.mma_type.storage}, ${x.reader.elements}> ones;
            @within unrolled("e", x.reader.elements, x.reader.elements)
                ones.at[e] = to_${x.mma_type.name}(1.f);
            @end
            return ${multiply.prescales ? "prescale(ones)" : "ones"};
        }
    @end
@end

@macro subtract_zeros()
    @for s in multiply.promoted
        @if s.zeros
            const Accumulator ${s.side.name}_zero = ${s.decoder}${s.decoder != "" ? "(" : ""}${s.name}.zero(${s.row_of_accumulator}(e))${s.decoder != "" ? ")" : ""};
        @end
    @end
    accumulators[e] += scale * (products[e]\
    @if b.promotes_zeros
        ${" "}- b_zero * sums_of_a[e]\
    @end
    @if a.promotes_zeros
        ${" "}- a_zero * ${b.promotes_zeros ? "(sums_of_b[e] - count * b_zero)" : "sums_of_b[e]"}\
    @end
    );
@end
