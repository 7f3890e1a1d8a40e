/* bench_launch CONFIG: the CPU time of ckrt_launch() over a config's shapes, on a driver that only
 * records the launch. Exits with 1 if it misses the target. */
#include "search/library.h"
#include "setup.h"

#include <math.h>
#include <string.h>
#include <time.h>

#define TARGET_NANOSECONDS 1000.0

enum { LAPS = 200, ROUNDS = 100, MOCK_DEVICE = 1, GROUPS = 256 };

static double cpu_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static ckrt_status open_on_mock(Arena *arena, const LibraryPlan *plan, const TargetPlan *target,
                                ckrt_library **library) {
    static const unsigned char object[65] = {0x7f, 'E', 'L', 'F', 2};
    ckrt_code *objects = ARENA_NEW(arena, ckrt_code, target->table->kernel_count);
    for (size_t i = 0; i < target->table->kernel_count; ++i) {
        objects[i] = (ckrt_code){
            target->table->arch, target->table->kernels[i].name, 0, object, sizeof object, NULL};
    }
    ckrt_options options = {
        .size = sizeof options,
        .driver = target->table->api == CKRT_API_HIP ? MOCK_ROCM6 : MOCK_CUDA,
    };
    return ckrt_open(&plan->table, &(ckrt_code_list){objects, target->table->kernel_count},
                     MOCK_DEVICE, &options, library);
}

/* Each tensor has a terabyte to itself, and the workspace comes last. */
static ckrt_problem call_of(const ckrt_operation *table, const Shape *shape) {
    const uintptr_t room = (uintptr_t)1 << 40;
    ckrt_problem problem = {.batch = table->grouped ? GROUPS : 1,
                            .fp8_form = table->fp8_form,
                            .workspace = (void *)(room * (CKRT_MAX_OPERANDS + 1)),
                            .workspace_bytes = room};
    memcpy(problem.extent, shape->extent, sizeof problem.extent);
    for (size_t i = 0; i < table->operand_count; ++i) {
        problem.tensors[i].data = (const void *)(room * (i + 1));
        problem.tensors[i].stride = (int64_t)(room / GROUPS / sizeof(double));
    }
    for (size_t i = 0; i < table->scalar_count; ++i) {
        problem.scalars[i] = 1;
    }
    return problem;
}

/* Makes a row-major A and C two column slices of one buffer, which takes the exact test of overlap.
 */
static void slice_one_buffer(const ckrt_operation *table, ckrt_problem *problem) {
    const int64_t pitch_bytes = 1 << 20;
    const ckrt_operand *a = &table->operands[CKRT_A];
    const ckrt_operand *c = &table->operands[CKRT_C];
    if (a->form == CKRT_FORM_MATRIX && a->outer == CKRT_M && c->outer == CKRT_M) {
        ckrt_tensor *tensors = problem->tensors;
        tensors[CKRT_A].ld = pitch_bytes * 8 / a->element_bits;
        tensors[CKRT_C].ld = pitch_bytes * 8 / c->element_bits;
        tensors[CKRT_C].data =
            (const void *)((uintptr_t)tensors[CKRT_A].data + (uintptr_t)pitch_bytes / 2);
    }
}

/* Negative after an error. */
static double time_shape(ckrt_library *library, uint32_t operation, const ckrt_operation *table,
                         const Shape *shape, bool sliced) {
    ckrt_problem problem = call_of(table, shape);
    if (sliced) {
        slice_one_buffer(table, &problem);
    }
    const double start = cpu_nanoseconds();
    for (int round = 0; round < ROUNDS; ++round) {
        if (ckrt_launch(library, operation, &problem, NULL) != CKRT_OK) {
            return -1;
        }
    }
    return (cpu_nanoseconds() - start) / ROUNDS;
}

