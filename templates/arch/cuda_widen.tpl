@# NVIDIA's instructions for widening. Each macro that ends in _register defines widen_register(), which
@# gives one register of the result: that at `place` among those that its words make.
@takes a
@macro widening_constants(x)
    @if x.mma_type.bits == 16
        @if x.name == "a" or not (a.widened and a.widening.by_words)
            @call pair_functions(x.mma_type)
        @end
        @if x.lds_type.name == "i4"
            @call i4_constants(x.mma_type)
        @elif x.lds_type.name == "fp4" and (x.name == "a" or not (a.widened and a.widening.by_words))
            @call fp4_constants(x.mma_type)
        @end
    @end
@end

@macro look_up_bytes()
    @call looked_up_register()
    wide[0] = widen_register(word, 0, 0);
    wide[1] = widen_register(word, 0, 1);
@end

@macro widen_i4(type, w)
    @if w.scaled
        @call i4_terms(type, w)
    @end
    @call i4_register(type, w)
    @call each_register()
@end

@macro widen_fp4(type, w)
    @if w.scaled
        @call fp4_terms(type, w)
    @end
    @call fp4_register(w)
    @call each_register()
@end

@macro each_register()
    #pragma unroll
    for (u32 e = 0; e < 4; ++e) {
        wide[e] = widen_register(word, e);
    }
@end

@macro looked_up_register()
    const auto widen_register = [&](u32 low, u32 high, u32 place) {
        const u32 nibbles = __byte_perm(low, high, 0x10 + 0x22 * place), last_bits = nibbles & 0x7777;
        return __byte_perm(__byte_perm(CODES[0], CODES[1], last_bits), __byte_perm(CODES[2], CODES[3], last_bits), (nibbles >> 1 & 0x4444) | 0x3210);
    };
@end

@macro pair_functions(type)
    constexpr u32 BOTH = 0x10001, SIGNS = 0x8000 * BOTH;
    DEVICE u32 fma_pair(u32 x, u32 y, u32 z) {
        asm("fma.rn.${type.name}x2 %0, %0, %1, %2;" : "+r"(x) : "r"(y), "r"(z));
        return x;
    }
@end

@macro mask_and_flip(mask, flips)
    asm("lop3.b32 %0, %0, %1, %2, 0x6a;" : "+r"(raised) : "r"(${mask}), "r"(${flips})); // That is (a & b) ^ c.
@end

@macro pair_of(type, name, value)
    u32 ${name};
    asm("cvt.rn.${type.name}x2.f32 %0, %1, %1;" : "=r"(${name}) : "f"(${value}));
@end

@macro i4_constants(type)
    // A byte goes to both halves, which each keep one nibble where it lies. With its sign flipped, that is 8 too high.
    @if type.name == "f16"
        // Under 1024 the low one counts in ones, and under 64 the high one does.
        constexpr u32 FLIPS = 0x54806408, POWERS = 0x3c00 * BOTH;
    @else
        // Up to 2^-125, bf16's bits count in even steps. The powers make those steps 1/64.
        constexpr u32 FLIPS = 0x00800008, POWERS = 0x7d007f00, SIXTY_FOUR = 0x4280 * BOTH;
    @end
@end

@# Each macro that ends in _terms turns `scale` into `factor`, and `zero` into `offset` and `rest`.
@macro i4_terms(type, w)
    const u32 factor = ${type.name == "f16" ? "scale * BOTH" : "fma_pair(scale * BOTH, SIXTY_FOUR, SIGNS)"};
    @if w.zeros
        // The weight nearest to the zero point comes off exactly, with the offset. The rest of it is no
        // larger than any result, so rounding it apart costs no accuracy.
        constexpr float ROUNDING = 0x1.8p23f; // Adding this leaves an integer in the last bits, sooner than a conversion would.
        const float point = from_${type.name}(zero), rounded = fminf(fmaxf(point, -8), 7) + ROUNDING, whole = rounded - ROUNDING;
        @call pair_of(type, "rest", type.name == "f16" ? "(whole - point) * from_f16(scale)" : "(whole - point) * from_bf16(scale)")
        @if type.name == "f16"
            const u32 offset = FLIPS + SIGNS + (bit_cast<u32>(rounded) - bit_cast<u32>(ROUNDING)) * 0x100001;
        @else
            @call pair_of(type, "offset", "whole * -0x1p-6f - 0.125f")
        @end
    @end
@end

@macro i4_register(type, w)
    @if not w.zeros
        constexpr u32 offset = ${type.name == "f16" ? "FLIPS" : "0x3e00 * BOTH"} + SIGNS;
    @end
    const auto widen_register = [&](u32 word, u32 place) {
        u32 raised = __byte_perm(word, 0, 0x1111 * place);
        @call mask_and_flip("0x00f0000f", "FLIPS")
        @if w.scaled or type.name != "f16"
            return fma_pair(fma_pair(raised, POWERS, offset), ${w.scaled ? "factor" : "SIXTY_FOUR"}, ${w.zeros ? "rest" : "0"});
        @else
            return fma_pair(raised, POWERS, offset);
        @end
    };
@end

@macro fp4_constants(type)
    // In the last two bits of the exponent and the first of the mantissa, a magnitude is too small by a power of two.
    constexpr u32 SHIFT = ${type.mantissa - 1}, POWER = ${type.name == "f16" ? "0x7400" : "0x7e80"} * BOTH;
@end

@macro fp4_terms(type, w)
    const u32 factor = to_${type.name}(from_${w.scale_type}(scale)) * BOTH;
@end

@macro fp4_register(w)
    const auto widen_register = [&](u32 word, u32 place) {
        const u32 nibbles = __byte_perm(word, 0, 0x4440 + place) * 0x1001; // Each half starts with one.
        const u32 pair = fma_pair((nibbles << SHIFT & 7 * BOTH << SHIFT) | (nibbles << 12 & SIGNS), POWER, SIGNS);
        return ${w.scaled ? "fma_pair(pair, factor, SIGNS)" : "pair"};
    };
@end

@macro i8_register(type)
    // With its sign flipped, a byte is 128 too high. ${type.name == "f16" ? "Under 1024 it counts in ones." : "Up to 2^-125, bf16's bits count in even steps."}
    const auto widen_register = [&](u32 low, u32 high, u32 place) {
        u32 raised = __byte_perm(low, high, 0x0100 + 0x0202 * place);
        @if type.name == "f16"
            @call mask_and_flip("0xff * BOTH", "0x6480 * BOTH")
            return fma_pair(raised, 0x3c00 * BOTH, 0x6480 * BOTH + SIGNS);
        @else
            @call mask_and_flip("0xff * BOTH", "0x80 * BOTH")
            return fma_pair(fma_pair(raised, 0x7f00 * BOTH, 0x4000 * BOTH + SIGNS), 0x4280 * BOTH, 0); // (raised x 2^127 - 2) x 64
        @end
    };
@end

@# This needs sm_89 or later.
@macro fp8_register(from, type)
    const auto widen_register = [](u32 low, u32 high, u32 place) {
        u32 pair;
        asm("cvt.rn.f16x2.${from.name}x2 %0, %1;" : "=r"(pair) : "h"((u16)__byte_perm(low, high, 0x10 + 0x22 * place)));
        @if type.name != "f16"
            asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(from_f16(pair >> 16)), "f"(from_f16(pair)));
        @end
        return pair;
    };
@end
