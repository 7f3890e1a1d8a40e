@# NVIDIA's instructions for widening 4-bit weights.
@macro widen_word_function(type)
    DEVICE u32 fma_pair(u32 x, u32 y, u32 z) {
        asm("fma.rn.${type.name}x2 %0, %0, %1, %2;" : "+r"(x) : "r"(y), "r"(z));
        return x;
    }
    // Turns eight weights into four pairs of (weight - zero) x scale.
    DEVICE void widen_word(u32 *pairs, u32 weights, u16 scale, u16 zero) {
        // In the last bits of a power of two, a nibble counts in ones. With its sign flipped, it is 8 too high.
        constexpr u32 BOTH = 0x10001, SIGNS = 0x8000 * BOTH;
        constexpr u32 ONES = ${type.name == "f16" ? "0x3c00" : "0x3f80"} * BOTH, OFFSET = ${type.name == "f16" ? "0x6408" : "0x4308"} * BOTH;
        // The weight nearest to the zero point comes off exactly, with the offset. The rest of it is no
        // larger than any result, so rounding it apart costs no accuracy.
        constexpr float ROUNDING = 0x1.8p23f; // Adding this leaves an integer in the last bits, sooner than a conversion would.
        const float point = from_${type.name}(zero), whole = fminf(fmaxf(point, -8), 7) + ROUNDING;
        const u32 offset = OFFSET + SIGNS + (bit_cast<u32>(whole) - bit_cast<u32>(ROUNDING)) * BOTH;
        u32 rest;
        asm("cvt.rn.${type.name}x2.f32 %0, %1, %1;" : "=r"(rest) : "f"((whole - ROUNDING - point) * from_${type.name}(scale)));
        #pragma unroll
        for (u32 e = 0; e < 4; ++e) {
            u32 raised = __byte_perm(weights, weights >> 4, 0x0400 + 0x0101 * e);
            asm("lop3.b32 %0, %0, %1, %2, 0x6a;" : "+r"(raised) : "r"(15 * BOTH), "r"(OFFSET)); // That is (a & b) ^ c.
            pairs[e] = fma_pair(fma_pair(raised, ONES, offset), scale * BOTH, rest);
        }
    }
@end
