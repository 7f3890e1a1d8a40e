#include "inspect/inspect.h"

#include "api/state.h"
#include "isa/bits.h"
#include "object/image.h"

static uint32_t most_threads(const sim_kernel *kernel) {
    const uint32_t *required = kernel->required_threads;
    return required[0] ? required[0] * required[1] * required[2] : kernel->max_threads;
}

static cksim_kernel_facts read_resources(const sim_elf *elf, const sim_kernel *kernel) {
    cksim_kernel_facts facts = {
        .size = sizeof facts,
        .name = kernel->name,
        .arch = elf->target.name,
        .threads = most_threads(kernel),
        .vector_registers = kernel->vgprs,
        .accumulator_registers = kernel->agprs,
        .scalar_registers = kernel->sgprs,
        .vector_spills = kernel->vgpr_spills,
        .scalar_spills = kernel->sgpr_spills,
        .lds_bytes = kernel->descriptor.lds_bytes,
        .scratch_bytes = kernel->descriptor.scratch_bytes,
        .code_bytes = kernel->code.bytes,
        .loop.load_cover_cycles = -1,
    };
    if (elf->arch && elf->arch->unified_registers) {
        /* The metadata counts both kinds together, and assembly often leaves out the accumulators.
         */
        const uint32_t first_accumulator = ((kernel->descriptor.rsrc3 & 63) + 1) * 4;
        facts.vector_registers = SIM_MIN(kernel->vgprs, first_accumulator);
        facts.accumulator_registers = kernel->vgprs - facts.vector_registers;
    }
    if (elf->arch) {
        const sim_occupancy occupancy =
            sim_kernel_occupancy(kernel, elf->arch, facts.threads, facts.lds_bytes);
        facts.groups_per_cu = occupancy.groups;
        facts.limited_by = occupancy.limit;
        facts.wave_lanes = sim_kernel_lanes(kernel, elf->arch);
        facts.cu_name = sim_is_rdna(elf->arch) ? "WGP" : "CU";
    }
    return facts;
}

static bool inspect_object(void *context, sim_reader file, sim_error *error) {
    const cksim_inspector *inspector = context;
    sim_elf elf;
    sim_kernel *kernels = NULL;
    size_t count = 0;
    bool sound = sim_elf_open(&elf, file, error) && sim_kernels_read(&elf, &kernels, &count, error);
    for (size_t i = 0; sound && i < count; ++i) {
        if (inspector->wants &&
            !inspector->wants(inspector->context, elf.target.name, kernels[i].name)) {
            continue;
        }
        cksim_kernel_facts facts = read_resources(&elf, &kernels[i]);
        sound = !elf.target.oldest_llvm || sim_count_mix(&elf, &kernels[i], &facts, error);
        if (sound) {
            inspector->take(inspector->context, &facts);
        }
    }
    sim_kernels_free(kernels, count);
    return sound;
}

int cksim_inspect(const void *image, size_t bytes, const cksim_inspector *inspector) {
    if (!image || !inspector || !inspector->take) {
        return (int)(image ? SIM_REFUSE_NULL(inspector) : SIM_REFUSE_NULL(image));
    }
    cksim_inspector own = *inspector;
    return (int)sim_api_finish(
        sim_image_visit(image, bytes, inspect_object, &own, sim_api_error()));
}
