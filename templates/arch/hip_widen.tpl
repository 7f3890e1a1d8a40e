@# AMD's instructions for widening 4-bit weights.
@macro widen_word_function(type)
    @if type.name == "bf16" and type.native
        DEVICE u32 round_pair(float low, float high) { return bit_cast<u32>(Vector<__bf16, 2>{(__bf16)low, (__bf16)high}); }
    @elif type.name == "bf16"
        // Rounds to nearest even. A NaN that comes from bf16 inputs has no low bits, and so stays one.
        DEVICE u32 round_pair(float low, float high) {
            const u32 x = bit_cast<u32>(low), y = bit_cast<u32>(high);
            return __builtin_amdgcn_perm(y + 0x7fff + (y >> 16 & 1), x + 0x7fff + (x >> 16 & 1), 0x07060302);
        }
    @end
    // Turns eight weights into four pairs of (weight - zero) x scale.
    DEVICE void widen_word(u32 *pairs, u32 weights, u16 scale, u16 zero) {
        #pragma unroll
        for (u32 e = 0; e < 4; ++e) {
            @if type.name == "f16"
                // In the last bits of 1024, a nibble counts in ones. With its sign flipped, it is 8 too high.
                using Pair = Vector<_Float16, 2>;
                constexpr u32 BOTH = 0x10001, OFFSET = 0x6408 * BOTH;
                const u32 raised = __builtin_amdgcn_perm(weights >> 4 & 0x0f0f0f0f, weights & 0x0f0f0f0f, 0x0c040c00 + BOTH * e) ^ OFFSET;
                const Pair pair = bit_cast<Pair>(raised) - bit_cast<Pair>(OFFSET);
                pairs[e] = bit_cast<u32>((pair - bit_cast<_Float16>(zero)) * bit_cast<_Float16>(scale));
            @else
                // At the top of a byte, a nibble is 16 times its weight.
                const float low = (signed char)((weights << 4 & 0xf0f0f0f0) >> 8 * e), high = (signed char)((weights & 0xf0f0f0f0) >> 8 * e);
                const float step = from_bf16(scale) / 16, start = -from_bf16(zero) * from_bf16(scale);
                pairs[e] = round_pair(__builtin_fmaf(low, step, start), __builtin_fmaf(high, step, start));
            @end
        }
    }
@end
