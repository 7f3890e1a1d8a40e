@# This is AMD's spelling, with clang's builtins and no header. Every dialect defines the same macros.
@takes accumulator, argument_bytes, avoids_packed_f32, coherent_policy, fields, lds_bytes, name
@takes isa, separate_accumulators, store, threads, waves, waves_per_simd
@import "arch/${isa}.tpl"
@import "arch/hip_numbers.tpl"

@macro dialect_macros()
    #define INLINE __attribute__((always_inline))
    #define DEVICE __attribute__((device)) INLINE inline
@end

@macro dialect_basics()
    using u8 = unsigned char;
    using u16 = unsigned short;
    using u32 = unsigned int;
    using i64 = long long;
    using u64 = unsigned long long;
    template <class T, int COUNT> using Vector = T __attribute__((ext_vector_type(COUNT)));
    using Bytes1 = u8;
    using Bytes2 = u16;
    using Bytes4 = u32;
    using Bytes8 = Vector<u32, 2>;
    struct Bytes12 {
        u32 words[3];
    };
    using Bytes16 = Vector<u32, 4>;
    // An access to global memory is as wide wherever it starts.
    template <class T> struct __attribute__((packed, may_alias)) Unaligned { T value; };

    @call wave_size()
    DEVICE u32 workgroup_id() { return __builtin_amdgcn_workgroup_id_x(); }
    DEVICE u32 thread_id() { return __builtin_amdgcn_workitem_id_x(); }
    DEVICE u32 lane_id() { return thread_id() % LANES; }
    DEVICE u32 wave_id() { return thread_id() / LANES; }
    template <class To, class From> DEVICE To bit_cast(From from) { return __builtin_bit_cast(To, from); }
    template <class T> DEVICE T lesser(T a, T b) { return a < b ? a : b; }

    // Waits for this wave's LDS accesses and then for the other waves. Global loads stay in
    // flight, which the compiler's own barrier does not promise.
    DEVICE void barrier() {
        asm volatile("" ::: "memory");
        @call barrier_instructions()
    }
    // A wave's accesses to LDS happen in order. Only the compiler has to be held back.
    DEVICE void wave_barrier() { asm volatile("" ::: "memory"); __builtin_amdgcn_wave_barrier(); }
    DEVICE u32 shuffle(u32 value, u32 lane) { return __builtin_amdgcn_ds_bpermute(lane * 4, value); }
    DEVICE u32 broadcast(u32 value, u32 lane) { return __builtin_amdgcn_readlane(value, lane); }
    // Gives the sum over this lane and those below it: within each row of 16 lanes, and then from row to row.
    DEVICE u32 running_sum(u32 value) {
        constexpr int ROW_SHIFT = 0x110;
        value += __builtin_amdgcn_update_dpp(0u, value, ROW_SHIFT + 1, 0xf, 0xf, true);
        value += __builtin_amdgcn_update_dpp(0u, value, ROW_SHIFT + 2, 0xf, 0xf, true);
        value += __builtin_amdgcn_update_dpp(0u, value, ROW_SHIFT + 4, 0xf, 0xf, true);
        value += __builtin_amdgcn_update_dpp(0u, value, ROW_SHIFT + 8, 0xf, 0xf, true);
        @call add_lower_rows()
    }
    constexpr int AGENT_SCOPE = 4;
    @call lane_masks()
    template <class T> DEVICE void atomic_max(T *word, T value) { __hip_atomic_fetch_max(word, value, __ATOMIC_RELAXED, AGENT_SCOPE); }

    // Counts this wave in, and returns how many came before it. They have published their stores.
    DEVICE u32 count_arrival(u32 *counter) {
        u32 before = 0;
        __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
        if (lane_id() == 0) {
            before = __hip_atomic_fetch_add(counter, 1, __ATOMIC_RELAXED, AGENT_SCOPE);
        }
        __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
        return __builtin_amdgcn_readfirstlane(before);
    }

    // Buffer instructions are declared by their LLVM names, which older compilers know too.
    #define INTRINSIC extern "C" __attribute__((device))
    using Descriptor = Vector<u32, 4>;
    // This marks a word that is the same in all lanes. An older clang may take it to differ, and then
    // fails, or loops over the lanes: clang 16 does so wrongly.
    #if __clang_major__ < 22
    #define UNIFORM(word) (u32)__builtin_amdgcn_readfirstlane(word)
    #else
    #define UNIFORM(word) (u32)(word)
    #endif
    @call descriptor_flags()
    DEVICE Descriptor describe(const void *start, u32 bytes) {
        return {UNIFORM((u64)start), UNIFORM((u64)start >> 32), UNIFORM(bytes), RAW_BUFFER};
    }

    // Reading these in place of a masked load needs no branch.
    static __attribute__((device)) Bytes16 zeros[8];
    // Gives a pointer from an array, or NULL if there is no array. The address spaces make this a scalar load, and
    // keep the accesses through the pointer from being flat ones.
    template <class T> DEVICE T *pointer_at(T *const *array, u32 index) {
        using Global = __attribute__((address_space(1))) T *;
        using Constant = const __attribute__((address_space(4))) Global *;
        return (T *)*(Constant)(array ? (u64)(array + UNIFORM(index)) : (u64)zeros);
    }
