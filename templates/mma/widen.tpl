@# A narrow operand becomes what the instruction takes, in registers, just before it is multiplied.
@macro widen_function()
    @if b.scale == "group"
        @call widen_groups()
    @else
        @call widen_elements(b)
    @end
@end

@macro widen_elements(x)
    @if x.lds_type.bits < 8
        @call nibble_function(x)
    @end
    using Wide${x.label} = Pack<${x.mma_type.storage}, ${x.reader.elements}>;
    DEVICE Wide${x.label} widen(const Fragment${x.label} &fragment) {
        const auto narrow = bit_cast<Pack<${x.lds_type.storage}, sizeof fragment / sizeof(${x.lds_type.storage})>>(fragment);
        Wide${x.label} wide;
        #pragma unroll
        for (u32 e = 0; e < ${x.reader.elements}; ++e) {
            @if x.lds_type.bits < 8
                wide.at[e] = to_${x.mma_type.name}(nibble_${x.name}(narrow.at[e / 2] >> e % 2 * 4 & 15));
            @else
                wide.at[e] = to_${x.mma_type.name}(from_${x.lds_type.name}(narrow.at[e]));
            @end
        }
        return wide;
    }
@end

@macro nibble_function(x)
    @if x.lds_type.name == "i4"
        DEVICE float nibble_${x.name}(u32 bits) { return (int)(bits ^ 8) - 8; }
    @else
        DEVICE float nibble_${x.name}(u32 bits) {
            const u32 size = bits & 7; // stands for 0, 0.5, 1, 1.5, 2, 3, 4 or 6
            return bit_cast<float>((bits & 8) << 28 | (size < 2 ? size * (126 << 23) : (size + 252) << 22));
        }
    @end
@end

@macro widen_groups()
    using WideB = Pack<${b.mma_type.storage}, ${b.reader.elements}>;
    @if dialect == "cuda"
        DEVICE u32 fma_pair(u32 x, u32 y, u32 z) {
            asm("fma.rn.${b.mma_type.name}x2 %0, %0, %1, %2;" : "+r"(x) : "r"(y), "r"(z));
            return x;
        }
    @elif b.mma_type.name == "bf16" and b.mma_type.native
        DEVICE u32 round_pair(float low, float high) { return bit_cast<u32>(Vector<__bf16, 2>{(__bf16)low, (__bf16)high}); }
    @elif b.mma_type.name == "bf16"
        // To nearest even. A NaN that comes from bf16 inputs has no low bits, and so stays one.
        DEVICE u32 round_pair(float low, float high) {
            const u32 x = bit_cast<u32>(low), y = bit_cast<u32>(high);
            return __builtin_amdgcn_perm(y + 0x7fff + (y >> 16 & 1), x + 0x7fff + (x >> 16 & 1), 0x07060302);
        }
    @end
    // (weight - zero) x scale. Each word has eight weights of one column, which share a group.
    DEVICE WideB widen(const FragmentB &fragment, const ScalesB &scales, u32 s, u32 j) {
        constexpr u32 WORDS = sizeof(FragmentB) / 4;
        const u32 group = s * ScalesB::LOADS / K_BLOCKS;
        Pack<u32, ${b.reader.elements / 2}> pairs;
        #pragma unroll
        for (u32 w = 0; w < WORDS; ++w) {
            const u32 weights = bit_cast<Pack<u32, WORDS>>(fragment).at[w], r = w * ScalesB::ROWS / WORDS;
            const u16 scale = scales.values[group][j][r], zero = scales.zeros[group][j][r] & scales.has_zeros;
            @if dialect == "cuda"
                @call split_zero()
            @end
            #pragma unroll
            for (u32 e = 0; e < 4; ++e) {
                @call widen_pair()
            }
        }
        return bit_cast<WideB>(pairs);
    }
@end

@macro split_zero()
    // In the last bits of a power of two, a nibble counts in ones. With its sign flipped, it is 8 too high.
    constexpr u32 BOTH = 0x10001, SIGNS = 0x8000 * BOTH;
    constexpr u32 ONES = ${b.mma_type.name == "f16" ? "0x3c00" : "0x3f80"} * BOTH, OFFSET = ${b.mma_type.name == "f16" ? "0x6408" : "0x4308"} * BOTH;
    // The weight nearest to the zero point comes off exactly, with the offset. The rest of it is no
    // larger than any result, so rounding it apart costs no accuracy.
    const float point = from_${b.mma_type.name}(zero);
    const int whole = min(max(__float2int_rn(point), -8), 7);
    const u32 offset = (OFFSET + whole * BOTH) ^ SIGNS, rest = to_${b.mma_type.name}((whole - point) * from_${b.mma_type.name}(scale)) * BOTH;
@end

@macro widen_pair()
    @if dialect == "cuda"
        u32 raised = __byte_perm(weights, weights >> 4, 0x0400 + 0x0101 * e);
        asm("lop3.b32 %0, %0, %1, %2, 0x6a;" : "+r"(raised) : "r"(15 * BOTH), "r"(OFFSET)); // (a & b) ^ c
        pairs.at[4 * w + e] = fma_pair(fma_pair(raised, ONES, offset), scale * BOTH, rest);
    @elif b.mma_type.name == "f16"
        // In the last bits of 1024, a nibble counts in ones. With its sign flipped, it is 8 too high.
        using Pair = Vector<_Float16, 2>;
        constexpr u32 BOTH = 0x10001, OFFSET = 0x6408 * BOTH;
        const u32 raised = __builtin_amdgcn_perm(weights >> 4 & 0x0f0f0f0f, weights & 0x0f0f0f0f, 0x0c040c00 + BOTH * e) ^ OFFSET;
        const Pair pair = bit_cast<Pair>(raised) - bit_cast<Pair>(OFFSET);
        pairs.at[4 * w + e] = bit_cast<u32>((pair - bit_cast<_Float16>(zero)) * bit_cast<_Float16>(scale));
    @else
        // At the top of a byte, a nibble is 16 times its weight.
        const float low = (signed char)((weights << 4 & 0xf0f0f0f0) >> 8 * e), high = (signed char)((weights & 0xf0f0f0f0) >> 8 * e);
        const float step = from_bf16(scale) / 16, start = -from_bf16(zero) * from_bf16(scale);
        pairs.at[4 * w + e] = round_pair(__builtin_fmaf(low, step, start), __builtin_fmaf(high, step, start));
    @end
@end
