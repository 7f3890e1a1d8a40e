// A kernel for each case of cases.h. Every value has a slot of 8 bytes.
#include "cases.h"

#ifdef __GFX9__
#define LANES 64
#else
#define LANES 32
#endif

FUNCTION void synchronise() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// Hides whether an address is in LDS or in global memory.
FUNCTION u64 *unknown(u64 *address) {
    asm volatile("" : "+v"(address));
    return address;
}

FUNCTION __amdgpu_buffer_rsrc_t descriptor_of(const u64 *start) {
    constexpr int RAW_WORDS = LANES == 64 ? 0x20000 : 0x31004000;
    return __builtin_amdgcn_make_buffer_rsrc((void *)start, 0, 3 * CASE_INPUTS * 8, RAW_WORDS);
}

template <typename T> FUNCTION T exchange(T *lds, T value, u32 thread, u32 from) {
    lds[thread] = value;
    synchronise();
    return lds[from % CASE_THREADS];
}

template <typename T> FUNCTION T total(T *sum, T value, u32 thread) {
    if (thread == 0) {
        *sum = 0;
    }
    synchronise();
    __hip_atomic_fetch_add(sum, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
    synchronise();
    return *sum;
}

template <typename T> FUNCTION T pairs(T *lds, T a, T b, u32 thread) {
    synchronise();
    lds[thread] = a;
    lds[thread + CASE_THREADS] = b;
    synchronise();
    return lds[thread] - 3 * lds[thread + CASE_THREADS];
}

FUNCTION u32 neighbours(u32 *lds, u32 a, u32 b, u32 thread) {
    lds[3 * thread] = a;
    lds[3 * thread + 2] = b;
    synchronise();
    return lds[3 * thread] - 3 * lds[3 * thread + 2];
}

// The value is needed in two accumulator registers at once, so the compiler copies it.
FUNCTION u32 through_accumulators(u32 value) {
    asm volatile("" : "+a"(value));
    u32 copy = value;
    asm volatile("" : "+a"(copy) : "a"(value));
    asm volatile("" : "+a"(value));
    return 2 * copy - value;
}

#define STORE_AND_LOAD(T, address, value, result) \
    ({                                            \
        T *p = (T *)(address);                    \
        *p = (value);                             \
        asm volatile("" ::"v"(p) : "memory");     \
        const T loaded = *p;                      \
        result(loaded);                           \
    })

// The value that `update` leaves at `p`, provided that it returns the old one.
#define ATOMICALLY(T, address, update)                       \
    ({                                                       \
        T *p = (address);                                    \
        *(volatile T *)p = a;                                \
        const T old = (update);                              \
        old == a || a != a ? *(volatile T *)p : (T)12345678; \
    })

#define EVALUATE(R, A, B, C, expression, from, to)             \
    {                                                          \
        const A a = *(const A *)&in[from];                     \
        const B b = *(const B *)&in[(from) + CASE_INPUTS];     \
        const C c = *(const C *)&in[(from) + 2 * CASE_INPUTS]; \
        *(R *)&out[to] = (R)(expression);                      \
    }

#define KERNEL(name)                                                                      \
    extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, CASE_THREADS))) void \
    case_##name(const u64 *__restrict in, u64 *__restrict out, u64 *spare)

#define PLAIN(name, R, A, B, C, ulps, expression)                                                  \
    KERNEL(name) {                                                                                 \
        const u32 group = __builtin_amdgcn_workgroup_id_x();                                       \
        const u32 at = group * CASE_THREADS + __builtin_amdgcn_workitem_id_x();                    \
        EVALUATE(R, A, B, C, expression, at, at)                                                   \
        _Pragma("nounroll") for (u32 i = group; at % CASE_THREADS == 0 && i < CASE_UNIFORM_INPUTS; \
                                 i += CASE_GROUPS)                                                 \
            EVALUATE(R, A, B, C, expression, i, CASE_INPUTS + i)                                   \
    }

#define GROUP(name, R, A, B, C, ulps, expression)                                       \
    KERNEL(name) {                                                                      \
        __attribute__((shared)) u64 lds[2 * CASE_THREADS] __attribute__((aligned(16))); \
        alignas(16) u64 own[8];                                                         \
        const u32 thread = __builtin_amdgcn_workitem_id_x(), lane = thread % LANES;     \
        const u32 at = __builtin_amdgcn_workgroup_id_x() * CASE_THREADS + thread;       \
        u64 *keep = &spare[2 * at],                                                     \
            *all = &spare[2 * __builtin_amdgcn_workgroup_id_x() * CASE_THREADS];        \
        EVALUATE(R, A, B, C, expression, at, at)                                        \
    }

PLAIN_CASES(PLAIN)
GROUP_CASES(GROUP)
#ifdef __GFX9__
CDNA_CASES(GROUP)
#else
RDNA_CASES(GROUP)
#endif
#ifdef __GFX12__
RDNA4_CASES(GROUP)
#endif
#if defined(__gfx942__) || defined(__gfx950__) || defined(__GFX12__)
FP8_CASES(GROUP)
#endif
#ifdef __gfx950__
GFX950_CASES(GROUP)
#endif