@end

@# The bodies of Pack::load_if() and Pack::store_if().
@macro masked_load()
    *this = ((const Unaligned<Pack> *)(wanted ? from : zeros))->value;
@end

@macro masked_store()
    if (wanted) {
        ((Unaligned<Pack> *)to)->value = *this;
    }
@end

@macro declare_atom()
    template <class T> using Atom = Vector<T, ATOM_SIZE>;
@end

@# Stands before an atom's first read by a store, if `condition` holds or is empty. With `in_order`,
@# no access to memory moves across it.
@macro hold_accumulators(atom, condition, in_order)
    @if separate_accumulators
        // Without this, clang moves all accumulators out of their registers at once.
        @if condition == ""
            asm volatile("" : "+a"(${atom})${in_order ? " :: \"memory\"" : ""});
        @else
            if (${condition}) {
                asm volatile("" : "+a"(${atom})${in_order ? " :: \"memory\"" : ""});
            }
        @end
    @end
@end

@macro after_adding_partial(atom)
    @if accumulator.name == "i32" and not separate_accumulators
        asm("" : "+v"(${atom})); // Without this, clang spills integer accumulators by the hundred.
    @end
@end

@macro partial_functions()
    INTRINSIC Accumulator buffer_add(Accumulator, Descriptor, u32 voffset, u32 soffset, u32 policy)
        __asm("llvm.amdgcn.raw.buffer.atomic.${accumulator.name == "i32" ? "add" : "fadd"}.${accumulator.name}");
    DEVICE void atomic_add(Accumulator *slot, u32 index, Accumulator value) {
        buffer_add(value, describe(slot, SLOT * sizeof(Accumulator)), index * sizeof(Accumulator), 0, 0);
    }
    INTRINSIC Bytes${store.read_bytes} buffer_load_partial(Descriptor, u32 voffset, u32 soffset, u32 policy)
        __asm("llvm.amdgcn.raw.buffer.load.${store.read_bytes == 4 ? "" : store.read_bytes == 8 ? "v2" : "v4"}i32");
    // Loads from one of `count` slots. It gives zeros past those, or unless the place is `inside` C.
    // Behind a branch, clang would wait for each load before the next.
    template <class Partial> DEVICE void load_partial(Partial &partial, const Accumulator *slots, u32 count, u32 slot, u32 index, bool inside) {
        const u32 offset = (inside ? index * sizeof(Accumulator) : 0x80000000) + slot * SLOT * sizeof(Accumulator);
        partial = bit_cast<Partial>(buffer_load_partial(describe(slots, count * SLOT * sizeof(Accumulator)), offset, 0, 0));
    }
    @call ticket_functions(store.accumulator_vector * accumulator.bytes)
@end

