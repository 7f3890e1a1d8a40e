@# AMD's matrix instructions.
@takes mma, multiply
@import "mma/fragments.tpl"

@macro read_specially(x)
    using Lines = Vector<${x.lds_type.bytes == 2 ? "short, 4" : "int, 2"}>;
    using Local = __attribute__((address_space(3))) Lines *;
    // Without `restrict`, clang would first wait for every load that is on its way to LDS.
    const auto read = [](Local __restrict__ from) INLINE { return __builtin_amdgcn_ds_read_tr${x.lds_type.bits}_b64_${x.lds_type.bytes == 2 ? "v4i16" : "v2i32"}(from); };
    fragment.reads[r] = bit_cast<Bytes8>(read((Local)(stage + place)));
@end

@macro parts_type(label, count)
    struct Parts${label} {
        @if count == 6
            struct {
                int words[6]; // A vector of six would be padded to eight.
                DEVICE Vector<int, 8> padded() const { return __builtin_shufflevector(Vector<int, 6>{words[0], words[1], words[2], words[3], words[4], words[5]}, Vector<int, 6>{}, 0, 1, 2, 3, 4, 5, -1, -1); }
            } part[1];
        @elif count > 1
            Vector<${mma.carrier}, ${count}> part[${multiply.parts}];
        @else
            ${mma.carrier} part[${multiply.parts}];
        @end
    };
@end

@macro scaled_operand(name, count)
    @if count == 6
        ${name}.part[0].padded()\
    @elif count < 8
        __builtin_shufflevector(${name}.part[0], ${name}.part[0], 0, 1, 2, 3, -1, -1, -1, -1)\
    @else
        ${name}.part[0]\
    @end
@end

@macro instruction()
    @if multiply.parts > 1
        // A fragment feeds ${multiply.parts} instructions. That shuffles K, alike in A and B.
    @end
    @call parts_type("X", mma.x_carriers)
    @call parts_type("Y", mma.y_carriers)
    template <class X, class Y>
    DEVICE void mma(Atom<${multiply.product}> &accumulators, const X &first, const Y &second\
    @for s in multiply.companions
        , const ${mma.form == "scaled" ? "u32" : s.storage} *${s.name}\
    @end
    ) {
        const PartsX x = bit_cast<PartsX>(first);
        const PartsY y = bit_cast<PartsY>(second);
        @if mma.form == "scaled"
            accumulators = __builtin_amdgcn_${mma.spelling}(
                @call scaled_operand("x", mma.x_carriers)
                ,${" "}\
                @call scaled_operand("y", mma.y_carriers)
                , accumulators, ${mma.x_format}, ${mma.y_format},${" "}\
                @if len(multiply.companions) > 0
                    0, ${multiply.x_scale}, 0, ${multiply.y_scale});
                @else
                    0, 0, 0, 0); // With constant zeros, clang takes the form that has no scales.
                @end
        @elif mma.form == "sparse"
            @for part in range(multiply.parts)
                accumulators = __builtin_amdgcn_${mma.spelling}(x.part[${part}], y.part[${part}], accumulators, *positions, 0, ${part});
            @end
        @else
            @for part in range(multiply.parts)
                accumulators = __builtin_amdgcn_${mma.spelling}(x.part[${part}], y.part[${part}], accumulators, 0, 0, 0);
            @end
        @end
    }
    @if multiply.prescales
        DEVICE void mma_of_floats(Atom<float> &accumulators, float x, float y) {
            accumulators = __builtin_amdgcn_${mma.f32_spelling}(x, y, accumulators, 0, 0, 0);
        }
    @end
@end
