#include "build/reading.h"

#include "jit/readback.h"
#include "plan/passes.h"

#include <string.h>

/* A spill makes a kernel up to about twice as slow. Its penalty is well above that, so that a
 * kernel that spills is a last resort, and it grows so that the smaller spill is the one that is
 * kept. */
static const double SPILL_PENALTY = 4, SPILL_PENALTY_PER_KB = 4;
static const double SERIAL_PENALTY = 2;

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

typedef struct LoopSearch {
    const char *kernel;
    MainLoop *loop;
    bool found;
} LoopSearch;

static void count_loop(const ckrt_cdna_function *function, void *context) {
    LoopSearch *search = context;
    if (strcmp(function->name, search->kernel) == 0) {
        *search->loop = main_loop_count(function);
        search->found = true;
    }
}

static const char *read_machine_code(Arena *arena, const ckrt_target *target, const char *kernel,
                                     const ckrt_object *object, Reading *reading) {
    LoopSearch search = {kernel, &reading->loop, false};
    ckrt_readback readback = {
        .generation = (int)target->cdna_generation, .visit = count_loop, .context = &search};
    if (ckrt_read_back(object, &readback) != CKRT_OK) {
        return arena_format(arena, "%s", ckrt_last_error());
    }
    reading->hazard = *readback.gap ? arena_format(arena, "%s", readback.gap) : NULL;
    return search.found ? NULL : "it has no such function";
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
    reading->serialised = strstr(ckrt_object_log(object), "instructions are serialized") != NULL;
    if (index < target->kernel_count) {
        reading->occupancy = occupancy_of(target->kernels[index], footprint);
    }
    /* RDNA has no accumulation registers to move between, and counts no wait states. */
    return target->table->cdna_generation != 0
               ? read_machine_code(arena, target->table, name, object, reading)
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
    if (reading->serialised) {
        return (Finding){plan, "ptxas has it wait for each wgmma", SERIAL_PENALTY, false};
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
