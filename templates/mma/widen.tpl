@# A narrow operand becomes what the instruction takes, in registers, just before it is multiplied.
@takes b, dialect
@import "arch/${dialect}_widen.tpl"

@macro widen_function()
    @if b.scaled_as_widened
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
    DEVICE Wide${x.label} widen_${x.name}(const Fragment${x.label} &fragment) {
        const auto narrow = bit_cast<Pack<${x.lds_type.storage}, sizeof fragment / sizeof(${x.lds_type.storage})>>(fragment);
        Wide${x.label} wide;
        @within unrolled("e", x.reader.elements, x.reader.elements)
            @if x.lds_type.bits < 8
                wide.at[e] = to_${x.mma_type.name}(nibble_${x.name}(narrow.at[e / 2] >> e % 2 * 4 & 15));
            @else
                wide.at[e] = to_${x.mma_type.name}(from_${x.lds_type.name}(narrow.at[e]));
            @end
        @end
        return wide;
    }
@end

@macro nibble_function(x)
    @if x.lds_type.name == "i4"
        DEVICE float nibble_${x.name}(u32 bits) { return (int)(bits ^ 8) - 8; }
    @else
        DEVICE float nibble_${x.name}(u32 bits) {
            const u32 size = bits & 7; // This stands for 0, 0.5, 1, 1.5, 2, 3, 4 or 6.
            return bit_cast<float>((bits & 8) << 28 | (size < 2 ? size * (126 << 23) : (size + 252) << 22));
        }
    @end
@end

@macro widen_groups()
    using WideB = Pack<${b.mma_type.storage}, ${b.reader.elements}>;
    @call widen_word_function(b.mma_type)
    // Each word of a fragment has eight weights of one column, which share a group.
    DEVICE WideB widen_b(const FragmentB &fragment, const ScalesB &scales) {
        constexpr u32 WORDS = sizeof(FragmentB) / 4;
        Pack<u32, ${b.reader.elements / 2}> pairs;
        @within unrolled("w", "WORDS", b.reader.elements / 8)
            const u32 r = w * GlobalScalesB::ROWS / WORDS;
            widen_word(pairs.at + 4 * w, bit_cast<Pack<u32, WORDS>>(fragment).at[w], scales.values[r], scales.zero(r));
        @end
        return bit_cast<WideB>(pairs);
    }
@end
