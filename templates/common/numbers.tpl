@# These are vectors of elements, and conversions. from_T() gives a float (a double for f64 and
@# i32), and to_T() rounds to nearest even. Integers and 8-bit floats saturate.
@macro packs()
    template <u32 BYTES> struct Word { using Type = Bytes16; };
    template <> struct Word<1> { using Type = Bytes1; };
    template <> struct Word<2> { using Type = Bytes2; };
    template <> struct Word<4> { using Type = Bytes4; };
    template <> struct Word<8> { using Type = Bytes8; };

    // These N elements move together, in as few accesses as can be.
    template <class T, u32 N> union Pack {
        using Access = typename Word<sizeof(T) * N>::Type;
        static constexpr u32 ACCESSES = sizeof(T) * N / sizeof(Access);
        Access accesses[ACCESSES];
        T at[N];

        DEVICE void load(const void *from) {
            #pragma unroll
            for (u32 i = 0; i < ACCESSES; ++i) {
                accesses[i] = ((const Access *)from)[i];
            }
        }
        DEVICE void load_if(bool wanted, const void *from) {
            @call masked_load()
        }
        DEVICE void store(void *to) const {
            #pragma unroll
            for (u32 i = 0; i < ACCESSES; ++i) {
                ((Access *)to)[i] = accesses[i];
            }
        }
        DEVICE void store_if(bool wanted, void *to) const {
            @call masked_store()
        }
    };
@end

@macro number_functions(numbers)
    @for type in numbers.decoded
        @call decoder(type)
    @end
    // Rounds to odd, after which a second rounding gives what a single one would have.
    DEVICE float to_odd(double x) {
        const float near = (float)x;
        const u32 bits = bit_cast<u32>(near) - (x < 0 ? near < x : near > x);
        return bit_cast<float>(bits | (near != x));
    }
    @for type in numbers.encoded
        @call encoder(type)
    @end
@end

@macro decoder(type)
    @if type.name == "f64" or type.name == "i32"
        DEVICE double from_${type.name}(${type.storage} x) { return x; }
    @elif type.name == "f32" or type.name == "i8"
        DEVICE float from_${type.name}(${type.storage} x) { return x; }
    @elif type.name == "tf32"
        DEVICE float from_tf32(float x) { return bit_cast<float>(bit_cast<u32>(x) & ~0x1fffu); }
    @elif type.name == "bf16"
        DEVICE float from_bf16(u16 bits) { return bit_cast<float>((u32)bits << 16); }
    @elif type.name == "e8m0"
        // One more bit makes the least code 2^-127, and the greatest a NaN.
        DEVICE float from_e8m0(u32 bits) { return bit_cast<float>(bits << 23 | (bits - 1 > 253 ? 1 << 22 : 0)); }
    @elif type.name == "f16"
        @call f16_decoder()
    @elif type.bits == 6
        DEVICE float from_${type.name}(u32 bits) { return bit_cast<float>((bits & 32) << 26 | (bits & 31) << ${23 - type.mantissa}) * 0x1p${127 - type.bias}f; }
    @else
        @call fp8_decoder(type)
    @end
@end

@macro fp8_decoder_by_bits(type)
    DEVICE float from_${type.name}(u8 bits) {
        const u32 size = bits & 0x7f;
        const float x = bit_cast<float>((bits & 0x80) << 24 | size << ${23 - type.mantissa}) * 0x1p${127 - type.bias}f;
        @if type.specials == "ieee"
            return size < 0x7c ? x : bit_cast<float>(bit_cast<u32>(x) | 0x7f800000);
        @else
            return ${type.specials == "sign" ? "bits == 0x80" : "size == 0x7f"} ? bit_cast<float>(0x7fc00000) : x;
        @end
    }
@end

