#include "device/run.h"

#include "base/memory.h"
#include "base/progress.h"
#include "device/format.h"
#include "device/operands.h"
#include "dispatch/kernel.h"

#include <stdlib.h>
#include <string.h>

typedef struct Run {
    const RunRequest *request;
    DeviceContext context;
    Stage stage;
    const ckrt_kernel *kernel;
    ckrt_geometry geometry;
} Run;

static ckrt_status launch_and_wait(Run *run) {
    const ckrt_status status =
        ckrt_launch(run->context.library, run->request->operation, &run->stage.call, NULL);
    return status != CKRT_OK ? status : device_finish(&run->context.device);
}

/* Simulating may take minutes, so it goes a share of the workgroups at a time. */
static ckrt_status simulate(Run *run) {
    const size_t launches = 100;
    Device *device = &run->context.device;
    const size_t total = run->geometry.workgroups;
    const size_t share = total / launches + 4 * (size_t)run->context.jobs;
    uint64_t *workgroups = ARENA_NEW(run->request->context.arena, uint64_t, share);
    Progress progress = progress_start(run->request->context.diag->stream);
    ckrt_status status = CKRT_OK;
    for (size_t done = 0; status == CKRT_OK && done < total;) {
        size_t count = 0;
        progress_show(&progress, "simulating", done, total, "workgroups");
        while (count < share && done < total) {
            workgroups[count++] = done++;
        }
        status = device_select_workgroups(device, NULL, workgroups, count);
        status = status != CKRT_OK ? status : launch_and_wait(run);
    }
    progress_clear(&progress);
    device_select_workgroups(device, NULL, NULL, 0);
    return status;
}

/* Workgroups that share tiles or totals need one launch. The driver calls stay on this thread. */
static ckrt_status launch(Run *run) {
    if (run->context.device.ckrt.simulated && run->stage.call.workspace_bytes == 0 &&
        !ckrt_has_totals(run->kernel)) {
        return simulate(run);
    }
    Ticker ticker;
    ticker_start(&ticker, run->request->context.diag->stream, run->kernel->name);
    const ckrt_status status = launch_and_wait(run);
    ticker_stop(&ticker);
    return status;
}

static void write_rows(const Buffer *buffer, const unsigned char *image, int64_t plane,
                       const ElementType *type, Text *file) {
    const Tensor *tensor = buffer->layout.tensor;
    const size_t row_bytes = (size_t)format_bytes(type, tensor->columns);
    char *row = memory_resize(NULL, row_bytes);
    for (int64_t m = 0; m < tensor->rows; ++m) {
        for (int64_t n = 0; n < tensor->columns; ++n) {
            double value;
            format_load(tensor->type,
                        image + buffer_line(buffer, plane, tensor->column_major ? n : m),
                        tensor->column_major ? m : n, 1, &value);
            format_put(type, row, n, format_encode(type, value));
        }
        text_append(file, row, row_bytes);
    }
    free(row);
}

static ckrt_status write_output(const Run *run, uint32_t operand, Text *file) {
    const Arrays *arrays = run->request->arrays;
    const Tensor *tensor = &arrays->tensors[operand];
    const Buffer *buffer = &run->stage.buffers[operand];
    const ElementType *type = type_get(!tensor->type->exponent_bits ? TYPE_I32
                                       : tensor->type->bits == 64   ? TYPE_F64
                                                                    : TYPE_F32);
    const bool total = tensor->purpose == FOR_TOTAL;
    int64_t shape[3];
    int rank = 0;
    if (arrays->batched || (arrays->problem->grouped && tensor->has_planes)) {
        shape[rank++] = arrays->batch;
    }
    if (!total || tensor->total == INPUT_ROW_SUMS) {
        shape[rank++] = tensor->rows;
    }
    if (!total || tensor->total == INPUT_COLUMN_SUMS) {
        shape[rank++] = tensor->columns;
    }
    npy_write_header(run->request->context.arena, type, shape, rank, file);
    if (arrays->batch == 0 || tensor->rows == 0 || tensor->columns == 0) {
        return CKRT_OK;
    }
    unsigned char *image = NULL;
    const ckrt_status status = buffer_fetch(buffer, &image);
    for (int64_t plane = 0; status == CKRT_OK && plane < tensor->planes; ++plane) {
        write_rows(buffer, image, plane, type, file);
    }
    return status;
}

