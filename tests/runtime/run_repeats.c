/* run_repeats CONFIG ARCH REPEATS MxNxK...: each kernel that shares tiles gives the same bits on
 * two streams at once, launched directly and replayed from graphs. The first result is held to the
 * reference, and every later one to the first. Exits with 1 if any differs. */
#include "check/cases.h"
#include "check/stopwatch.h"
#include "check/trial.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LANES = 2, LAUNCHES_IN_A_ROW = 2, REFERENCE_BUDGET = 2000000000 };

/* A stream, with operands and a workspace of its own. */
typedef struct Lane {
    Trial trial;
    void *stream;
    Runner runner;
    unsigned char *first, *latest; /* C */
} Lane;

typedef struct Course {
    Arena arena;
    Rig *rig;
    Lane lanes[LANES];
} Course;

static size_t bytes_of_c(const Lane *lane) {
    const Buffer *c = &lane->trial.stage.buffers[CKRT_C];
    return (size_t)(c->allocated_bytes - ((char *)c->address - (char *)c->allocation));
}

static ckrt_status fetch_c(Device *device, const Lane *lane, unsigned char *to) {
    return DEVICE_CALL(device, download, to, lane->trial.stage.buffers[CKRT_C].address,
                       bytes_of_c(lane));
}

static ckrt_status enqueue(void *context, int index) {
    (void)index;
    const Lane *lane = context;
    const Trial *trial = &lane->trial;
    return ckrt_launch_kernel(trial->stage.rig->library, trial->spec.operation, trial->spec.kernel,
                              &trial->stage.call, lane->stream);
}

static ckrt_status start_lane(Course *course, Lane *lane, const TrialSpec *spec) {
    Device *device = &course->rig->device;
    ckrt_status status = stopwatch_open(device);
    lane->stream = device->stream;
    if (trial_begin(&lane->trial, course->rig, &course->arena, spec) != VERDICT_RIGHT ||
        trial_launch(&lane->trial) != VERDICT_RIGHT ||
        trial_check_output(&lane->trial) != VERDICT_RIGHT) {
        return ckrt_fail(CKRT_DRIVER_FAILED, "%s", lane->trial.message);
    }
    lane->first = arena_alloc(&course->arena, bytes_of_c(lane), 1);
    lane->latest = arena_alloc(&course->arena, bytes_of_c(lane), 1);
    status = status == CKRT_OK ? fetch_c(device, lane, lane->first) : status;
    return status == CKRT_OK
               ? stopwatch_capture(device, enqueue, lane, LAUNCHES_IN_A_ROW, &lane->runner)
               : status;
}

static void end_lane(Device *device, Lane *lane) {
    device->stream = lane->stream;
    stopwatch_release(device, &lane->runner);
    trial_end(&lane->trial);
    stopwatch_close(device);
}

/* C is poisoned first; the workspace keeps what the last launch left. */
static ckrt_status repeat_once(Course *course, bool replay) {
    Device *device = &course->rig->device;
    Lane *lanes = course->lanes;
    ckrt_status status = CKRT_OK;
    for (int i = 0; status == CKRT_OK && i < LANES; ++i) {
        status = stage_reset(&lanes[i].trial.stage);
    }
    for (int i = 0; status == CKRT_OK && i < LANES * (replay ? 1 : LAUNCHES_IN_A_ROW); ++i) {
        Lane *lane = &lanes[i % LANES];
        status = replay ? DEVICE_CALL(device, replay, lane->runner.replay, lane->stream)
                        : enqueue(lane, 0);
    }
    for (int i = 0; status == CKRT_OK && i < LANES; ++i) {
        device->stream = lanes[i].stream;
        status = device_finish(device);
        status = status == CKRT_OK ? fetch_c(device, &lanes[i], lanes[i].latest) : status;
        if (status == CKRT_OK && memcmp(lanes[0].first, lanes[i].latest, bytes_of_c(lanes)) != 0) {
            status = ckrt_fail(CKRT_DRIVER_FAILED, "other bits on stream %d, %s", i,
                               replay ? "replayed" : "launched directly");
        }
    }
    return status;
}

static bool run_course(Rig *rig, const TrialSpec *spec, long repeats) {
    Course *course = calloc(1, sizeof *course);
    if (!course) {
        return false;
    }
    course->rig = rig;
    ckrt_status status = CKRT_OK;
    for (int i = 0; status == CKRT_OK && i < LANES; ++i) {
        status = start_lane(course, &course->lanes[i], spec);
    }
    for (long i = 0; status == CKRT_OK && i < 2 * repeats; ++i) {
        status = repeat_once(course, i % 2 != 0);
    }
    printf("%s\n", status == CKRT_OK ? "the same bits" : ckrt_last_error());
    for (int i = 0; i < LANES; ++i) {
        end_lane(&rig->device, &course->lanes[i]);
    }
    arena_free(&course->arena);
    free(course);
    return status == CKRT_OK;
}

