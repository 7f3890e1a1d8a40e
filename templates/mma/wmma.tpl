@# The matrix instructions of RDNA.
@takes mma, multiply
@import "mma/fragments.tpl"

@# No read of LDS transposes here.
@macro read_specially(x)
@end

@macro instruction()
    @if multiply.parts > 1
        // A fragment feeds ${multiply.parts} instructions. That shuffles K, alike in A and B.
    @end
    struct PartsX {
        Vector<${mma.carrier}, ${mma.x_carriers}> part[${multiply.parts}];
    };
    struct PartsY {
        Vector<${mma.carrier}, ${mma.y_carriers}> part[${multiply.parts}];
    };
    template <class X, class Y>
    DEVICE void mma(Atom<${multiply.product}> &accumulators, const X &first, const Y &second${mma.form == "sparse" ? ", const u32 *positions" : ""}) {
        @if mma.integer
            constexpr bool SIGNED = true, SATURATES = false;
        @end
        const PartsX x = bit_cast<PartsX>(first);
        const PartsY y = bit_cast<PartsY>(second);
        @for part in range(multiply.parts)
            accumulators = __builtin_amdgcn_${mma.spelling}(${mma.integer ? "SIGNED, " : ""}x.part[${part}], ${mma.integer ? "SIGNED, " : ""}y.part[${part}], accumulators\
            @if mma.form == "sparse"
                , *positions${part > 0 ? " >> 16" : ""}\
            @end
            ${mma.integer ? ", SATURATES" : ""});
        @end
    }
@end
