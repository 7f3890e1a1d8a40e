@# NVIDIA's spelling, with inline PTX and no header.
@macro dialect_macros()
    #pragma nv_diag_suppress 177 // not every kernel uses every constant
    #define INLINE
    #define DEVICE __device__ __forceinline__
@end

@macro dialect_basics()
    using u8 = unsigned char;
    using u16 = unsigned short;
    using u32 = unsigned int;
    using i64 = long long;
    using u64 = unsigned long long;
    using Bytes1 = u8;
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
    constexpr u32 LANES = 32;
    DEVICE u32 lane_id() { return thread_id() % LANES; }
    DEVICE u32 wave_id() { return thread_id() / LANES; }
    @if tensor_maps
        // Tells the compiler that a value is the same in every lane. It never moves this, so keep it out of loops.
        DEVICE u32 uniform(u32 value) { return __shfl_sync(~0u, value, 0); }
    @end
    DEVICE u32 lds_address(const char *place) { return (u32)__cvta_generic_to_shared(place); }
    template <class To, class From> DEVICE To bit_cast(From from) {
        union { From from; To to; } both = {from};
        return both.to;
    }
    template <class T> DEVICE T lesser(T a, T b) { return a < b ? a : b; }
@end

@macro declare_atom()
    template <class T> using Atom = T[ATOM_SIZE];
@end

@macro barrier_function()
    DEVICE void barrier() { __syncthreads(); }
@end

@macro wave_barrier_function()
    DEVICE void wave_barrier() { __syncwarp(); }
@end

@macro shuffle_function()
    DEVICE u32 shuffle(u32 value, u32 lane) { return __shfl_sync(~0u, value, lane); }
@end

@macro vote_functions()
    DEVICE u32 broadcast(u32 value, u32 lane) { return shuffle(value, lane); }
    DEVICE u32 count_lanes(bool truth) { return __popc(__ballot_sync(~0u, truth)); }
@end

@macro any_lane_function()
    DEVICE bool any_lane(bool truth) { return __any_sync(~0u, truth); }
@end

@macro keep_in_place()
@end

@macro await_matrix_results()
@end

@macro arrive_function()
    // Counts this warp in, and returns how many came before it. They have published their stores.
    DEVICE u32 arrive(u32 *counter) {
        u32 before = 0;
        __syncwarp();
        if (lane_id() == 0) {
            asm volatile("atom.acq_rel.gpu.global.add.u32 %0, [%1], 1;" : "=r"(before) : "l"(counter) : "memory");
        }
        __syncwarp();
        return __shfl_sync(~0u, before, 0);
    }
@end

@macro add_function()
    DEVICE void add_to(Accumulator *slot, u32 index, Accumulator sum) { atomicAdd(slot + index, sum); }
@end

@macro raise_function()
    DEVICE void raise_to(u64 *word, u64 value) { atomicMax(word, value); }
@end

@macro await_launch()
    @if overlaps
        asm volatile("griddepcontrol.wait;" ::: "memory"); // the kernel before this one may not have ended
    @end
@end

@macro invite_launch()
    @if overlaps
        asm volatile("griddepcontrol.launch_dependents;"); // the next kernel may get ready
    @end
@end

@# Without a count of workgroups, ptxas spills to get down to 32 registers.
@macro plain_attributes(count)
    extern "C" __global__ __launch_bounds__(${count}, 2)
@end

@macro plain_head(function, count)
    @call plain_attributes(count)
    void ${function}(const ${tensor_maps ? "__grid_constant__ " : ""}Problem p) {
@end

@# Even a cluster of one spreads a small grid over the device, where it is a tenth faster.
@macro kernel_head()
    extern "C" __global__ __launch_bounds__(${threads}, ${least_resident})\
    @if tensor_maps and not grid.in_cluster
        ${" "}__cluster_dims__(${cluster.size}, 1, 1)\
    @end

    void ${name}(const ${tensor_maps ? "__grid_constant__ " : ""}Problem p) {
@end

@macro declare_lds()
    extern __shared__ __align__(1024) char lds[]; // ${lds_bytes} bytes
@end