@macro encoder(type)
    @if type.narrow
        DEVICE ${type.storage} to_${type.name}(float x) {
            @call encode_narrow(type)
        }
        @if type.from_double
            DEVICE ${type.storage} to_${type.name}(double x) { return to_${type.name}(to_odd(x)); }
        @end
    @elif type.mantissa > 0
        template <class T> DEVICE ${type.storage} to_${type.name}(T x) { return (${type.storage})x; }
    @else
        @if type.from_float
            @call integer_encoder(type, "float")
        @end
        @if type.from_double
            @call integer_encoder(type, "double")
        @end
        @if type.from_int
            @call integer_encoder(type, "int")
        @end
    @end
@end

@macro encode_narrow(type)
    @if type.name == "tf32"
        const u32 bits = bit_cast<u32>(x);
        return bit_cast<float>(x != x ? 0x7fc00000 : (bits + 0xfff + (bits >> 13 & 1)) & ~0x1fffu);
    @elif type.bits == 16
        @call encode_16_bits(type)
    @elif type.native
        @call encode_native_fp8(type)
    @else
        // Adding a power of two whose last bit is worth one ulp of ${type.name} does the rounding.
        constexpr u32 LEAST_EXPONENT = ${128 - type.bias};
        const float size = lesser(x < 0 ? -x : x, ${type.largest}f);
        const u32 own = bit_cast<u32>(size) >> 23 & 0xff, exponent = own < LEAST_EXPONENT ? LEAST_EXPONENT : own;
        const u32 power = (exponent + ${23 - type.mantissa}) << 23;
        const u32 bits = ((exponent - LEAST_EXPONENT) << ${type.mantissa}) + bit_cast<u32>(size + bit_cast<float>(power)) - power;
        const u32 sign = bit_cast<u32>(x) >> ${32 - type.bits} & ${type.bits == 8 ? "0x80" : type.bits == 6 ? "32" : "8"};
        @if type.specials == "none"
            return x != x ? 0 : sign | bits;
        @elif type.specials == "sign"
            return x != x ? 0x80 : bits == 0 ? 0 : sign | bits;
        @else
            return x != x ? 0x7f : sign | bits;
        @end
    @end
@end

@macro integer_encoder(type, source)
    @if source != "int"
        DEVICE int nearest_${type.name}(${source} x) {
            @call nearest_int(source)
        }
    @end
    DEVICE ${type.storage} to_${type.name}(${source} x) {
        @if source == "int"
            const int whole = x;
        @else
            const int whole = nearest_${type.name}(x);
        @end
        @if type.bytes == 1
            @# The bounds come one after the other: with the second inside the first's branch, clang 22 drops the first.
            const int raised = whole < -128 ? -128 : whole;
            return lesser(raised, 127);
        @else
            return whole;
        @end
    }
@end

@macro round_elements(type, real)
    Pack<${type.storage}, N${type.bits < 8 ? " / 2" : ""}> rounded;
    #pragma unroll
    @if type.bits < 8
        for (u32 e = 0; e < N / 2; ++e) {
            rounded.at[e] = to_${type.name}(x[2 * e]) | to_${type.name}(x[2 * e + 1]) << 4;
        }
    @else
        for (u32 e = 0; e < N; ++e) {
            rounded.at[e] = to_${type.name}(${real.name == "i32" and type.narrow ? "(double)" : ""}x[e]);
        }
    @end
    return rounded;
@end

@macro scale_rounding(type)
    @if type.bits < 32
        // Gives the least ${type.name} that is no less than a scale, so that no element saturates; or else NaN.
        DEVICE ${type.storage} round_scale_up(float scale) {
            constexpr u32 DROPPED = ${23 - type.mantissa}, BIAS_CHANGE = ${127 - type.bias} << 23;
            const u32 bits = bit_cast<u32>(scale) & 0x7fffffff, code = (bits - BIAS_CHANGE + (1 << DROPPED) - 1) >> DROPPED;
            @if type.bias < 127
                if (bits < BIAS_CHANGE + (1 << 23)) {
                    const float units = scale * 0x1p${type.bias - 1 + type.mantissa}f;
                    return (u32)units + ((u32)units < units);
                }
            @end
            return code > ${type.largest_code} ? ${type.nan_code} : code;
        }
    @end
@end
