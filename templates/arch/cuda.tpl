@# This is NVIDIA's spelling, with inline PTX and no header. Every dialect defines the same macros.
@takes cluster, grid, lds_bytes, least_resident, name, overlaps, tensor_maps, threads
@import "arch/cuda_numbers.tpl"

@macro dialect_macros()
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
    struct Bytes12 { // These may start anywhere.
        u8 bytes[12];
    };
    using Bytes16 = uint4;
    struct alignas(64) TensorMap {
        u64 encoded[16];
    };

    constexpr u32 LANES = 32;
    DEVICE u32 workgroup_id() { return blockIdx.x; }
    DEVICE u32 workgroup_count() { return gridDim.x; }
    DEVICE u32 thread_id() { return threadIdx.x; }
    DEVICE u32 lane_id() { return thread_id() % LANES; }
    DEVICE u32 wave_id() { return thread_id() / LANES; }
    DEVICE u32 cluster_rank() {
        u32 rank;
        asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
        return rank;
    }
    DEVICE u32 lds_address(const char *place) { return (u32)__cvta_generic_to_shared(place); }
    template <class To, class From> DEVICE To bit_cast(From from) {
        union { From from; To to; } both = {from};
        return both.to;
    }
    template <class T> DEVICE T lesser(T a, T b) { return a < b ? a : b; }

    DEVICE void barrier() { __syncthreads(); }
    DEVICE void wave_barrier() { __syncwarp(); }
    // Tells the compiler that a value is the same in every lane. It never moves this, so keep it out of loops.
    DEVICE u32 uniform(u32 value) { return __shfl_sync(~0u, value, 0); }
    DEVICE u32 shuffle(u32 value, u32 lane) { return __shfl_sync(~0u, value, lane); }
    DEVICE u32 broadcast(u32 value, u32 lane) { return shuffle(value, lane); }
    // Gives the sum over this lane and those below it.
    DEVICE u32 running_sum(u32 value) {
        #pragma unroll
        for (u32 apart = 1; apart < LANES; apart *= 2) {
            const u32 below = __shfl_up_sync(~0u, value, apart);
            value += lane_id() < apart ? 0 : below;
        }
        return value;
    }
    using LaneMask = u32;
    DEVICE LaneMask lane_mask(bool truth) { return __ballot_sync(~0u, truth); }
    DEVICE u32 count_bits(LaneMask mask) { return __popc(mask); }
    DEVICE bool any_lane(u32 bits) { return __any_sync(~0u, bits != 0); }
    DEVICE u32 funnel_shift(u32 low, u32 high, u32 bits) { return __funnelshift_r(low, high, bits); }
    DEVICE void prefetch_to_l2(const void *place) { asm volatile("prefetch.global.L2 [%0];" ::"l"(place)); }
    DEVICE void prefetch_to_l1(const void *place) { asm volatile("prefetch.global.L1 [%0];" ::"l"(place)); }
    template <class T> DEVICE void atomic_max(T *word, T value) { atomicMax(word, value); }
    // Gives a pointer from an array, or NULL if there is no array. The conversion keeps the accesses through the
    // pointer from being generic ones.
    template <class T> DEVICE T *pointer_at(T *const *array, u32 index) {
        return (T *)__cvta_global_to_generic(array ? (u64)array[index] : 0);
    }

    // Counts this warp in, and returns how many came before it. They have published their stores.
    DEVICE u32 count_arrival(u32 *counter) {
        u32 before = 0;
        __syncwarp();
        if (lane_id() == 0) {
            asm volatile("atom.acq_rel.gpu.global.add.u32 %0, [%1], 1;" : "=r"(before) : "l"(counter) : "memory");
        }
        __syncwarp();
        return __shfl_sync(~0u, before, 0);
    }
@end

@# The bodies of Pack::load_if() and Pack::store_if().
@macro masked_load()
    *this = {};
    if (wanted) {
        load(from);
    }
@end

@macro masked_store()
    if constexpr (sizeof(Pack) == 16) { // With a branch, the arithmetic moves into it and stores cannot overlap.
        asm volatile("{ .reg .pred p; setp.ne.u32 p, %5, 0; @p st.global.v4.u32 [%0], {%1, %2, %3, %4}; }"
                     :: "l"(to), "r"(accesses[0].x), "r"(accesses[0].y), "r"(accesses[0].z), "r"(accesses[0].w), "r"((u32)wanted));
    } else if (wanted) {
        store(to);
    }
@end

@macro declare_atom()
    template <class T> using Atom = T[ATOM_SIZE];
@end

@macro hold_accumulators(atom, condition, in_order)
@end

@macro after_adding_partial(atom)
@end

@macro partial_functions()
    DEVICE void atomic_add(Accumulator *slot, u32 index, Accumulator value) { atomicAdd(slot + index, value); }
    // Loads from one of `count` slots, unless the place lies past those or is not `inside` C.
    template <class Partial> DEVICE void load_partial(Partial &partial, const Accumulator *slots, u32 count, u32 slot, u32 index, bool inside) {
        if (slot < count && inside) {
            partial.load(slots + slot * SLOT + index);
        }
    }
    // These two pass a vector of a slot from one workgroup to another, with arrives_last() between them.
    template <class Partial> DEVICE void publish_partial(const Partial &partial, Accumulator *slot, u32 own, u32 more) { partial.store(slot + own + more); }
    template <class Partial> DEVICE Partial collect_partial(const Accumulator *slot, u32 own, u32 more, bool wanted) {
        Partial partial;
        partial.load_if(wanted, slot + own + more);
        return partial;
    }
    // Counts this wave in. The last of `count` leaves the counter at zero, for the next launch.
    DEVICE bool arrives_last(u32 *counter, u32 count) {
        const bool last = count_arrival(counter) + 1 == count;
        if (last && lane_id() == 0) {
            *counter = 0;
        }
        return last;
    }
@end

@macro after_loading_partials()
@end

@macro after_loading_pointers(arrays)
@end

@macro await_launch()
    @if overlaps
        asm volatile("griddepcontrol.wait;" ::: "memory"); // The kernel before this one may not have ended.
    @end
@end

@macro invite_launch()
    @if overlaps
        asm volatile("griddepcontrol.launch_dependents;"); // The next kernel may get ready.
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
    extern __shared__ __align__(1024) char lds[]; // The launch gives it ${lds_bytes} bytes.
@end

@macro lds_variable()
    __shared__\
@end
