@# A narrow B becomes what the instruction takes, in registers, just before it is multiplied.
@macro widen_function()
    using WideB = Pack<${b.fed.storage}, ${b.reader.elements}>;
    @if b.scale != "group"
        DEVICE WideB widen(const FragmentB &fragment) {
            const auto narrow = bit_cast<Pack<${b.held.storage}, ${b.reader.elements}>>(fragment);
            WideB wide;
            #pragma unroll
            for (u32 e = 0; e < ${b.reader.elements}; ++e) {
                wide.at[e] = to_${b.fed.name}(from_${b.held.name}(narrow.at[e]));
            }
            return wide;
        }
    @else
        @if dialect == "cuda"
            DEVICE u32 fma_pair(u32 x, u32 y, u32 z) {
                asm("fma.rn.${b.fed.name}x2 %0, %0, %1, %2;" : "+r"(x) : "r"(y), "r"(z));
                return x;
            }
        @end
        // (weight - zero) x scale. Each read has eight weights of one column, which share a group.
        DEVICE WideB widen(const FragmentB &fragment, const ScalesB &scales, u32 s, u32 j) {
            const u32 group = s * ScalesB::LOADS / SLICES;
            Pack<u32, ${b.reader.elements / 2}> pairs;
            #pragma unroll
            for (u32 r = 0; r < ScalesB::ROWS; ++r) {
                const u32 weights = fragment.reads[r];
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
@end

@macro split_zero()
    // In the last bits of a power of two, a nibble counts in ones. With its sign flipped, it is 8 too high.
    constexpr u32 BOTH = 0x10001, SIGNS = 0x8000 * BOTH;
    constexpr u32 ONES = ${b.fed.name == "f16" ? "0x3c00" : "0x3f80"} * BOTH, OFFSET = ${b.fed.name == "f16" ? "0x6408" : "0x4308"} * BOTH;
    // The weight nearest to the zero point comes off exactly, with the offset. The rest of it is no
    // larger than any result, so rounding it apart costs no accuracy.
    const float point = from_${b.fed.name}(zero);
    const int whole = min(max(__float2int_rn(point), -8), 7);
    const u32 offset = (OFFSET + whole * BOTH) ^ SIGNS, rest = to_${b.fed.name}((whole - point) * from_${b.fed.name}(scale)) * BOTH;
@end

@macro widen_pair()
    @if dialect == "cuda"
        u32 raised = __byte_perm(weights, weights >> 4, 0x0400 + 0x0101 * e);
        asm("lop3.b32 %0, %0, %1, %2, 0x6a;" : "+r"(raised) : "r"(15 * BOTH), "r"(OFFSET)); // (a & b) ^ c
        pairs.at[4 * r + e] = fma_pair(fma_pair(raised, ONES, offset), scale * BOTH, rest);
    @else
        const float low = (int)(weights << (28 - 8 * e)) >> 28, high = (int)(weights << (24 - 8 * e)) >> 28;
        const float z = from_${b.fed.name}(zero), f = from_${b.fed.name}(scale);
        pairs.at[4 * r + e] = to_${b.fed.name}((low - z) * f) | (u32)to_${b.fed.name}((high - z) * f) << 16;
    @end
@end