@macro ticket_functions(bytes)
    // Accesses with this policy are coherent across the device, so no fence has to write a cache back or empty it.
    constexpr u32 COHERENT = ${coherent_policy};
    constexpr u32 INSTRUCTION_OFFSETS = 4096;
    INTRINSIC void buffer_publish(Bytes${bytes}, Descriptor, u32 voffset, u32 soffset, u32 policy)
        __asm("llvm.amdgcn.raw.buffer.store.${bytes == 4 ? "" : bytes == 8 ? "v2" : "v4"}i32");
    INTRINSIC Bytes${bytes} buffer_collect(Descriptor, u32 voffset, u32 soffset, u32 policy)
        __asm("llvm.amdgcn.raw.buffer.load.${bytes == 4 ? "" : bytes == 8 ? "v2" : "v4"}i32");
    // These two pass a vector of a slot from one workgroup to another, with arrives_last() between them.
    template <class Partial> DEVICE void publish_partial(const Partial &partial, Accumulator *slot, u32 own, u32 more) {
        const u32 near = more * sizeof *slot % INSTRUCTION_OFFSETS, far = more * sizeof *slot - near;
        buffer_publish(bit_cast<Bytes${bytes}>(partial), describe(slot, SLOT * sizeof *slot), own * sizeof *slot + near, far, COHERENT);
    }
    template <class Partial> DEVICE Partial collect_partial(const Accumulator *slot, u32 own, u32 more, bool wanted) {
        const Descriptor from = describe(slot, wanted ? SLOT * sizeof *slot : 0);
        const u32 near = more * sizeof *slot % INSTRUCTION_OFFSETS, far = more * sizeof *slot - near;
        return bit_cast<Partial>(buffer_collect(from, own * sizeof *slot + near, far, COHERENT));
    }
    // Counts this wave in, once its stores have landed. The last of `count` leaves the counter at zero, for the next launch.
    DEVICE bool arrives_last(u32 *counter, u32 count) {
        @call await_stores()
        u32 before = 0;
        if (lane_id() == 0) {
            before = __hip_atomic_fetch_add(counter, 1, __ATOMIC_RELAXED, AGENT_SCOPE);
        }
        const bool last = (u32)__builtin_amdgcn_readfirstlane(before) + 1 == count;
        if (last && lane_id() == 0) {
            __hip_atomic_store(counter, 0, __ATOMIC_RELAXED, AGENT_SCOPE);
        }
        asm volatile("" ::: "memory");
        return last;
    }
@end

@macro after_loading_partials()
    __builtin_amdgcn_sched_barrier(0); // All of the loads go first.
@end

@macro after_loading_pointers(arrays)
    // All of those loads go first. Clang would put each where it is needed, and wait every time.
    asm volatile("" ::\
    @for array in arrays
        ${loop.first ? " " : ", "}"s"(tile.${array.field})\
    @end
    );
    __builtin_amdgcn_sched_barrier(0);
@end

@macro await_launch()
@end

@macro invite_launch()
@end

@# Too many fields would spill.
@macro parameter(function)
    @if argument_bytes <= 160
        void ${function}(const Problem given) {
            // All fields are loaded at once, into a copy that clang cannot see through. It would load
            // each where it is needed, and wait every time.
            Problem p = given;
            u32 workgroups = given.workgroups;
            asm volatile("" : "+s"(workgroups) :\
            @for field in fields
                @if loop.index % 4 == 0
                    ${loop.first ? "" : ","}
                    ${"    "}"s"(given.${field.name})\
                @else
                    , "s"(given.${field.name})\
                @end
            @end
            );
            p.workgroups = workgroups;
    @else
        void ${function}(const Problem p) {
    @end
@end

@macro target_features()
    @if avoids_packed_f32
        // On this chip, some forms of v_pk_add_f32, v_pk_mul_f32 and v_pk_fma_f32 misread beside an MFMA.
        __attribute__((target("no-packed-fp32-ops")))
    @end
@end

@macro plain_attributes(count)
    extern "C" __attribute__((global, amdgpu_flat_work_group_size(${count}, ${count})))
    @call target_features()
@end

@macro plain_head(function, count)
    @call plain_attributes(count)
    @if function == name
        void ${function}(const Problem p) {
    @else
        @# This is the second kernel of a GEMM, and not a helper.
        @call parameter(function)
    @end
@end

@macro kernel_head()
    @if waves_per_simd * 4 > waves
        // The last attribute caps the registers; LDS may allow fewer waves than it names.
        #pragma clang diagnostic ignored "-Wpass-failed"
    @end
    extern "C" __attribute__((global, amdgpu_flat_work_group_size(${threads}, ${threads}), amdgpu_waves_per_eu(${waves_per_simd})))
    @call target_features()
    @call parameter(name)
@end

@macro declare_lds()
    __attribute__((shared, aligned(1024))) char lds[${lds_bytes}];
@end

@macro lds_variable()
    __attribute__((shared))\
@end
