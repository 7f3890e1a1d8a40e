@# Runs of elements, and conversions. from_T() gives a float (a double for f64 and i32), and to_T()
@# rounds to nearest even. Integers and 8-bit floats saturate.
@macro packs()
    // N elements that move together, in as few accesses as can be.
    template <u32 BYTES> struct Access { using Type = Bytes16; };
    template <> struct Access<1> { using Type = Bytes1; };
    template <> struct Access<2> { using Type = Bytes2; };
    template <> struct Access<4> { using Type = Bytes4; };
    template <> struct Access<8> { using Type = Bytes8; };
    @if dialect == "hip"
        __attribute__((device)) Bytes16 zeros[8]; // reading these in place of a masked load needs no branch
    @end
    template <class T, u32 N> union Pack {
        using Piece = typename Access<sizeof(T) * N>::Type;
        static constexpr u32 PIECES = sizeof(T) * N / sizeof(Piece);
        Piece pieces[PIECES];
        T at[N];

        DEVICE void load(const void *from) {
            #pragma unroll
            for (u32 i = 0; i < PIECES; ++i) {
                pieces[i] = ((const Piece *)from)[i];
            }
        }
        DEVICE void load_if(bool wanted, const void *from) {
            @if dialect == "hip"
                load(wanted ? from : zeros);
            @else
                *this = {};
                if (wanted) {
                    load(from);
                }
            @end
        }
        DEVICE void store_if(bool wanted, void *to) const {
            @if dialect == "cuda"
                if constexpr (sizeof(Pack) == 16) { // with a branch, the arithmetic moves into it and runs cannot overlap
                    asm volatile("{ .reg .pred p; setp.ne.u32 p, %5, 0; @p st.global.v4.u32 [%0], {%1, %2, %3, %4}; }"
                                 :: "l"(to), "r"(pieces[0].x), "r"(pieces[0].y), "r"(pieces[0].z), "r"(pieces[0].w), "r"((u32)wanted));
                    return;
                }
            @end
            if (wanted) {
                store(to);
            }
        }
        DEVICE void store(void *to) const {
            #pragma unroll
            for (u32 i = 0; i < PIECES; ++i) {
                ((Piece *)to)[i] = pieces[i];
            }
        }
    };
@end

@macro number_functions(numbers)
    @for type in numbers.decoded
        @call decoder(type)
    @end
    @if numbers.narrows_doubles
        // Rounds to odd, after which a second rounding gives what a single one would have.
        DEVICE float to_odd(double x) {
            const float near = (float)x;
            const u32 bits = bit_cast<u32>(near) - (x < 0 ? near < x : near > x);
            return bit_cast<float>(bits | (near != x));
        }
    @end
    @for type in numbers.encoded
        @call encoder(type)
        @if numbers.narrows_doubles and type.narrow
            DEVICE ${type.storage} to_${type.name}(double x) { return to_${type.name}(to_odd(x)); }
        @end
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
    @elif type.name == "f16" and dialect == "hip"
        DEVICE float from_f16(u16 bits) { return bit_cast<_Float16>(bits); }
    @elif type.name == "f16"
        DEVICE float from_f16(u16 bits) {
            float x;
            asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
            return x;
        }
    @elif type.native and dialect == "hip"
        DEVICE float from_${type.name}(u8 bits) { return __builtin_amdgcn_cvt_f32_${type.mantissa == 3 ? "fp8" : "bf8"}(bits, 0); }
    @else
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
@end

@macro encoder(type)
    @if type.name == "f64" or type.name == "f32"
        template <class T> DEVICE ${type.storage} to_${type.name}(T x) { return (${type.storage})x; }
    @elif type.mantissa == 0
        @call integer_encoder(type)
    @elif type.bytes == 1
        @call fp8_encoder(type)
    @elif type.name == "tf32"
        DEVICE float to_tf32(float x) {
            const u32 bits = bit_cast<u32>(x);
            return bit_cast<float>(x != x ? 0x7fc00000 : (bits + 0xfff + (bits >> 13 & 1)) & ~0x1fffu);
        }
    @elif dialect == "cuda"
        DEVICE u16 to_${type.name}(float x) {
            u16 bits;
            asm("cvt.rn.${type.name}.f32 %0, %1;" : "=h"(bits) : "f"(x));
            return bits;
        }
    @elif type.name == "f16"
        DEVICE u16 to_f16(float x) { return bit_cast<u16>((_Float16)x); }
    @elif type.native
        DEVICE u16 to_bf16(float x) { return bit_cast<u16>((__bf16)x); }
    @else
        DEVICE u16 to_bf16(float x) {
            const u32 bits = bit_cast<u32>(x);
            return (x != x ? 0x7fc00000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
        }
    @end
@end

@macro integer_encoder(type)
    @if dialect == "cuda"
        DEVICE int nearest_${type.name}(float x) { return __float2int_rn(x); }
        DEVICE int nearest_${type.name}(double x) { return x != x ? 0 : __double2int_rn(x); }
    @else
        DEVICE int nearest_${type.name}(double x) {
            return x != x ? 0 : (int)__builtin_rint(x < -0x1p31 ? -0x1p31 : lesser(x, 0x1p31 - 1));
        }
        DEVICE int nearest_${type.name}(float x) {
            return x != x ? 0 : x >= 0x1p31f ? 0x7fffffff : (int)__builtin_rintf(x < -0x1p31f ? -0x1p31f : x);
        }
    @end
    DEVICE int nearest_${type.name}(int x) { return x; }
    template <class T> DEVICE ${type.storage} to_${type.name}(T x) {
        const int whole = nearest_${type.name}(x);
        @if type.bytes == 1
            @# One bound after the other: with the second inside the first's branch, clang 22 drops the first.
            const int raised = whole < -128 ? -128 : whole;
            return lesser(raised, 127);
        @else
            return whole;
        @end
    }
@end

@macro fp8_encoder(type)
    DEVICE u8 to_${type.name}(float x) {
        @if type.native and dialect == "cuda"
            u16 pair;
            asm("cvt.rn.satfinite.${type.name}x2.f32 %0, %1, %1;" : "=h"(pair) : "f"(x));
            return pair;
        @elif type.native
            const float lds_type = x != x ? x : __builtin_amdgcn_fmed3f(x, -${type.largest}.f, ${type.largest}.f);
            return __builtin_amdgcn_cvt_pk_${type.mantissa == 3 ? "fp8" : "bf8"}_f32(lds_type, lds_type, 0, false);
        @else
            // Adding a power of two whose last bit is worth one step of ${type.name} does the rounding.
            constexpr u32 LEAST_EXPONENT = ${128 - type.bias};
            const float size = lesser(x < 0 ? -x : x, ${type.largest}.f);
            const u32 own = bit_cast<u32>(size) >> 23 & 0xff, exponent = own < LEAST_EXPONENT ? LEAST_EXPONENT : own;
            const u32 power = (exponent + ${23 - type.mantissa}) << 23;
            const u32 bits = ((exponent - LEAST_EXPONENT) << ${type.mantissa}) + bit_cast<u32>(size + bit_cast<float>(power)) - power;
            const u32 sign = bit_cast<u32>(x) >> 24 & 0x80;
            @if type.specials == "sign"
                return x != x ? 0x80 : bits == 0 ? 0 : sign | bits;
            @else
                return x != x ? 0x7f : sign | bits;
            @end
        @end
    }
@end
