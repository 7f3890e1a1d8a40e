@# AMD's spelling, with clang's builtins and no header.
@macro dialect_macros()
    #define INLINE __attribute__((always_inline))
    #define DEVICE __attribute__((device)) INLINE inline
@end

@macro dialect_basics()
    using u16 = unsigned short;
    using u32 = unsigned int;
    using i64 = long long;
    using u64 = unsigned long long;
    template <class T, int COUNT> using Vector = T __attribute__((ext_vector_type(COUNT)));
    using Bytes2 = u16;
    using Bytes4 = u32;
    using Bytes8 = Vector<u32, 2>;
    using Bytes16 = Vector<u32, 4>;

    DEVICE u32 workgroup_id() { return __builtin_amdgcn_workgroup_id_x(); }
    DEVICE u32 thread_id() { return __builtin_amdgcn_workitem_id_x(); }
    DEVICE u32 lane_id() { return thread_id() % 64; }
    DEVICE u32 wave_id() { return thread_id() / 64; }
    template <class T> DEVICE T lesser(T a, T b) { return a < b ? a : b; }
@end

@macro declare_sums()
    using Sums = Vector<${accumulator.storage}, SUMS>;
@end

@macro barrier_function()
    // Waits for this wave's LDS accesses and then for the other waves. Global loads stay in
    // flight, which the compiler's own barrier does not promise.
    DEVICE void barrier() {
        asm volatile("" ::: "memory");
        __builtin_amdgcn_s_waitcnt(0xc07f); // lgkmcnt(0)
        asm volatile("s_barrier" ::: "memory");
    }
@end

@macro round_function()
    // Rounds to nearest even.
    DEVICE ElementC to_output(float sum) {
        @if c.type.name == "f32"
            return sum;
        @elif c.type.name == "f16"
            return __builtin_bit_cast(u16, (_Float16)sum);
        @elif converts_bf16
            return __builtin_bit_cast(u16, (__bf16)sum);
        @else
            const u32 bits = __builtin_bit_cast(u32, sum);
            return (sum != sum ? 0x7fc00000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
        @end
    }
@end

@macro kernel_head()
    @if waves_per_simd * 4 > waves
        // The last attribute caps the registers; LDS may allow fewer waves than it names.
        #pragma clang diagnostic ignored "-Wpass-failed"
    @end
    extern "C" __attribute__((global, amdgpu_flat_work_group_size(${threads}, ${threads}), amdgpu_waves_per_eu(${waves_per_simd})))
    void ${name}(const Problem p) {
@end

@macro declare_lds()
    __attribute__((shared, aligned(1024))) char lds[${lds_bytes}];
@end
