@# AMD's instructions for widening a word of 4-bit or 8-bit values. gen/plan/widening.c counts them.
@takes converts_fp4, converts_fp8, fnuz, isa

@# Declares `nibbles`, whose bytes have four neighbours of the word in their low halves.
@macro four_nibbles()
    const u32 nibbles = __builtin_amdgcn_perm(word >> 4, word, 0x05010400 + 0x02020202 * half);
@end

@macro widening_constants(x)
    @if x.widening.by_halves and x.widening.declares
        // Each half of the wave has COUNT words of its own. Afterwards both have the lower's, and then the upper's.
        template <u32 COUNT> DEVICE void exchange_halves(u32 *words, bool upper) {
            #pragma unroll
            for (u32 i = 0; i < COUNT; ++i) {
                const u32 own = words[i], other = __builtin_amdgcn_permlanex16(own, own, 0x76543210, 0xfedcba98, true, false);
                words[i] = upper ? other : own;
                words[COUNT + i] = upper ? own : other;
            }
        }
    @end
@end

@macro look_up_bytes()
    #pragma unroll
    for (u32 half = 0; half < 2; ++half) {
        @call four_nibbles()
        const u32 low = __builtin_amdgcn_perm(CODES[1], CODES[0], nibbles & 0x07070707);
        const u32 high = __builtin_amdgcn_perm(CODES[3], CODES[2], nibbles & 0x07070707);
        wide[half] = __builtin_amdgcn_perm(high, low, (nibbles >> 1 & 0x04040404) | 0x03020100);
    }
@end

@macro widen_i4(type, w)
    const u32 raised = word ^ 0x88888888; // Each nibble is now 8 too high, and has no sign.
    @if type.name == "f16"
        // In the last bits of 1024, a low nibble counts in ones, and a high one in sixteens.
        using Pair = Vector<_Float16, 2>;
        @if w.zeros and isa == "rdna"
            u32 negated = (zero ^ 0x8000) << 16 | (u16)(zero ^ 0x8000);
            asm("" : "+v"(negated)); // Otherwise clang subtracts from each half of a pair apart.
        @end
        #pragma unroll
        for (u32 e = 0; e < 4; ++e) {
            const u32 bits = (__builtin_amdgcn_perm(raised, raised, 0x00010001 * e) & 0x00f0000f) | 0x64006400;
            const Pair pair = bit_cast<Pair>(bits) * Pair{1, 0.0625} - Pair{1032, 72};
            wide[e] = bit_cast<u32>(${not w.zeros ? "pair" : isa == "rdna" ? "(pair + bit_cast<Pair>(negated))" : "(pair - bit_cast<_Float16>((u16)zero))"}${w.scaled ? " * bit_cast<_Float16>((u16)scale)" : ""});
        }
    @else
        @if w.scaled and not type.native
            // Nothing rounds to bf16 here. With this excess, cutting the low bits off keeps a weight that fits,
            // leaves any other within 5/8 of its last place, and errs to neither side on average.
            const float step = from_bf16(scale) * (1 + 0x3p-10f);
        @else
            const float step = ${w.scaled ? "from_bf16(scale)" : "1"};
        @end
        const float start = ${w.zeros ? "(-8 - from_bf16(zero))" : "-8"} * step;
        @if isa == "rdna" and not converts_fp8
            u32 even = raised & 0x0f0f0f0f, odd = raised >> 4 & 0x0f0f0f0f;
            asm("" : "+v"(even), "+v"(odd)); // Otherwise clang masks each nibble apart.
        @else
            const u32 even = raised & 0x0f0f0f0f, odd = raised >> 4 & 0x0f0f0f0f;
        @end
        #pragma unroll
        for (u32 e = 0; e < 4; ++e) {
            @if converts_fp8
                constexpr float UNITS = ${fnuz ? "0x1p10f" : "0x1p9f"}; // The first sixteen codes of fp8 are evenly spaced.
                const auto value = [e](u32 bytes) INLINE { return (e < 2 ? __builtin_amdgcn_cvt_pk_f32_fp8(bytes, false) : __builtin_amdgcn_cvt_pk_f32_fp8(bytes, true))[e % 2]; };
                const float low = __builtin_fmaf(value(even), step * UNITS, start), high = __builtin_fmaf(value(odd), step * UNITS, start);
            @else
                const float low = __builtin_fmaf(even >> 8 * e & 0xff, step, start), high = __builtin_fmaf(odd >> 8 * e & 0xff, step, start);
            @end
            @if type.native
                wide[e] = bit_cast<u32>(Vector<__bf16, 2>{(__bf16)low, (__bf16)high});
            @else
                wide[e] = __builtin_amdgcn_perm(bit_cast<u32>(high), bit_cast<u32>(low), 0x07060302);
            @end
        }
    @end
@end

@macro widen_fp4(type, w)
    @if converts_fp4
        @call convert_fp4(type, w)
    @else
        @call look_up_fp4(type, w)
    @end
@end

@macro convert_fp4(type, w)
    @if w.scale_type == "e4m3"
        const float factor = from_e4m3(scale);
    @elif w.scaled
        const float power = bit_cast<float>(scale << 23); // The instruction reads only the exponent.
    @end
    @for e in range(4)
        @if w.scale_type != "e4m3"
            wide[${e}] = bit_cast<u32>(__builtin_amdgcn_cvt_scalef32_pk_${type.name}_fp4(word, ${w.scaled ? "power" : "1"}, ${e}));
        @elif type.name == "f16"
            wide[${e}] = bit_cast<u32>(__builtin_amdgcn_cvt_scalef32_pk_f16_fp4(word, 1, ${e}) * (_Float16)factor);
        @else
            wide[${e}] = bit_cast<u32>(__builtin_convertvector(__builtin_amdgcn_cvt_scalef32_pk_f32_fp4(word, 1, ${e}) * factor, Vector<__bf16, 2>));
        @end
    @end
