/* Sources: AMD's CDNA and RDNA ISA guides and LLVM's AMDGPUUsage; AMD's kernel optimisation guide
 * (nod-ai/amd-shark-ai) for the lane groups; NVIDIA's PTX ISA and Hopper tuning guide. Rates are
 * data sheet figures divided by the clock, but on gfx942 and gfx950 they are those that AITER's
 * published times imply (docs/simulator.md). */
#include "hw/targets.h"

#include "base/arena.h"

#include <string.h>

static const Dialect hip = {.name = "hip", .source_suffix = "hip", .object_suffix = "hsaco"};
static const Dialect cuda = {
    .name = "cuda", .source_suffix = "cu", .object_suffix = "cubin", .cuda_driver = true};

#define BOTH_HALVES(lanes) UINT64_C(lanes), UINT64_C(lanes) << 32
#define RUNS_OF_8                                                                                  \
    {                                                                                              \
        8, {                                                                                       \
            BOTH_HALVES(0xff), BOTH_HALVES(0xff00), BOTH_HALVES(0xff0000), BOTH_HALVES(0xff000000) \
        }                                                                                          \
    }
#define READS_OF_32_BANKS                                                              \
    {                                                                                  \
        8, {                                                                           \
            BOTH_HALVES(0x00f0000f), BOTH_HALVES(0x000f00f0), BOTH_HALVES(0xf0000f00), \
                BOTH_HALVES(0x0f00f000)                                                \
        }                                                                              \
    }
#define READS_OF_64_BANKS                                    \
    {                                                        \
        4, {                                                 \
            BOTH_HALVES(0x0ff0f00f), BOTH_HALVES(0xf00f0ff0) \
        }                                                    \
    }
#define READS_OF_RDNA3 {4, {0x00f0000f, 0x000f00f0, 0xf0000f00, 0x0f00f000}}
#define QUARTER_WARPS {4, {0xff, 0xff00, 0xff0000, 0xff000000}}

enum { POLICY_GLC = 1, POLICY_SC1 = 16, POLICY_SCOPE_DEVICE = 16 };

#define AMD                                                                 \
    .dialect = &hip, .max_threads = 1024, .simds = 4, .buffer_loads = true, \
    .unaligned_access = true, .max_cluster = 1
#define CDNA(number)                                                                               \
    AMD, .isa = {"cdna", number, false}, .timed = true, .wave_lanes = 64, .max_waves_per_simd = 8, \
        .simd_registers = 512, .wave_registers = 512, .register_granule = 8, .lds_arrays = 1,      \
        .lds_writes = RUNS_OF_8, .load_latency_cycles = 1200
#define RDNA(number, registers)                                                            \
    AMD, .isa = {"rdna", number, true}, .wave_lanes = 32, .max_waves_per_simd = 16,        \
        .simd_registers = (registers), .wave_registers = 256,                              \
        .register_granule = (registers) / 64, .lds_bytes = 65536, .lds_arrays = 2,         \
        .lds_banks = 32, .lds_writes = QUARTER_WARPS, .xcds = 1, .l2_bytes_per_cycle = 56, \
        .load_latency_cycles = 1800
#define RDNA3(registers)                                                            \
    RDNA(3, registers), .lds_reads = READS_OF_RDNA3, .coherent_policy = POLICY_GLC, \
        .loses_float_atomics = true
#define RDNA4                                                                          \
    RDNA(4, 1536), .lds_reads = QUARTER_WARPS, .coherent_policy = POLICY_SCOPE_DEVICE, \
        .converts_fp8 = true
/* Its usual product has so many workgroup processors, megahertz and gigabytes a second. */
#define RADEON(number, products, count, clock, bandwidth, ...) \
    {.name = "gfx" #number,                                    \
     .product = (products),                                    \
     .bit = ON_GFX##number,                                    \
     .cus = (count),                                           \
     .megahertz = (clock),                                     \
     .dram_bytes_per_cycle = (bandwidth) * 1000 / (clock),     \
     __VA_ARGS__}
#define NVIDIA                                                                                     \
    .dialect = &cuda, .isa.name = "ptx", .register_granule = 8, .lds_arrays = 1, .wave_lanes = 32, \
    .max_threads = 1024, .simds = 4, .max_waves_per_simd = 12, .simd_registers = 512,              \
    .wave_registers = 255, .lds_banks = 32, .dynamic_lds = true, .lds_reads = QUARTER_WARPS,       \
    .lds_writes = QUARTER_WARPS, .async_copies = true, .converts_bf16 = true, .xcds = 1,           \
    .load_latency_cycles = 1200
#define LDS_OF_64_KB .lds_bytes = 65536, .lds_banks = 32, .lds_reads = READS_OF_32_BANKS

