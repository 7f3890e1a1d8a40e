#include "check/run.h"

#include "base/memory.h"
#include "check/buffer.h"
#include "check/format.h"
#include "check/progress.h"
#include "check/suites.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Rows and columns of the mathematical matrices. */
static const ckrt_dim axes[][2] = {
    [CKRT_A] = {CKRT_M, CKRT_K}, [CKRT_B] = {CKRT_K, CKRT_N}, [CKRT_C] = {CKRT_M, CKRT_N}};

typedef struct Run {
    const RunRequest *request;
    const Problem *problem;
    Rig rig;
    uint32_t kernel;
    ckrt_problem call;
    Buffer buffers[CKRT_MAX_OPERANDS];
} Run;

static bool find_shape(const RunRequest *request, Shape *shape) {
    const RigRequest *rig = &request->rig;
    const char *spelt[2];
    for (uint32_t i = CKRT_A; i <= CKRT_B; ++i) {
        const NpyArray *array = &request->inputs[i].array;
        spelt[i] = npy_spell_shape(rig->arena, array->shape, array->rank);
        if (array->rank != 2) {
            diag_error(rig->diag, NOWHERE, "%s: %s must be a matrix, but its shape is %s",
                       request->inputs[i].path, i == CKRT_A ? "a (MxK)" : "b (KxN)", spelt[i]);
            return false;
        }
    }
    const int64_t *a = request->inputs[CKRT_A].array.shape;
    const int64_t *b = request->inputs[CKRT_B].array.shape;
    if (a[1] != b[0]) {
        diag_error(rig->diag, NOWHERE, "a is %s, so b must have %" PRId64 " rows, but b is %s",
                   spelt[CKRT_A], a[1], spelt[CKRT_B]);
        if (a[1] == b[1]) {
            diag_note(rig->diag, NOWHERE, "b is KxN whatever `layout` says; save its transpose");
        }
        return false;
    }
    *shape = (Shape){{[CKRT_M] = a[0], [CKRT_N] = b[1], [CKRT_K] = a[1]}};
    return true;
}

typedef struct Conversion {
    const NpyArray *array;
    const BufferLayout *layout;
    int outer_axis;
    atomic_int_fast64_t *overflows;
} Conversion;

static void convert_line(const void *context, int64_t line, unsigned char *bytes) {
    const Conversion *conversion = context;
    const ElementType *type = conversion->layout->type;
    const int64_t *strides = conversion->array->strides;
    const int64_t start = line * strides[conversion->outer_axis];
    const double largest = format_largest(type);
    int64_t overflows = 0;
    for (int64_t i = 0; i < conversion->layout->inner; ++i) {
        const double value =
            npy_value(conversion->array, start + i * strides[1 - conversion->outer_axis]);
        format_put(type, bytes, i, format_encode(type, value));
        overflows +=
            isfinite(value) && (value > largest || value < -largest - !type->exponent_bits);
    }
    atomic_fetch_add(conversion->overflows, overflows);
}

static ckrt_status place_operand(Run *run, uint32_t index) {
    const ckrt_operand *operand = &run->problem->operands[index];
    const int64_t inner = run->call.extent[operand->inner];
    const BufferLayout layout = {.type = run->problem->types[index],
                                 .outer = run->call.extent[operand->outer],
                                 .inner = inner,
                                 .ld = inner,
                                 .output = operand->written};
    Buffer *buffer = &run->buffers[index];
    ckrt_status status = buffer_open(buffer, &run->rig.device, run->rig.jobs, &layout);
    run->call.tensors[index].data = buffer->address;
    atomic_int_fast64_t overflows = 0;
    const Conversion conversion = {&run->request->inputs[index].array, &layout,
                                   operand->outer == axes[index][1], &overflows};
    if (status == CKRT_OK && inner > 0) {
        status = buffer_fill(buffer, operand->written ? NULL : convert_line, &conversion);
    }
    if (atomic_load(&overflows) > 0) {
        diag_note(run->request->rig.diag, NOWHERE,
                  "%s: %" PRId64 " of its values lie beyond the largest %s, %g",
                  run->request->inputs[index].path, (int64_t)atomic_load(&overflows),
                  layout.type->name, format_largest(layout.type));
    }
    return status;
}

static ckrt_status launch_and_wait(Run *run) {
    const ckrt_status status =
        ckrt_launch(run->rig.library, run->request->operation, &run->call, NULL);
    return status != CKRT_OK ? status : device_finish(&run->rig.device);
}

