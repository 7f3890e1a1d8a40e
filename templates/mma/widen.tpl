@# A narrow operand becomes what the instruction takes, in registers, just before it is multiplied.
@takes dialect
@import "arch/${dialect}_widen.tpl"

@macro widen_function(x)
    @if x.lds_type.name == "slotted"
        @call join_slots(x)
    @else
        using Wide${x.label} = Pack<${x.mma_type.storage}, ${x.reader.elements}>;
        @if x.widening.by_words
            @call widen_words(x, x.widening)
        @elif x.widening.by_bytes
            DEVICE Wide${x.label} widen_${x.name}(const Fragment${x.label} &fragment) {
                return widen_bytes_${x.name}(bit_cast<Pack<${x.type.storage}, sizeof fragment>>(fragment));
            }
        @else
            @call widen_elements(x)
        @end
    @end
@end

@macro join_slots(x)
    // In LDS, each 12 bytes of ${x.mma_type.name} have 16 to themselves. The instruction takes them with no gap.
    struct Wide${x.label} {
        u32 words[6];
    };
    DEVICE Wide${x.label} widen_${x.name}(const Fragment${x.label} &fragment) {
        const Bytes16 *slots = fragment.reads;
        return {{slots[0].x, slots[0].y, slots[0].z, slots[1].x, slots[1].y, slots[1].z}};
    }
@end

@macro widen_elements(x)
    @if x.lds_type.bits < 8
        @call nibble_function(x)
    @end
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

@macro widen_at(x, w, word)
    @if w.scaled
        const u32 r = w * ScalesB::ROWS / WORDS;
    @end
    widen_word_${x.name}(wide.at + GROWTH * w, ${word}${w.scaled ? ", scales.values[r]" : ""}${w.zeros ? ", scales.zero(r)" : ""});
@end

@# The instruction set's file has the bodies of widen_word_x(), which turn `word` into `wide`.
@macro widen_words(x, w)
    @call widening_constants(x)
    // Turns eight values of ${x.lds_type.name} into ${x.mma_type.name}${w.zeros ? ", as (value - zero) x scale" : w.scaled ? ", times their scale" : ""}.
    DEVICE void widen_word_${x.name}(u32 *wide, u32 word${w.scaled ? ", u32 scale" : ""}${w.zeros ? ", u32 zero" : ""}) {
        @if x.mma_type.bits == 8
            constexpr u32 CODES[] = {${w.codes}}; // This has a byte for each nibble.
            @call look_up_bytes()
        @elif x.lds_type.name == "i4"
            @call widen_i4(x.mma_type, w)
        @else
            @call widen_fp4(x.mma_type, w)
        @end
    }
    @if w.scaled
        // Each word of a fragment lies in one column, and has one scale.
    @end
    DEVICE Wide${x.label} widen_${x.name}(const Fragment${x.label} &fragment${w.scaled ? ", const ScalesB &scales" : ""}) {
        constexpr u32 WORDS = sizeof fragment / 4, GROWTH = ${x.mma_type.bits / 4};
        Pack<u32, GROWTH * WORDS> wide;
        const auto words = bit_cast<Pack<u32, WORDS>>(fragment);
        @if w.by_halves
            // Both halves of the wave hold the same fragment, so each widens every other word.
            const bool upper = lane_id() >= 16;
            @within unrolled("pair", "WORDS / 2", x.reader.elements / 16)
                const u32 w = 2 * pair, first = words.at[w], second = words.at[w + 1];
                @call widen_at(x, w, "upper ? +second : +first")
                exchange_halves<GROWTH>(wide.at + GROWTH * w, upper);
            @end
        @else
            @within unrolled("w", "WORDS", x.reader.elements / 8)
                @call widen_at(x, w, "words.at[w]")
            @end
        @end
        return bit_cast<Wide${x.label}>(wide);
    }
@end
