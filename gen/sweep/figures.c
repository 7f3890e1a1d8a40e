#include "sweep/figures.h"

#include "device/case_text.h"
#include "device/inspect.h"
#include "device/stopwatch.h"
#include "device/tensor.h"

#include <math.h>

enum { USUAL_EXTENT = 4096 };

static double volume(const Shape *shape) {
    const int64_t *extent = shape->extent;
    return (double)extent[CKRT_M] * (double)extent[CKRT_N] * (double)extent[CKRT_K];
}

static Shape largest_listed(const Operation *operation) {
    Shape largest = {.extent = {0}};
    for (size_t i = 0; i < operation->shape_count; ++i) {
        const ShapeRange *range = &operation->shapes[i];
        const Shape shape = {.extent = {range->m.last, range->n.last, range->k.last}};
        largest = volume(&shape) > volume(&largest) ? shape : largest;
    }
    return largest;
}

Yardstick figures_model(const SuiteRequest *request, const TargetPlan *plan, Unit unit,
                        uint32_t cus, Entry *entry) {
    const OperationPlan *operation = &plan->operations[unit.operation];
    Shape shapes[3] = {[1] = largest_listed(operation->operation)};
    if (request->shape_count > 0) {
        shapes[0] = request->shapes[0];
    }
    for (int dim = 0; dim < CKRT_DIMS; ++dim) {
        const int64_t fixed = operation->problem->fixed[dim];
        shapes[2].extent[dim] = fixed ? fixed : USUAL_EXTENT;
    }
    for (const Shape *shape = shapes; shape < shapes + COUNT_OF(shapes); ++shape) {
        const Case test = case_of_shape(request->context.arena, operation->problem, shape);
        ckrt_problem call;
        uint32_t kernel = unit.kernel;
        if (volume(shape) > 0 && case_resolve(&test, operation, &call) == CKRT_OK &&
            (unit.dispatch
                 ? ckrt_select(plan->table, operation->table, &call, cus, &kernel) == CKRT_OK
                 : ckrt_accepts(operation->table, &plan->table->kernels[kernel], &call, NULL, 0))) {
            const ckrt_size size = ckrt_size_of(operation->table, &call);
            const ckrt_kernel *row = &plan->table->kernels[kernel];
            const ckrt_geometry geometry = ckrt_cover(row, &size, cus);
            const double flops = case_flops(&test, operation->problem);
            entry->speed_shape = shape_spell(request->context.arena, shape);
            entry->modelled_flops_per_cycle =
                round(flops / fmax(ckrt_cycles(row, &size, cus), 1) * 1000) / 1000;
            return (Yardstick){.found = true,
                               .test = test,
                               .flops = flops,
                               .operation = unit.operation,
                               .timing = {.kernel = kernel,
                                          .splits = geometry.splits,
                                          .workspace_bytes = ckrt_workspace_bytes(row, &geometry)}};
        }
    }
    return (Yardstick){0};
}

void figures_count(const ContextRequest *request, const DeviceContext *context, uint32_t kernel,
                   Entry *entry) {
    const BuiltKernel *built = &context->built->kernels[kernel];
    entry->registers = built->reading.resources.registers;
    entry->spilled_registers = built->reading.resources.spilled_registers;
    entry->scratch_bytes = built->reading.resources.scratch_bytes;
    if (context->device.ckrt.api != CKRT_API_HIP) {
        return;
    }
    Diagnostics unheard = {0}; /* without cksim, the loop is not counted */
    const Inspection inspection = inspect_image(&(InspectRequest){.arena = request->arena,
                                                                  .diag = &unheard,
                                                                  .program = request->program,
                                                                  .path = entry->name,
                                                                  .image = built->code->bytes,
                                                                  .bytes = built->code->size,
                                                                  .kernel = entry->name});
    if (inspection.count == 1) {
        entry->loop_instructions = (int64_t)inspection.kernels[0].loop.instructions;
        entry->loop_matrix_cycles = (int64_t)inspection.kernels[0].loop.matrix_cycles;
    }
}

static Status benchmark_on_gpu(const ContextRequest *request, DeviceContext *context,
                               Benchmark *benchmark) {
    static const BenchmarkLimits limits = {
        .seconds = 0.1, .rotated_bytes = 256e6, .replay_us = 1500};
    if (stopwatch_open(&context->device) != CKRT_OK) {
        diag_error(request->diag, NOWHERE, "cannot time: %s", ckrt_last_error());
        return STATUS_NO_TOOL;
    }
    const Status status = benchmark_run(request, context, NULL, limits, benchmark);
    stopwatch_close(&context->device);
    return status;
}

Status figures_time(const ContextRequest *request, DeviceContext *context,
                    const Yardstick *yardstick, Entry *entry) {
    const bool simulated = context->device.ckrt.simulated;
    if (simulated && !context->plan->target->timed) {
        return STATUS_DONE;
    }
    Timing timing = yardstick->timing;
    Benchmark benchmark = {.operation = yardstick->operation,
                           .test = yardstick->test,
                           .ours = &timing,
                           .our_count = 1};
    const Status status =
        (simulated ? benchmark_model : benchmark_on_gpu)(request, context, &benchmark);
    if (timing.fault) {
        diag_error(request->diag, NOWHERE, "while timing %s: %s", entry->speed_shape, timing.fault);
    }
    *(simulated ? &entry->modelled_tflops : &entry->measured_tflops) =
        timing.us > 0 ? yardstick->flops / timing.us / 1e6 : 0;
    return status;
}
