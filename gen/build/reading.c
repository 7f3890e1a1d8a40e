#include "build/reading.h"

#include "build/hazards.h"
#include "plan/passes.h"

#include <inttypes.h>
#include <string.h>

/* A spill makes a kernel up to about twice as slow. Its penalty is well above that, so that a
 * kernel that spills is a last resort, and it grows so that the smaller spill is the one that is
 * kept. */
static const double SPILL_PENALTY = 4, SPILL_PENALTY_PER_KB = 4;

/* The limits are from LLVM's AMDGPUBaseInfo and NVIDIA's cuda_occupancy.h. For sm_80 they are those
 * of the smallest chip that runs its code. */
static int occupancy_of(const Plan *plan, Footprint footprint) {
    enum { SIMD_SCALAR_REGISTERS = 800, MOST_WORKGROUPS = 16 };
    enum { AMD_LDS_GRANULES = 128, NVIDIA_LDS_GRANULE = 128, NVIDIA_RESERVED_BYTES = 1024 };
    const Target *target = plan->target;
    const bool nvidia = target->dialect->cuda_driver;
    const int waves = ceil_div((int)plan->entry.threads, target->wave_lanes);
    const int waves_per_simd = min_int(
        min_int(target->simd_registers / aligned_up(footprint.registers, target->register_granule),
                SIMD_SCALAR_REGISTERS / max_int(footprint.scalar_registers, 1)),
        target->max_waves_per_simd);
    const int reserved = nvidia ? NVIDIA_RESERVED_BYTES : 0;
    const int granule = nvidia ? NVIDIA_LDS_GRANULE : target->lds_bytes / AMD_LDS_GRANULES;
    const int lds_bytes =
        (target->dynamic_lds ? plan->memory.lds_bytes : 0) + footprint.lds_bytes + reserved;
    const int workgroups = min_int(waves_per_simd * target->simds / waves,
                                   (target->lds_arrays * target->lds_bytes + reserved) /
                                       (ceil_div(max_int(lds_bytes, 1), granule) * granule));
    return max_int(1, waves > 1 || nvidia ? min_int(workgroups, MOST_WORKGROUPS) : workgroups);
}

static const char *describe_hazard(Arena *arena, const Hazard *hazard) {
    static const char *const units[] = {[CDNA_VALU] = "vector",
                                        [CDNA_MATRIX] = "matrix",
                                        [CDNA_LDS] = "LDS",
                                        [CDNA_VMEM] = "memory"};
    return arena_format(arena,
                        "the %s instruction at 0x%" PRIx64 " needs %d wait state%s after the %s "
                        "instruction at 0x%" PRIx64 ", and has %d",
                        units[hazard->second->unit], hazard->second->address, hazard->needed,
                        hazard->needed == 1 ? "" : "s", units[hazard->first->unit],
                        hazard->first->address, hazard->found);
}

/* Every function is checked, since a kernel may come with others that prepare or finish its work.
 */
static const char *read_machine_code(Arena *arena, const Target *target, const char *kernel,
                                     const ckrt_object *object, Reading *reading) {
    Arena scratch = {0};
    const char *fault = NULL;
    bool found = false;
    ElfSymbol symbol;
    for (size_t cursor = 0;
         !fault && elf_next_symbol((Bytes){object->bytes, object->size}, &cursor, &symbol);) {
        CdnaFunction function;
        Hazard hazard;
        arena_reset(&scratch);
        if (!symbol.is_function || (fault = cdna_decode(&scratch, target, &symbol, &function))) {
            continue;
        }
        if (!reading->hazard && hazards_find(&function, &hazard)) {
            reading->hazard = describe_hazard(arena, &hazard);
        }
        if (strcmp(symbol.name, kernel) == 0) {
            reading->loop = main_loop_count(&function);
            found = true;
        }
    }
    fault = fault ? arena_format(arena, "%s", fault) : found ? NULL : "it has no such function";
    arena_free(&scratch);
    return fault;
}

const char *reading_take(Arena *arena, const TargetPlan *target, size_t index,
                         const ckrt_object *object, Reading *reading) {
    const ckrt_api api = target->table->api;
    const char *name = plan_kernel_name(target, index);
    Footprint footprint;
    *reading = (Reading){0};
    if (!build_read_resources(api, object, &reading->resources) ||
        !build_read_footprint(api, object, name, &footprint)) {
        return "it has no record of the kernel's registers";
    }
    if (index < target->kernel_count) {
        reading->occupancy = occupancy_of(target->kernels[index], footprint);
    }
    /* RDNA has no accumulation registers to move between, and counts no wait states. */
    return api == CKRT_API_HIP && !target->target->isa.rdna
               ? read_machine_code(arena, target->target, name, object, reading)
               : NULL;
}

/* Where accumulators have registers of their own, scaling partial sums takes moves in any kernel.
 * A fallback is not chosen for its speed. */
static bool has_stray_moves(const Plan *plan, const Reading *reading) {
    return reading->loop.accumulator_moves > 0 && !plan->choices.fallback &&
           !(plan->target->separate_accumulators && plan->memory.promotes);
}

static const char *describe_spill(Arena *arena, const Resources *resources) {
    return resources->spilled_registers > 0
               ? arena_format(arena, "it spills %d registers, with %d bytes of scratch",
                              resources->spilled_registers, resources->scratch_bytes)
               : arena_format(arena, "it spills to %d bytes of scratch", resources->scratch_bytes);
}

/* A move takes the vector ALU for one pass, and is charged as if none of that were hidden. */
Finding reading_judge(Arena *arena, const Plan *plan, const Reading *reading) {
    const Resources *resources = &reading->resources;
    const MainLoop *loop = &reading->loop;
    if (reading->hazard) {
        return (Finding){plan, reading->hazard, FINDINGS_WRONG, false};
    }
    if (reading_spills(reading)) {
        return (Finding){plan, describe_spill(arena, resources),
                         SPILL_PENALTY + SPILL_PENALTY_PER_KB * resources->scratch_bytes / 1024,
                         false};
    }
    if (has_stray_moves(plan, reading)) {
        return (Finding){
            plan,
            arena_format(arena, "its main loop has %d accumulator moves for %d matrix instructions",
                         loop->accumulator_moves, loop->matrix_instructions),
            1 + (double)loop->accumulator_moves / loop->matrix_passes, true};
    }
    return (Finding){plan, NULL, 1, false};
}
