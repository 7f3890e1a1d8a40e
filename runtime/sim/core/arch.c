#include "core/arch.h"

#include "core/error.h"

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
     .scope_bits = true},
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