static const Target targets[] = {
    {
        .name = "gfx908",
        .product = "AMD Instinct MI100",
        .bit = ON_GFX908,
        CDNA(1),
        LDS_OF_64_KB,
        .separate_accumulators = true,
        .loses_float_atomics = true,
        .coherent_policy = POLICY_GLC,
        .cus = 120,
        .megahertz = 1250,
        .xcds = 1,
        .l2_bytes_per_cycle = 16,
        .dram_bytes_per_cycle = 800,
    },
    {
        .name = "gfx90a",
        .product = "AMD Instinct MI210, MI250",
        .bit = ON_GFX90A,
        CDNA(2),
        .packed_f32 = true,
        LDS_OF_64_KB,
        .loses_float_atomics = true,
        .flushes_f16 = true, /* CDNA2 ISA guide, 7.1 */
        .coherent_policy = POLICY_GLC,
        .cus = 104,
        .megahertz = 1420,
        .xcds = 1,
        .l2_bytes_per_cycle = 28,
        .dram_bytes_per_cycle = 965,
    },
    {
        .name = "gfx942",
        .product = "AMD Instinct MI300, MI325",
        .bit = ON_GFX942,
        CDNA(3),
        .packed_f32 = true,
        LDS_OF_64_KB,
        .converts_fp8 = true,
        .fnuz = true,
        .coherent_policy = POLICY_SC1,
        .cus = 304,
        .megahertz = 1400,
        .xcds = 8,
        .l2_bytes_per_cycle = 26,
        .dram_bytes_per_cycle = 3130,
    },
    {
        .name = "gfx950",
        .product = "AMD Instinct MI350, MI355",
        .bit = ON_GFX950,
        CDNA(4),
        .packed_f32 = true,
        .lds_bytes = 163840,
        .lds_banks = 64,
        .lds_reads = READS_OF_64_BANKS,
        .converts_bf16 = true,
        .async_copies = true,
        .converts_fp8 = true,
        .converts_fp4 = true,
        /* The guide does not say how fp8 products are aligned. This is the envelope that vLLM's
         * tests use on devices. */
        .fp8_sum_bits = 14,
        .fp8_sum_k = 32,
        .faulty_packed_f32 = true, /* ROCm/rocMLIR pull request 2459 */
        .coherent_policy = POLICY_SC1,
        .cus = 256,
        .megahertz = 1820,
        .xcds = 8,
        .l2_bytes_per_cycle = 36,
        .dram_bytes_per_cycle = 3630,
    },
    RADEON(1100, "AMD Radeon RX 7900, PRO W7900, W7800", 48, 2300, 960, RDNA3(1536)),
    RADEON(1101, "AMD Radeon RX 7800, 7700", 30, 2120, 624, RDNA3(1536), .sibling = true),
    RADEON(1102, "AMD Radeon RX 7600", 16, 2250, 288, RDNA3(1024), .sibling = true),
    RADEON(1103, "AMD Radeon 780M, 760M", 6, 2700, 90, RDNA3(1024), .sibling = true),
    RADEON(1150, "AMD Radeon 890M, 880M", 8, 2900, 128, RDNA3(1024), .sibling = true),
    RADEON(1151, "AMD Ryzen AI Max, with Radeon 8060S, 8050S", 20, 2900, 256, RDNA3(1536),
           .sibling = true),
    RADEON(1152, "AMD Radeon 860M, 840M", 4, 3000, 128, RDNA3(1024), .sibling = true),
    RADEON(1153, "AMD Radeon 820M", 1, 2800, 90, RDNA3(1024), .sibling = true),
    RADEON(1200, "AMD Radeon RX 9060", 16, 2530, 320, RDNA4, .sibling = true),
    RADEON(1201, "AMD Radeon RX 9070, AI PRO R9700", 32, 2400, 640, RDNA4),
    {
        .name = "sm_80",
        .product = "NVIDIA A100, and the later Ampere and Ada chips",
        .bit = ON_SM80,
        NVIDIA,
        .lds_bytes = 101376, /* an A100 has more, but the others run the same code */
        .max_cluster = 1,
        .cus = 108,
        .megahertz = 1410,
        .l2_bytes_per_cycle = 40,
        .dram_bytes_per_cycle = 1300,
    },
    {
        .name = "sm_90a",
        .product = "NVIDIA H100, H200",
        .bit = ON_SM90A,
        NVIDIA,
        .lds_bytes = 232448,
        .tensor_maps = true,
        .fp8_sum_bits = 14,
        .fp8_sum_k = 128,
        .overlaps_launches = true,
        /* These are cuOccupancyMaxActiveClusters on an H100, times the cluster's size. */
        .cluster_fill = {132, {[3] = 117, 120, 110, 102, 105, 120}},
        .max_cluster = 8,
        .converts_fp8 = true,
        .cus = 132,
        .megahertz = 1650,
        .l2_bytes_per_cycle = 34,
        .dram_bytes_per_cycle = 1850,
    },
};

size_t target_count(void) {
    return COUNT_OF(targets);
}

const Target *target_get(size_t index) {
    return &targets[index];
}

const Target *target_find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(targets); ++i) {
        if (strcmp(targets[i].name, name) == 0) {
            return &targets[i];
        }
    }
    return NULL;
}