/* Simulating may take minutes, so it goes a slice of the workgroups at a time. */
static ckrt_status simulate(Run *run) {
    const size_t slices = 100;
    Device *device = &run->rig.device;
    const ckrt_kernel *kernel = &run->rig.plan->kernels[run->kernel]->entry;
    const ckrt_size size =
        problem_size(run->rig.plan->kernels[run->kernel]->problem, run->call.extent);
    const size_t total = ckrt_cover(kernel, &size, device->ckrt.cus).workgroups;
    const size_t slice = total / slices + 4 * (size_t)run->rig.jobs;
    uint64_t *workgroups = ARENA_NEW(run->request->rig.arena, uint64_t, slice);
    Progress progress = progress_start(run->request->rig.diag->stream);
    ckrt_status status = CKRT_OK;
    for (size_t done = 0; status == CKRT_OK && done < total;) {
        size_t count = 0;
        progress_show(&progress, "simulating", done, total, "workgroups");
        while (count < slice && done < total) {
            workgroups[count++] = done++;
        }
        status = device_select_workgroups(device, workgroups, count);
        status = status != CKRT_OK ? status : launch_and_wait(run);
    }
    progress_clear(&progress);
    device_select_workgroups(device, NULL, 0);
    return status;
}

static void write_result(const Run *run, const unsigned char *image, Text *file) {
    const Buffer *buffer = &run->buffers[CKRT_C];
    const ElementType *stored = buffer->layout.type;
    const ElementType *type = type_get(!stored->exponent_bits ? TYPE_I32
                                       : stored->bits == 64   ? TYPE_F64
                                                              : TYPE_F32);
    const int64_t *extent = run->call.extent;
    const bool by_rows = run->problem->operands[CKRT_C].outer == CKRT_M;
    npy_write_header(run->request->rig.arena, type, extent, 2, file);
    if (extent[CKRT_M] == 0 || extent[CKRT_N] == 0) {
        return;
    }
    const size_t row_bytes = (size_t)format_bytes(type, extent[CKRT_N]);
    char *row = memory_resize(NULL, row_bytes);
    for (int64_t m = 0; m < extent[CKRT_M]; ++m) {
        for (int64_t n = 0; n < extent[CKRT_N]; ++n) {
            double value;
            format_load(stored, buffer_line(buffer, image, by_rows ? m : n), by_rows ? n : m, 1,
                        &value);
            format_put(type, row, n, format_encode(type, value));
        }
        text_append(file, row, row_bytes);
    }
    free(row);
}

static Status fail(const Run *run, const char *what, Status status) {
    diag_error(run->request->rig.diag, NOWHERE, "%s: %s", what, ckrt_last_error());
    return status;
}

static Status compute(Run *run, RunResult *result) {
    const RunRequest *request = run->request;
    const ckrt_device *device = &run->rig.device.ckrt;
    const unsigned char *image = NULL;
    result->device = arena_format(request->rig.arena, "%s", device->name);
    if (!suites_dispatch(&request->rig, request->target, request->operation,
                         &(Case){.shape = result->shape}, device->cus, &run->kernel)) {
        return STATUS_BAD_INPUT;
    }
    if (run->call.extent[CKRT_M] > 0 && run->call.extent[CKRT_N] > 0) {
        result->kernel = request->target->kernels[run->kernel]->entry.name;
        for (uint32_t i = 0; i < run->problem->operand_count; ++i) {
            if (place_operand(run, i) != CKRT_OK) {
                return fail(run, "cannot place the arrays", STATUS_NO_TOOL);
            }
        }
        if ((device->simulated ? simulate(run) : launch_and_wait(run)) != CKRT_OK) {
            return fail(run, result->kernel, STATUS_WRONG);
        }
        if (buffer_fetch(&run->buffers[CKRT_C], &image) != CKRT_OK) {
            return fail(run, "cannot fetch the result", STATUS_NO_TOOL);
        }
    }
    write_result(run, image, &result->file);
    return STATUS_DONE;
}

Status run_operation(const RunRequest *request, RunResult *result) {
    *result = (RunResult){0};
    if (!find_shape(request, &result->shape)) {
        return STATUS_BAD_INPUT;
    }
    Run run = {.request = request,
               .problem = request->target->operations[request->operation].problem};
    for (int dim = 0; dim < CKRT_DIMS; ++dim) {
        run.call.extent[dim] = result->shape.extent[dim];
    }
    Status status = rig_open(&request->rig, request->target, NULL, &run.rig);
    if (run.rig.missing) {
        diag_error(request->rig.diag, NOWHERE, "cannot run on %s: %s",
                   request->target->target->name, run.rig.missing);
    }
    if (status == STATUS_DONE) {
        status = compute(&run, result);
        for (size_t i = 0; i < COUNT_OF(run.buffers); ++i) {
            buffer_close(&run.buffers[i]);
        }
        rig_close(&run.rig);
    }
    return status;
}