/* Of the slowest shape. Each has its quickest lap, which other programs disturbed least. */
static double time_operation(Arena *arena, ckrt_library *library, const TargetPlan *target,
                             uint32_t index, bool sliced) {
    const OperationPlan *operation = &target->operations[index];
    size_t count = 0;
    const Shape *shapes =
        plan_sample_shapes(arena, target, operation, (uint32_t)target->target->cus, &count);
    double *least = ARENA_NEW(arena, double, count);
    double worst = 0;
    for (size_t turn = 0; turn < LAPS * count; ++turn) {
        const size_t i = turn % count;
        const double nanoseconds = time_shape(library, index, operation->table, &shapes[i], sliced);
        if (nanoseconds < 0) {
            return nanoseconds;
        }
        least[i] = turn < count ? nanoseconds : fmin(least[i], nanoseconds);
        worst = turn / count == LAPS - 1 ? fmax(worst, least[i]) : worst;
    }
    return worst;
}

static bool bench_target(Arena *arena, const LibraryPlan *plan, const TargetPlan *target,
                         bool sliced) {
    ckrt_library *library = NULL;
    bool sound = open_on_mock(arena, plan, target, &library) == CKRT_OK;
    double worst = 0;
    for (uint32_t i = 0; sound && i < plan->table.operation_count; ++i) {
        const double nanoseconds = time_operation(arena, library, target, i, sliced);
        worst = fmax(worst, nanoseconds);
        sound = nanoseconds >= 0;
    }
    ckrt_close(library);
    if (!sound) {
        fprintf(stderr, "%s\n", ckrt_last_error());
        return false;
    }
    printf("%s, %s: the slowest shape takes %.0f ns a launch; the target is %.0f\n",
           target->table->arch, sliced ? "A and C in one buffer" : "tensors apart", worst,
           TARGET_NANOSECONDS);
    return worst > 0 && worst < TARGET_NANOSECONDS;
}

/* The mean over sizes that the library has not met, for the operation where that is most. */
static double time_first_calls(Arena *arena, ckrt_library *library, const TargetPlan *target,
                               uint32_t operations) {
    enum { SIZES = 1000, STEP = 7 };
    double worst = 0;
    for (uint32_t index = 0; index < operations; ++index) {
        const OperationPlan *operation = &target->operations[index];
        size_t count = 0;
        ckrt_problem problem =
            call_of(operation->table, plan_sample_shapes(arena, target, operation,
                                                         (uint32_t)target->target->cus, &count));
        const double start = cpu_nanoseconds();
        for (int i = 0; i < SIZES; ++i) {
            problem.extent[CKRT_M] = 1 + (int64_t)i * STEP;
            if (ckrt_launch(library, index, &problem, NULL) != CKRT_OK) {
                return -1;
            }
        }
        worst = fmax(worst, (cpu_nanoseconds() - start) / SIZES);
    }
    return worst;
}

static bool bench_first_calls(Arena *arena, const LibraryPlan *plan, const TargetPlan *target) {
    enum { OPENINGS = 10 };
    double least = INFINITY;
    for (int i = 0; i < OPENINGS && least >= 0; ++i) {
        ckrt_library *library = NULL;
        least =
            open_on_mock(arena, plan, target, &library) == CKRT_OK
                ? fmin(least, time_first_calls(arena, library, target, plan->table.operation_count))
                : -1;
        ckrt_close(library);
    }
    if (least < 0) {
        fprintf(stderr, "%s\n", ckrt_last_error());
        return false;
    }
    printf("%s: the first call with an M takes %.0f ns\n", target->table->arch, least);
    return true;
}

static Status bench_targets(ContextRequest *request, char **argv) {
    (void)argv;
    const LibraryPlan *plan = request->plan;
    bool met = true;
    for (size_t i = 0; i < plan->target_count; ++i) {
        /* The archs of the mocks' devices. */
        const char *arch = plan->targets[i].table->arch;
        if (strcmp(arch, "gfx942") == 0 || strcmp(arch, "sm_90a") == 0) {
            met = bench_target(request->arena, plan, &plan->targets[i], false) && met;
            met = bench_target(request->arena, plan, &plan->targets[i], true) && met;
            met = bench_first_calls(request->arena, plan, &plan->targets[i]) && met;
        }
    }
    return met ? STATUS_DONE : STATUS_WRONG;
}

int main(int argc, char **argv) {
    return bench_main(argc, argv, "CONFIG", 1, 1, bench_targets);
}