typedef struct Tally {
    int same, failed;
} Tally;

static void run_shape(Arena *arena, Rig *rig, uint32_t operation, const Shape *shape, long repeats,
                      Tally *tally) {
    const OperationPlan *plan = &rig->plan->operations[operation];
    for (uint32_t i = 0; i < plan->table->kernel_count; ++i) {
        const TrialSpec spec = {.operation = operation,
                                .kernel = plan->table->kernels[i],
                                .test = case_of_shape(arena, plan->problem, shape),
                                .pass = PASS_RANDOM,
                                .budget = REFERENCE_BUDGET};
        const ckrt_kernel *kernel = &rig->plan->table->kernels[spec.kernel];
        const ckrt_size size = problem_size(plan->problem, shape->extent);
        const ckrt_geometry geometry = ckrt_cover(kernel, &size, rig->device.ckrt.cus);
        ckrt_problem dense;
        if (geometry.whole == geometry.count ||
            kernel->sharing.reduction == CKRT_REDUCE_UNORDERED ||
            plan_dense_problem(plan->table, shape, &dense) != CKRT_OK ||
            !ckrt_accepts(plan->table, kernel, &dense, NULL, 0)) {
            continue;
        }
        printf("%s, %s, %" PRIu32 " workgroups: ", kernel->name, shape_spell(arena, shape),
               geometry.workgroups);
        ++*(run_course(rig, &spec, repeats) ? &tally->same : &tally->failed);
    }
}

static bool read_shape(const char *text, Shape *shape) {
    for (int dim = 0; dim < CKRT_DIMS; ++dim) {
        char *end = NULL;
        shape->extent[dim] = strtoll(text, &end, 10);
        if (shape->extent[dim] <= 0 || *end != (dim == CKRT_K ? '\0' : 'x')) {
            return false;
        }
        text = end + 1;
    }
    return true;
}

static Status run_target(const RigRequest *request, const TargetPlan *target, long repeats,
                         char **shapes) {
    Rig rig;
    const Status status = rig_open(request, target, &rig);
    if (status != STATUS_DONE) {
        fprintf(stderr, "%s\n", rig.missing ? rig.missing : "cannot load the kernels");
        return status;
    }
    Tally tally = {0};
    for (; *shapes; ++shapes) {
        Shape shape;
        if (!read_shape(*shapes, &shape)) {
            fprintf(stderr, "'%s' is not MxNxK\n", *shapes);
            ++tally.failed;
            break;
        }
        for (uint32_t i = 0; i < request->plan->table.operation_count; ++i) {
            run_shape(request->arena, &rig, i, &shape, repeats, &tally);
        }
    }
    printf("%d the same and %d not, over %ld direct repeats and %ld replays on each of %d streams, "
           "on %s\n",
           tally.same, tally.failed, repeats, repeats, LANES, rig.device.ckrt.name);
    rig_close(&rig);
    return tally.same > 0 && tally.failed == 0 ? STATUS_DONE : STATUS_WRONG;
}

int main(int argc, char **argv) {
    const long repeats = argc > 4 ? strtol(argv[3], NULL, 10) : 0;
    if (repeats <= 0) {
        fprintf(stderr, "usage: %s CONFIG ARCH REPEATS MxNxK...\n", argv[0]);
        return STATUS_BAD_INPUT;
    }
    Arena arena = {0};
    Diagnostics diag = {.stream = stderr};
    const LibraryPlan *plan = plan_library(&arena, config_load(&arena, argv[1], &diag), &diag);
    const RigRequest request = {
        .arena = &arena, .diag = &diag, .plan = plan, .program = argv[0], .jobs = 2};
    const TargetPlan *target = NULL;
    for (size_t i = 0; i < plan->target_count; ++i) {
        target = strcmp(plan->targets[i].target->name, argv[2]) == 0 ? &plan->targets[i] : target;
    }
    if (!target) {
        diag_error(&diag, NOWHERE, "%s does not list %s", argv[1], argv[2]);
    }
    const Status status = target && diag.errors == 0
                              ? run_target(&request, target, repeats, argv + 4)
                              : STATUS_BAD_INPUT;
    arena_free(&arena);
    return (int)status;
}
