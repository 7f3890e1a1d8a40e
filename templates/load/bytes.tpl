@# 8-bit values become 16-bit ones a word at a time, on their way to LDS or in a fragment.
@takes dialect
@import "arch/${dialect}_widen.tpl"

@# The instruction set's file has the body that turns `word` into `wide`.
@macro widen_bytes_function(x)
    DEVICE void widen_four_${x.name}(u32 *wide, u32 word) {
        @call widen_four_bytes(x.type, x.mma_type)
    }
    // Turns values of ${x.type.name} into ${x.mma_type.name}, which has every one of them.
    template <u32 COUNT> DEVICE Pack<u16, COUNT> widen_bytes_${x.name}(const Pack<${x.type.storage}, COUNT> &narrow) {
        const auto words = bit_cast<Pack<u32, COUNT / 4>>(narrow);
        Pack<u32, COUNT / 2> wide;
        #pragma unroll
        for (u32 w = 0; w < COUNT / 4; ++w) {
            widen_four_${x.name}(wide.at + 2 * w, words.at[w]);
        }
        return bit_cast<Pack<u16, COUNT>>(wide);
    }
@end
