@# These are NVIDIA's conversions and mathematical functions. F is the suffix of a function of f32.
@macro f16_decoder()
    DEVICE float from_f16(u16 bits) {
        float x;
        asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
        return x;
    }
@end

@macro fp8_decoder(type)
    @call fp8_decoder_by_bits(type)
@end

@# The bodies of to_T(x).
@macro encode_16_bits(type)
    u16 bits;
    asm("cvt.rn.${type.name}.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
@end

@macro encode_native_fp8(type)
    u16 pair;
    asm("cvt.rn.satfinite.${type.name}x2.f32 %0, %1, %1;" : "=h"(pair) : "f"(x));
    return pair;
@end

@# The body of nearest_int(x), which saturates and takes NaN to 0.
@macro nearest_int(source)
    return ${source == "double" ? "x != x ? 0 : __double2int_rn(x)" : "__float2int_rn(x)"};
@end

@# The body of round_to_T<N>(x).
@macro round_vector(type, real)
    @if type.bits == 16 and real.name == "f32"
        if constexpr (N == 1) {
            return {{to_${type.name}(*x)}};
        } else {
            Pack<u32, N / 2> pairs;
            #pragma unroll
            for (u32 e = 0; e < N; e += 2) {
                asm("cvt.rn.${type.name}x2.f32 %0, %1, %2;" : "=r"(pairs.at[e / 2]) : "f"(x[e + 1]), "f"(x[e]));
            }
            return bit_cast<Pack<u16, N>>(pairs);
        }
    @else
        @call round_elements(type, real)
    @end
@end

@macro library_call(function, F, arguments)
    ::${function}${F}(${arguments})\
@end

@macro extreme(name, order, F)
    @if F == ""
        @call extreme_by_comparison(name, order)
    @else
        DEVICE Real ${name}(Real a, Real b) {
            asm("${name}.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
            return a;
        }
    @end
@end

@macro approximation(name, instruction)
    DEVICE Real ${name}(Real x) {
        asm("${instruction}.f32 %0, %0;" : "+f"(x));
        return x;
    }
@end

@macro f32_approximations()
    @call approximation("reciprocal", "rcp.approx.ftz")
    @call approximation("sqrt", "sqrt.approx")
    @call approximation("exp2", "ex2.approx.ftz")
    @call approximation("log2", "lg2.approx")
@end
