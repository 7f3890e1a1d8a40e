@# These are AMD's conversions and mathematical functions. F is the suffix of a function of f32.
@macro f16_decoder()
    DEVICE float from_f16(u16 bits) { return bit_cast<_Float16>(bits); }
@end

@macro fp8_decoder(type)
    @if type.native
        DEVICE float from_${type.name}(u8 bits) { return __builtin_amdgcn_cvt_f32_${type.mantissa == 3 ? "fp8" : "bf8"}(bits, 0); }
    @else
        @call fp8_decoder_by_bits(type)
    @end
@end

@# The bodies of to_T(x).
@macro encode_16_bits(type)
    @if type.name == "f16"
        return bit_cast<u16>((_Float16)x);
    @elif type.native
        return bit_cast<u16>((__bf16)x);
    @else
        const u32 bits = bit_cast<u32>(x);
        return (x != x ? 0x7fc00000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    @end
@end

@macro encode_native_fp8(type)
    const float limited = x != x ? x : __builtin_amdgcn_fmed3f(x, -${type.largest}f, ${type.largest}f);
    return __builtin_amdgcn_cvt_pk_${type.mantissa == 3 ? "fp8" : "bf8"}_f32(limited, limited, 0, false);
@end

@# The body of nearest_int(x), which saturates and takes NaN to 0.
@macro nearest_int(source)
    @if source == "double"
        return x != x ? 0 : (int)__builtin_rint(x < -0x1p31 ? -0x1p31 : lesser(x, 0x1p31 - 1));
    @else
        return x != x ? 0 : x >= 0x1p31f ? 0x7fffffff : (int)__builtin_rintf(x < -0x1p31f ? -0x1p31f : x);
    @end
@end

@# The body of round_to_T<N>(x).
@macro round_vector(type, real)
    @call round_elements(type, real)
@end

@macro library_call(function, F, arguments)
    __builtin_${function}${F}(${arguments})\
@end

@macro extreme(name, order, F)
    @call extreme_by_comparison(name, order)
@end

@macro f32_approximations()
    DEVICE Real reciprocal(Real x) { return __builtin_amdgcn_rcpf(x); }
    DEVICE Real sqrt(Real x) { return __builtin_sqrtf(x); }
    #if __has_builtin(__builtin_amdgcn_exp2f)
    DEVICE Real exp2(Real x) { return __builtin_amdgcn_exp2f(x); }
    #else // Before clang 17, this is the bare instruction.
    DEVICE Real exp2(Real x) { return __builtin_exp2f(x); }
    #endif
    DEVICE Real log2(Real x) { return __builtin_log2f(x); }
@end
