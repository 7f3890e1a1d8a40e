@# AMD's matrix instructions.
@import "parts/fragments.tpl"
@macro instruction()
    // A fragment is one 16-byte read\
    @if multiply.parts > 1
        , and feeds ${multiply.parts} instructions. That shuffles K, alike in A and B\
    @end
    .
    struct alignas(16) Fragment {
        @if mma.carriers > 1
            Vector<${mma.carrier}, ${mma.carriers}> part[${multiply.parts}];
        @else
            ${mma.carrier} part[${multiply.parts}];
        @end
    };
    DEVICE Fragment read_fragment(const char *place) {
        return __builtin_bit_cast(Fragment, *(const Bytes16 *)place);
    }
    DEVICE void mma(Sums &sums, const Fragment &x, const Fragment &y) {
        @for part in range(multiply.parts)
            sums = __builtin_amdgcn_${mma.spelling}(x.part[${part}], y.part[${part}], sums, 0, 0, 0);
        @end
    }
@end
