#include "core/arch.h"

#include "core/error.h"

#include <stdio.h>
#include <string.h>

enum { GFX11_GENERIC = 0x54, GFX12_GENERIC = 0x59 };

/* clang-format off */
#define RDNA(chip, machine, wgps, mhz, gigabytes, l2_megabytes, file)                         \
    .name = (chip), .elf_machine = (machine), .cus = (wgps), .xcds = 1,                       \
    .clock_khz = 1000 * (mhz), .memory_bytes = (uint64_t)(gigabytes) << 30,                   \
    .l2_bytes = (l2_megabytes) << 20, .lds_bytes = 65536, .lds_banks = 32, .line_bytes = 128, \
    .lanes = 32, .waves_per_simd = 16, .registers = (file), .register_step = (file) / 64,     \
    .packed_thread_ids = true, .architected_scratch = true
#define GFX11 \
    .generation = SIM_RDNA3, .generic_machine = GFX11_GENERIC, .major = 11, .loses_host_atomics = true
#define GFX110 GFX11, .forwards_stale_transcendentals = true
#define GFX115 GFX11, .minor = 5, .integrated = true
#define GFX12 .generation = SIM_RDNA4, .generic_machine = GFX12_GENERIC, .major = 12

static const sim_arch archs[] = {
    {.name = "gfx908", .generation = SIM_CDNA1, .elf_machine = 0x30, .major = 9, .minor = 0,
     .cus = 120, .xcds = 1, .clock_khz = 1502000, .memory_bytes = 32ULL << 30, .l2_bytes = 8 << 20,
     .lds_bytes = 65536, .lds_banks = 32, .line_bytes = 64, .waves_per_simd = 10,
     .lanes = 64, .registers = 256, .register_step = 4, .loses_host_atomics = true},
    {.name = "gfx90a", .generation = SIM_CDNA2, .elf_machine = 0x3f, .major = 9, .minor = 0,
     .cus = 104, .xcds = 1, .clock_khz = 1700000, .memory_bytes = 64ULL << 30, .l2_bytes = 8 << 20,
     .lds_bytes = 65536, .lds_banks = 32, .line_bytes = 64, .waves_per_simd = 8,
     .lanes = 64, .registers = 512, .register_step = 8, .loses_host_atomics = true,
     .unified_registers = true, .packed_thread_ids = true, .matrix_flushes_16_bit = true},
    {.name = "gfx942", .generation = SIM_CDNA3, .elf_machine = 0x4c, .major = 9, .minor = 4,
     .cus = 304, .xcds = 8, .clock_khz = 2100000, .memory_bytes = 192ULL << 30, .l2_bytes = 4 << 20,
     .lds_bytes = 65536, .lds_banks = 32, .line_bytes = 128, .waves_per_simd = 8,
     .lanes = 64, .registers = 512, .register_step = 8,
     .unified_registers = true, .packed_thread_ids = true, .architected_scratch = true,
     .scope_bits = true, .fp8_is_fnuz = true},
    {.name = "gfx950", .generation = SIM_CDNA4, .elf_machine = 0x4f, .major = 9, .minor = 5,
     .cus = 256, .xcds = 8, .clock_khz = 2400000, .memory_bytes = 288ULL << 30, .l2_bytes = 4 << 20,
     .lds_bytes = 163840, .lds_banks = 64, .line_bytes = 128, .waves_per_simd = 8,
     .lanes = 64, .registers = 512, .register_step = 8,
     .unified_registers = true, .packed_thread_ids = true, .architected_scratch = true,
     .scope_bits = true, .matrix_aligns_fp8 = true, .misreads_packed_f32 = true},
    /* An integrated chip's memory is whatever its owner sets aside. */
    {RDNA("gfx1100", 0x41, 48, 2500, 24, 6, 1536), GFX110},
    {RDNA("gfx1101", 0x46, 30, 2430, 16, 4, 1536), GFX110},
    {RDNA("gfx1102", 0x47, 16, 2655, 8, 2, 1024), GFX110, .stands_for_generic = true},
    {RDNA("gfx1103", 0x44, 6, 2700, 16, 2, 1024), GFX110, .integrated = true},
    {RDNA("gfx1150", 0x43, 8, 2900, 16, 2, 1024), GFX115},
    {RDNA("gfx1151", 0x4a, 20, 2900, 96, 2, 1536), GFX115},
    {RDNA("gfx1152", 0x55, 4, 3000, 16, 1, 1024), GFX115},
    {RDNA("gfx1153", 0x58, 1, 2900, 16, 1, 1024), GFX115},
    {RDNA("gfx1200", 0x48, 16, 3130, 16, 4, 1536), GFX12, .stands_for_generic = true},
    {RDNA("gfx1201", 0x4e, 32, 2970, 16, 8, 1536), GFX12},
};

static const sim_target targets[] = {
    {"gfx803", 0x2a, 16},  {"gfx900", 0x2c, 16},  {"gfx906", 0x2f, 16},  {"gfx908", 0x30, 16},
    {"gfx90a", 0x3f, 16},  {"gfx90c", 0x32, 16},  {"gfx942", 0x4c, 17},  {"gfx950", 0x4f, 20},
    {"gfx1010", 0x33, 16}, {"gfx1030", 0x36, 16}, {"gfx1031", 0x37, 16}, {"gfx1032", 0x38, 16},
    {"gfx1100", 0x41, 16}, {"gfx1101", 0x46, 16}, {"gfx1102", 0x47, 16}, {"gfx1103", 0x44, 16},
    {"gfx1150", 0x43, 17}, {"gfx1151", 0x4a, 17}, {"gfx1152", 0x55, 19}, {"gfx1153", 0x58, 20},
    {"gfx1200", 0x48, 18}, {"gfx1201", 0x4e, 18}, {"gfx1250", 0x49, 22},
    {"gfx11-generic", GFX11_GENERIC, 19}, {"gfx12-generic", GFX12_GENERIC, 19},
};
/* clang-format on */

const sim_arch *sim_arch_by_name(const char *name) {
    const size_t length = strcspn(name, ":");
    for (size_t i = 0; i < SIM_COUNT(targets); ++i) {
        if (strlen(targets[i].name) == length && memcmp(targets[i].name, name, length) == 0) {
            return sim_arch_by_machine(targets[i].elf_machine);
        }
    }
    return NULL;
}

const sim_arch *sim_arch_by_machine(unsigned elf_machine) {
    for (const sim_arch *arch = archs; arch < archs + SIM_COUNT(archs); ++arch) {
        if (arch->stands_for_generic ? sim_arch_runs(arch, elf_machine)
                                     : arch->elf_machine == elf_machine) {
            return arch;
        }
    }
    return NULL;
}

sim_target sim_target_by_machine(unsigned elf_machine) {
    for (size_t i = 0; i < SIM_COUNT(targets); ++i) {
        if (targets[i].elf_machine == elf_machine) {
            return targets[i];
        }
    }
    sim_target unknown = {.elf_machine = elf_machine};
    snprintf(unknown.name, sizeof unknown.name, "machine 0x%x", elf_machine);
    return unknown;
}