static Status fail(const Run *run, const char *what, Status status) {
    diag_error(run->request->context.diag, NOWHERE, "%s: %s", what, ckrt_last_error());
    return status;
}

static ckrt_status place_operands(Run *run, uint32_t kernel) {
    Stage *stage = &run->stage;
    const uint32_t cus = run->context.device.ckrt.cus;
    const Case test = case_dispatched(stage->test, stage->operation, kernel, cus);
    ckrt_status status = stage_open(stage);
    memcpy(stage->call.scalars, run->request->scalars, sizeof stage->call.scalars);
    if (status == CKRT_OK) {
        status = case_cover(&test, stage->operation, run->kernel, cus, &run->geometry);
    }
    return status != CKRT_OK
               ? status
               : stage_set_workspace(stage, ckrt_workspace_bytes(run->kernel, &run->geometry), 0);
}

static bool has_result(const Arrays *arrays) {
    bool found = false;
    for (uint32_t i = 0; i < arrays->problem->operand_count; ++i) {
        const Tensor *tensor = &arrays->tensors[i];
        found |= tensor->written && tensor->rows > 0 && tensor->columns > 0;
    }
    return found && arrays->batch > 0;
}

static Status compute(Run *run, RunResult *result) {
    const RunRequest *request = run->request;
    const Arrays *arrays = request->arrays;
    const ckrt_device *device = &run->context.device.ckrt;
    uint32_t kernel = 0;
    result->device = arena_format(request->context.arena, "%s", device->name);
    if (!context_dispatch(&request->context, request->target, request->operation, &arrays->test,
                          device->cus, &kernel)) {
        return STATUS_BAD_INPUT;
    }
    run->kernel = &request->target->kernels[kernel]->entry;
    if (has_result(arrays)) {
        result->kernel = run->kernel->name;
        ContextRequest only = request->context;
        only.only = &request->target->kernels[kernel];
        only.only_count = 1;
        const Status status = context_load(&only, &run->context);
        if (status != STATUS_DONE) {
            return status;
        }
        if (place_operands(run, kernel) != CKRT_OK) {
            return fail(run, "cannot place the arrays", STATUS_NO_TOOL);
        }
        if (launch(run) != CKRT_OK) {
            return fail(run, result->kernel, STATUS_WRONG);
        }
    }
    for (uint32_t i = 0; i < arrays->problem->operand_count; ++i) {
        if (arrays->tensors[i].written && write_output(run, i, &result->files[i]) != CKRT_OK) {
            return fail(run, "cannot fetch the result", STATUS_NO_TOOL);
        }
    }
    return STATUS_DONE;
}

Status run_operation(const RunRequest *request, RunResult *result) {
    RunRequest own = *request; /* it follows the settled plan */
    *result = (RunResult){0};
    Run run = {.request = &own,
               .stage = {.context = &run.context,
                         .test = &request->arrays->test,
                         .supply = arrays_supply(request->arrays),
                         .bare_inputs = true}};
    memcpy(run.stage.tensors, request->arrays->tensors, sizeof run.stage.tensors);
    Status status = context_open_device(&request->context, request->target, &run.context);
    if (status == STATUS_DONE) {
        status = has_result(own.arrays) ? context_settle(&own.context, &run.context) : status;
        own.target = run.context.plan;
        run.stage.operation = &own.target->operations[own.operation];
        status = status == STATUS_DONE ? compute(&run, result) : status;
        stage_close(&run.stage);
        context_close(&run.context);
    }
    if (run.context.missing) {
        diag_error(request->context.diag, NOWHERE, "cannot run on %s: %s",
                   request->target->target->name, run.context.missing);
    }
    return status;
}
