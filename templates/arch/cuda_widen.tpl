@# NVIDIA's instructions for widening a word of 4-bit values.
@macro look_up_bytes()
    #pragma unroll
    for (u32 half = 0; half < 2; ++half) {
        const u32 nibbles = word >> 16 * half;
        const u32 low = __byte_perm(CODES[0], CODES[1], nibbles & 0x7777), high = __byte_perm(CODES[2], CODES[3], nibbles & 0x7777);
        wide[half] = __byte_perm(low, high, (nibbles >> 1 & 0x4444) | 0x3210);
    }
@end

@macro pair_functions(type)
    constexpr u32 BOTH = 0x10001, SIGNS = 0x8000 * BOTH;
    const auto fma_pair = [](u32 x, u32 y, u32 z) {
        asm("fma.rn.${type.name}x2 %0, %0, %1, %2;" : "+r"(x) : "r"(y), "r"(z));
        return x;
    };
@end

@macro widen_i4(type, w)
    @call pair_functions(type)
    // In the last bits of a power of two, a nibble counts in ones. With its sign flipped, it is 8 too high.
    constexpr u32 ONES = ${type.name == "f16" ? "0x3c00" : "0x3f80"} * BOTH, OFFSET = ${type.name == "f16" ? "0x6408" : "0x4308"} * BOTH;
    @if w.zeros
        // The weight nearest to the zero point comes off exactly, with the offset. The rest of it is no
        // larger than any result, so rounding it apart costs no accuracy.
        constexpr float ROUNDING = 0x1.8p23f; // Adding this leaves an integer in the last bits, sooner than a conversion would.
        const float point = from_${type.name}(zero), whole = fminf(fmaxf(point, -8), 7) + ROUNDING;
        const u32 offset = OFFSET + SIGNS + (bit_cast<u32>(whole) - bit_cast<u32>(ROUNDING)) * BOTH;
        u32 rest;
        asm("cvt.rn.${type.name}x2.f32 %0, %1, %1;" : "=r"(rest) : "f"((whole - ROUNDING - point) * from_${type.name}(scale)));
    @else
        constexpr u32 offset = OFFSET + SIGNS${w.scaled ? ", rest = 0" : ""};
    @end
    #pragma unroll
    for (u32 e = 0; e < 4; ++e) {
        u32 raised = __byte_perm(word, word >> 4, 0x0400 + 0x0101 * e);
        asm("lop3.b32 %0, %0, %1, %2, 0x6a;" : "+r"(raised) : "r"(15 * BOTH), "r"(OFFSET)); // That is (a & b) ^ c.
        wide[e] = ${w.scaled ? "fma_pair(fma_pair(raised, ONES, offset), scale * BOTH, rest)" : "fma_pair(raised, ONES, offset)"};
    }
@end

@macro widen_fp4(type, w)
    @call pair_functions(type)
    // In the last two bits of the exponent and the first of the mantissa, a magnitude is too small by a power of two.
    constexpr u32 SHIFT = ${type.mantissa - 1}, POWER = ${type.name == "f16" ? "0x7400" : "0x7e80"} * BOTH;
    #pragma unroll
    for (u32 e = 0; e < 4; ++e) {
        const u32 nibbles = __byte_perm(word, word >> 4, 0x0400 + 0x0101 * e);
        wide[e] = fma_pair((nibbles << SHIFT & 7 * BOTH << SHIFT) | (nibbles << 12 & SIGNS), POWER, SIGNS);
        @if w.scaled
            wide[e] = fma_pair(wide[e], to_${type.name}(from_${w.scale_type}(scale)) * BOTH, SIGNS);
        @end
    }
@end
