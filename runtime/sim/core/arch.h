/* The simulated targets. Sources: AMD's CDNA 1 to 4 ISA guides and LLVM's AMDGPUUsage. */
#ifndef SIM_CORE_ARCH_H
#define SIM_CORE_ARCH_H

#include <stdbool.h>
#include <stdint.h>

enum { SIM_SIMDS = 4 }; /* of a CU */

typedef enum { SIM_CDNA1, SIM_CDNA2, SIM_CDNA3, SIM_CDNA4, SIM_GENERATIONS } sim_generation;

typedef struct {
    const char *name;
    sim_generation generation;
    unsigned elf_machine; /* EF_AMDGPU_MACH */
    int major, minor;
    unsigned cus, xcds; /* of the usual product */
    unsigned clock_khz;
    uint64_t memory_bytes;
    unsigned l2_bytes, line_bytes; /* the latter of L1 */
    unsigned lds_bytes, lds_banks;
    unsigned waves_per_simd;
    bool unified_registers;   /* accumulators share a file of 512 with the other registers */
    bool packed_thread_ids;   /* x, y and z arrive in v0 */
    bool architected_scratch; /* no SGPR carries the wave's scratch offset */
    bool scope_bits;          /* sc0 and sc1 name a scope, where older targets have glc */
    bool fp8_is_fnuz;
    bool matrix_flushes_16_bit; /* f16 and bf16 MFMAs flush denormals */
    bool matrix_aligns_fp8;     /* fp8 products lose the bits far below the largest of them */
    bool misreads_packed_f32;   /* check/hazards.c says where */
} sim_arch;

/* NULL if there is no such target. Features, as in "gfx942:xnack-", are ignored. */
const sim_arch *sim_arch_by_name(const char *name);
const sim_arch *sim_arch_by_machine(unsigned elf_machine);

/* Any AMD target, simulated or not. */
typedef struct {
    char name[24];
    unsigned elf_machine;
    unsigned oldest_llvm; /* from 16 on, that decodes it; 0 for a target that cksim cannot name */
} sim_target;

sim_target sim_target_by_machine(unsigned elf_machine);

#define SIM_ARCH_NAMES "gfx908, gfx90a, gfx942 and gfx950"

#endif
