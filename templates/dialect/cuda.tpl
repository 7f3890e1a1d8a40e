@# NVIDIA's spelling, with inline PTX and no header.
@macro dialect_macros()
    #define INLINE
    #define DEVICE __device__ __forceinline__
@end

@macro dialect_basics()
    using u16 = unsigned short;
    using u32 = unsigned int;
    using i64 = long long;
    using u64 = unsigned long long;
    using Bytes2 = u16;
    using Bytes4 = u32;
    using Bytes8 = uint2;
    using Bytes16 = uint4;
    @if tensor_maps
        struct alignas(64) TensorMap {
            u64 opaque[16];
        };
    @end

    DEVICE u32 workgroup_id() { return blockIdx.x; }
    DEVICE u32 thread_id() { return threadIdx.x; }
    DEVICE u32 lane_id() { return thread_id() % 32; }
    // The shuffle tells the compiler that the result is the same in every lane.
    DEVICE u32 wave_id() { return __shfl_sync(~0u, thread_id() / 32, 0); }
    DEVICE u32 lds_address(const char *place) { return (u32)__cvta_generic_to_shared(place); }
    template <class T> DEVICE T lesser(T a, T b) { return a < b ? a : b; }
@end

@macro declare_sums()
    using Sums = ${accumulator.storage}[SUMS];
@end

@macro barrier_function()
    DEVICE void barrier() { __syncthreads(); }
@end

@macro round_function()
    // Rounds to nearest even.
    DEVICE ElementC to_output(float sum) {
        @if c.type.name == "f32"
            return sum;
        @else
            u16 bits;
            asm("cvt.rn.${c.type.name}.f32 %0, %1;" : "=h"(bits) : "f"(sum));
            return bits;
        @end
    }
@end

@macro kernel_head()
    extern "C" __global__ __launch_bounds__(${threads}, 1)\
    @if cluster.size > 1
        ${" "}__cluster_dims__(${cluster.size}, 1, 1)\
    @end

    void ${name}(const ${tensor_maps ? "__grid_constant__ " : ""}Problem p) {
@end

@macro declare_lds()
    extern __shared__ __align__(1024) char lds[]; // ${lds_bytes} bytes
@end
