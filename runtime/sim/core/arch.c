#include "core/arch.h"

#include "core/error.h"

#include <stdio.h>
#include <string.h>

/* clang-format off */
static const sim_arch archs[] = {
    {.name = "gfx908", .generation = SIM_CDNA1, .elf_machine = 0x30, .major = 9, .minor = 0,
     .cus = 120, .xcds = 1, .clock_khz = 1502000, .memory_bytes = 32ULL << 30, .l2_bytes = 8 << 20,
     .lds_bytes = 65536, .lds_banks = 32, .line_bytes = 64, .waves_per_simd = 10},
    {.name = "gfx90a", .generation = SIM_CDNA2, .elf_machine = 0x3f, .major = 9, .minor = 0,
     .cus = 104, .xcds = 1, .clock_khz = 1700000, .memory_bytes = 64ULL << 30, .l2_bytes = 8 << 20,
     .lds_bytes = 65536, .lds_banks = 32, .line_bytes = 64, .waves_per_simd = 8,
     .unified_registers = true, .packed_thread_ids = true, .matrix_flushes_16_bit = true},
    {.name = "gfx942", .generation = SIM_CDNA3, .elf_machine = 0x4c, .major = 9, .minor = 4,
     .cus = 304, .xcds = 8, .clock_khz = 2100000, .memory_bytes = 192ULL << 30, .l2_bytes = 4 << 20,
     .lds_bytes = 65536, .lds_banks = 32, .line_bytes = 128, .waves_per_simd = 8,
     .unified_registers = true, .packed_thread_ids = true, .architected_scratch = true,
     .scope_bits = true, .fp8_is_fnuz = true},
    {.name = "gfx950", .generation = SIM_CDNA4, .elf_machine = 0x4f, .major = 9, .minor = 5,
     .cus = 256, .xcds = 8, .clock_khz = 2400000, .memory_bytes = 288ULL << 30, .l2_bytes = 4 << 20,
     .lds_bytes = 163840, .lds_banks = 64, .line_bytes = 128, .waves_per_simd = 8,
     .unified_registers = true, .packed_thread_ids = true, .architected_scratch = true,
     .scope_bits = true, .matrix_aligns_fp8 = true, .misreads_packed_f32 = true},
};
/* clang-format on */

const sim_arch *sim_arch_by_name(const char *name) {
    const size_t length = strcspn(name, ":");
    for (size_t i = 0; i < SIM_COUNT(archs); ++i) {
        if (strlen(archs[i].name) == length && memcmp(archs[i].name, name, length) == 0) {
            return &archs[i];
        }
    }
    return NULL;
}

const sim_arch *sim_arch_by_machine(unsigned elf_machine) {
    for (size_t i = 0; i < SIM_COUNT(archs); ++i) {
        if (archs[i].elf_machine == elf_machine) {
            return &archs[i];
        }
    }
    return NULL;
}

sim_target sim_target_by_machine(unsigned elf_machine) {
    static const sim_target targets[] = {
        {"gfx803", 0x2a, 16},  {"gfx900", 0x2c, 16},  {"gfx906", 0x2f, 16},  {"gfx908", 0x30, 16},
        {"gfx90a", 0x3f, 16},  {"gfx90c", 0x32, 16},  {"gfx942", 0x4c, 17},  {"gfx950", 0x4f, 20},
        {"gfx1010", 0x33, 16}, {"gfx1030", 0x36, 16}, {"gfx1031", 0x37, 16}, {"gfx1032", 0x38, 16},
        {"gfx1100", 0x41, 16}, {"gfx1101", 0x46, 16}, {"gfx1102", 0x47, 16}, {"gfx1103", 0x44, 16},
        {"gfx1150", 0x43, 17}, {"gfx1151", 0x4a, 17}, {"gfx1200", 0x48, 18}, {"gfx1201", 0x4e, 18},
        {"gfx1250", 0x49, 22},
    };
    for (size_t i = 0; i < SIM_COUNT(targets); ++i) {
        if (targets[i].elf_machine == elf_machine) {
            return targets[i];
        }
    }
    sim_target unknown = {.elf_machine = elf_machine};
    snprintf(unknown.name, sizeof unknown.name, "machine 0x%x", elf_machine);
    return unknown;
}