@end

@macro look_up_fp4(type, w)
    // One table has the low bytes of the eight magnitudes, and another the high ones. Each product is exact.
    const float factor = ${w.scaled ? "from_" : ""}${w.scale_type}${w.scaled ? "(scale)" : "1"};
    const auto bytes_of = [factor](float first, float second) INLINE {
        @if type.name == "f16"
            return __builtin_amdgcn_perm(to_f16(second * factor), to_f16(first * factor), 0x05010400);
        @else
            return __builtin_amdgcn_perm(bit_cast<u32>(second * factor), bit_cast<u32>(first * factor), 0x07030602);
        @end
    };
    const u32 pairs[] = {bytes_of(0, 0.5f), bytes_of(1, 1.5f), bytes_of(2, 3), bytes_of(4, 6)};
    const auto look_up = [&pairs](u32 bytes, u32 sizes) INLINE {
        return __builtin_amdgcn_perm(__builtin_amdgcn_perm(pairs[3], pairs[2], bytes), __builtin_amdgcn_perm(pairs[1], pairs[0], bytes), sizes);
    };
    #pragma unroll
    for (u32 half = 0; half < 2; ++half) {
        @call four_nibbles()
        const u32 low = look_up(0x05040100, nibbles & 0x07070707);
        const u32 high = look_up(0x07060302, nibbles & 0x07070707) ${w.scale_type == "e4m3" ? "^" : "|"} (nibbles << 4 & 0x80808080);
        wide[2 * half] = __builtin_amdgcn_perm(high, low, 0x05010400);
        wide[2 * half + 1] = __builtin_amdgcn_perm(high, low, 0x07030602);
    }
@end

@macro widen_four_bytes(from, to)
    @if from.name == "i8" and to.name == "f16"
        using Pair = Vector<_Float16, 2>;
        const u32 raised = word ^ 0x80808080; // Each byte is now 128 too high. In the last bits of 1024, it counts in ones.
        wide[0] = bit_cast<u32>(bit_cast<Pair>(__builtin_amdgcn_perm(0x64, raised, 0x04010400)) - (_Float16)1152);
        wide[1] = bit_cast<u32>(bit_cast<Pair>(__builtin_amdgcn_perm(0x64, raised, 0x04030402)) - (_Float16)1152);
    @elif from.name == "i8" or from.native or from.specials == "sign"
        @call four_floats(from)
        @call join_floats(to)
    @else
        @call four_halves(from)
        @if to.name == "f16"
            wide[0] = bit_cast<u32>(low);
            wide[1] = bit_cast<u32>(high);
        @else
            const float values[] = {low.x, low.y, high.x, high.y};
            @call join_floats(to)
        @end
    @end
@end

@macro four_floats(from)
    @if from.native and from.name != "i8"
        const auto low = __builtin_amdgcn_cvt_pk_f32_${from.mantissa == 3 ? "fp8" : "bf8"}(word, false);
        const auto high = __builtin_amdgcn_cvt_pk_f32_${from.mantissa == 3 ? "fp8" : "bf8"}(word, true);
        const float values[] = {low[0], low[1], high[0], high[1]};
    @else
        const float values[] = {from_${from.name}(word), from_${from.name}(word >> 8), from_${from.name}(word >> 16), from_${from.name}(word >> 24)};
    @end
@end

@# Declares `low` and `high`, which are pairs of f16, from an OCP format.
@macro four_halves(from)
    using Pair = Vector<_Float16, 2>;
    @if from.mantissa == 2
        // These are the high bytes of f16.
        const Pair low = bit_cast<Pair>(__builtin_amdgcn_perm(0, word, 0x010c000c)), high = bit_cast<Pair>(__builtin_amdgcn_perm(0, word, 0x030c020c));
    @else
        // One place further down, a magnitude is that of an f16 which is 256 times too small. Only a NaN's carries into the free bit.
        constexpr u32 TOPS = 0x80808080;
        const u32 sizes = (((word & ~TOPS) + 0x01010101) & TOPS) | (word & ~TOPS);
        const u32 highs = (word & TOPS) | (sizes >> 1 & ~TOPS), lows = word << 7 & TOPS;
        const Pair low = bit_cast<Pair>(__builtin_amdgcn_perm(highs, lows, 0x05010400)) * (_Float16)256;
        const Pair high = bit_cast<Pair>(__builtin_amdgcn_perm(highs, lows, 0x07030602)) * (_Float16)256;
    @end
@end

@# Each of `values` is exact in 16 bits, so it needs no rounding.
@macro join_floats(to)
    @for e in range(2)
        @if to.name == "f16"
            wide[${e}] = bit_cast<u32>(__builtin_amdgcn_cvt_pkrtz(values[${2 * e}], values[${2 * e + 1}]));
        @else
            wide[${e}] = __builtin_amdgcn_perm(bit_cast<u32>(values[${2 * e + 1}]), bit_cast<u32>(values[${2 * e}]), 0x07060302);
        @end
    @end
@end
