/* The chips. Code outside hw/ asks a target for an ability, and never compares its name. */
#ifndef HW_TARGETS_H
#define HW_TARGETS_H

#include "ckrt_table.h"
#include "hw/types.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A vendor's spelling of a kernel, and the driver that runs it. */
typedef struct Dialect {
    const char *name; /* It names the file in templates/arch. */
    const char *source_suffix;
    const char *object_suffix;
    bool cuda_driver; /* If not, the driver is HIP's. */
} Dialect;

/* A family of chips that share their encodings. */
typedef struct InstructionSet {
    const char *name; /* Where a dialect has several, it names the file in templates/arch. */
    int generation;
    bool rdna; /* What this generator calls a CU is then a workgroup processor, as HIP counts. */
} InstructionSet;

/* One bit a target, for the tables that list where something exists. */
typedef enum TargetBit {
    ON_GFX908 = 1,
    ON_GFX90A = 2,
    ON_GFX942 = 4,
    ON_GFX950 = 8,
    ON_SM90A = 16,
    ON_SM80 = 32,
    ON_GFX1100 = 1 << 6,
    ON_GFX1101 = 1 << 7,
    ON_GFX1102 = 1 << 8,
    ON_GFX1103 = 1 << 9,
    ON_GFX1150 = 1 << 10,
    ON_GFX1151 = 1 << 11,
    ON_GFX1152 = 1 << 12,
    ON_GFX1153 = 1 << 13,
    ON_GFX1200 = 1 << 14,
    ON_GFX1201 = 1 << 15,
    /* RDNA3.5 has the matrix instructions of RDNA3. */
    ON_RDNA3 = ON_GFX1100 | ON_GFX1101 | ON_GFX1102 | ON_GFX1103 | ON_GFX1150 | ON_GFX1151 |
               ON_GFX1152 | ON_GFX1153,
    ON_RDNA4 = ON_GFX1200 | ON_GFX1201,
} TargetBit;

enum { MAX_LANE_GROUPS = 8 };

/* The sets of lanes that LDS serves together in one access; only these can conflict. */
typedef struct LaneGroups {
    int count;
    uint64_t lanes[MAX_LANE_GROUPS];
} LaneGroups;

typedef struct Target {
    const char *name;
    const char *product;
    TargetBit bit;
    const Dialect *dialect;
    InstructionSet isa;
    bool sibling; /* It differs only in sizes and rates from the target that stands for its family.
                   */
    bool timed;   /* cksim models its time. */

    int wave_lanes;
    int max_threads;
    int simds; /* A CU has so many. */
    int max_waves_per_simd;
    int simd_registers; /* Each lane has so many, which the waves on a SIMD share. */
    int wave_registers; /* One wave can have at most so many. */
    int register_granule;
    /* Half of a wave's registers hold only accumulators, and the other half never do. */
    bool separate_accumulators;

    int lds_bytes;         /* One workgroup can have so many. */
    int lds_arrays;        /* A CU has so many, each of that size and with its own banks. */
    int lds_banks;         /* Each is 4 bytes wide. */
    bool dynamic_lds;      /* a large allocation has to come from the launch */
    LaneGroups lds_reads;  /* These hold for reads of 16 bytes a lane. */
    LaneGroups lds_writes; /* These hold for writes of 16 bytes a lane. */

    bool buffer_loads; /* loads through a descriptor that checks the range */
    /* An access to global memory may start at any byte. AMD's driver sets SH_MEM_ALIGNMENT_MODE to
     * UNALIGNED, and LLVM and Tensile's kernels rely on that. */
    bool unaligned_access;
    /* A buffer access with this cache policy is coherent across the device: LLVM's glc before
     * gfx942, and its sc1 from then on (AMDGPUUsage, "Memory Model"). */
    int coherent_policy;
    bool tensor_maps; /* a copy engine (TMA) moves whole tiles */
    ckrt_cluster_fill cluster_fill;
    bool overlaps_launches; /* a kernel may start while the one before it is ending */
    int max_cluster;        /* So many workgroups can share a copy. */
    bool async_copies;      /* 16 bytes a lane go from global memory straight to LDS */
    bool converts_fp8;      /* has instructions between f32 and its own 8-bit floats */
    bool converts_fp4;      /* has instructions that widen pairs of fp4, with a scale */
    int fp8_sum_bits;       /* Unpromoted fp8 accumulators keep so many bits; 0 means all. */
    int fp8_sum_k;          /* They take so many products before they are promoted. */
    bool flushes_f16;       /* its matrix instructions take subnormal 16-bit inputs for zero */
    bool packed_f32;        /* has instructions on pairs of f32 */
    bool faulty_packed_f32; /* some packed f32 instructions misread beside a matrix instruction */
    bool fnuz;              /* its own 8-bit floats are the FNUZ forms */
    bool converts_bf16;     /* has an instruction that rounds f32 to bf16 */
    /* Its float atomics do nothing in managed, pinned or peer memory. LLVM's AMDGPU.td gives only
     * later chips the feature agent-scope-fine-grained-remote-memory-atomics. */
    bool loses_float_atomics;

    /* These describe the usual product. They steer choices; no result depends on them. */
    int cus;
    int megahertz;            /* Under a GEMM's load. The cost model's cycles are of this clock. */
    int xcds;                 /* Each has its own L2, and workgroups go to them round-robin. */
    int l2_bytes_per_cycle;   /* that one CU can fetch */
    int dram_bytes_per_cycle; /* for the whole chip */
    int load_latency_cycles;
} Target;

size_t target_count(void);
const Target *target_get(size_t index);
/* NULL if there is none. */
const Target *target_find(const char *name);

/* Whether one instruction converts a format of 8 bits. A chip has those for OCP's or for FNUZ. */
static inline bool target_converts_fp8(const Target *target, const ElementType *type) {
    return target->converts_fp8 && target->fnuz == (type->specials == SPECIALS_SIGN_NAN);
}

/* What the vendor calls the units that `cus` counts. */
static inline const char *target_cus_name(const Target *target) {
    return target->isa.rdna ? "WGPs" : "CUs";
}

#endif
