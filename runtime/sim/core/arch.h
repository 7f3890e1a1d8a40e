/* The simulated targets. Sources: AMD's ISA guides for CDNA 1 to 4 and RDNA 3 to 4, and LLVM's
 * AMDGPUUsage.
 *
 * On RDNA, what cksim counts as a CU is a workgroup processor (WGP), which is a pair of RDNA's own
 * CUs. It has four SIMDs, as a CDNA CU has, and it is what HIP counts as a multiprocessor. */
#ifndef SIM_CORE_ARCH_H
#define SIM_CORE_ARCH_H

#include <stdbool.h>
#include <stdint.h>

enum { SIM_SIMDS = 4 }; /* of a CU */

typedef enum {
    SIM_CDNA1,
    SIM_CDNA2,
    SIM_CDNA3,
    SIM_CDNA4,
    SIM_RDNA3, /* RDNA3.5 too */
    SIM_RDNA4,
    SIM_GENERATIONS,
} sim_generation;

typedef struct {
    const char *name;
    sim_generation generation;
    unsigned elf_machine;     /* EF_AMDGPU_MACH */
    unsigned generic_machine; /* that of the generic target whose code it also runs, or 0 */
    int major, minor;
    unsigned cus, xcds; /* of the usual product */
    unsigned clock_khz;
    uint64_t memory_bytes;
    unsigned l2_bytes, line_bytes; /* the latter of L1 */
    unsigned lds_bytes, lds_banks; /* the former is the most for one workgroup */
    unsigned lanes, waves_per_simd;
    unsigned registers, register_step; /* a lane's in a SIMD, and how many a wave gets at a time */
    bool integrated;
    bool stands_for_generic;  /* it is the device that its generic target's name selects */
    bool unified_registers;   /* accumulators share a file of 512 with the other registers */
    bool packed_thread_ids;   /* x, y and z arrive in v0 */
    bool architected_scratch; /* no SGPR carries the wave's scratch offset */
    bool scope_bits;          /* sc0 and sc1 name a scope, where older targets have glc */
    bool loses_host_atomics;  /* exec/access.c says which */
    bool fp8_is_fnuz;
    bool matrix_flushes_16_bit; /* f16 and bf16 MFMAs flush denormals */
    bool matrix_aligns_fp8;     /* fp8 products lose the bits far below the largest of them */
    bool misreads_packed_f32;   /* check/hazards.c says where */
    bool forwards_stale_transcendentals; /* check/rdna_hazards.c says when */
} sim_arch;

static inline bool sim_is_rdna(const sim_arch *arch) {
    return arch->generation >= SIM_RDNA3;
}

static inline bool sim_arch_runs(const sim_arch *arch, unsigned elf_machine) {
    return elf_machine == arch->elf_machine ||
           (elf_machine && elf_machine == arch->generic_machine);
}

/* NULL if there is no such target. Features, as in "gfx942:xnack-", are ignored. A generic
 * target gives the chip that stands for it. */
const sim_arch *sim_arch_by_name(const char *name);
const sim_arch *sim_arch_by_machine(unsigned elf_machine);

/* Any AMD target, simulated or not. */
typedef struct {
    char name[24];
    unsigned elf_machine;
    unsigned oldest_llvm; /* from 16 on, that decodes it; 0 for a target that cksim cannot name */
} sim_target;

sim_target sim_target_by_machine(unsigned elf_machine);

#define SIM_ARCH_NAMES \
    "gfx908, gfx90a, gfx942, gfx950, gfx1100 to gfx1103, gfx1150 to gfx1153, gfx1200 and gfx1201"

#endif
