#include "verify/trial.h"

#include "base/random.h"
#include "verify/compare.h"
#include "verify/reference.h"
#include "verify/totals.h"

#include <math.h>
#include <string.h>

/* The exact pass has so few terms that, with no epilogue, a GPU's host can compare all of C. */
enum { EXACT_CHAIN_BUDGETS = 8 };

static Verdict judge(Trial *trial, ckrt_status status, Verdict failure) {
    if (status == CKRT_OK) {
        return VERDICT_RIGHT;
    }
    trial->message = arena_format(trial->arena, "%s", ckrt_last_error());
    return status == CKRT_NO_MEMORY ? VERDICT_NO_MEMORY : failure;
}

ckrt_status trial_status(const Trial *trial, Verdict verdict) {
    return verdict == VERDICT_RIGHT ? CKRT_OK : ckrt_fail(CKRT_DRIVER_FAILED, "%s", trial->message);
}

static const Plan *plan_of(const Trial *trial) {
    return trial->stage.context->plan->kernels[trial->spec.kernel];
}

static ckrt_status cover(const Trial *trial, ckrt_geometry *geometry) {
    const Stage *stage = &trial->stage;
    const uint32_t cus = stage->context->device.ckrt.cus;
    const Case test = trial->spec.dispatched
                          ? case_dispatched(stage->test, stage->operation, trial->spec.kernel, cus)
                          : *stage->test;
    return case_cover(&test, stage->operation, &plan_of(trial)->entry, cus, geometry);
}

static bool choose_sample(Trial *trial, const ckrt_geometry *geometry) {
    const TrialSpec *spec = &trial->spec;
    if (trial->stage.context->device.ckrt.simulated) {
        return sample_tiles(trial->arena, plan_of(trial), geometry, &trial->data,
                            spec->test.repeats ? INFINITY : spec->budget, &trial->sample);
    }
    const double exact_budget =
        trial->problem->epilogue.count ? EXACT_CHAIN_BUDGETS * spec->budget : INFINITY;
    trial->sample = sample_lattice(trial->arena, plan_of(trial), &trial->data,
                                   spec->pass == PASS_EXACT ? exact_budget : spec->budget);
    return true;
}

Verdict trial_begin(Trial *trial, DeviceContext *context, Arena *arena, const TrialSpec *spec) {
    const OperationPlan *operation =
        spec->stand_in ? spec->stand_in : &context->plan->operations[spec->operation];
    *trial = (Trial){.arena = arena, .spec = *spec, .problem = operation->problem};
    Stage *stage = &trial->stage;
    *stage = (Stage){.context = context,
                     .operation = operation,
                     .test = &trial->spec.test,
                     .supply = data_supply(&trial->data),
                     .bare_inputs = context->device.ckrt.simulated && spec->pass == PASS_RANDOM};
    trial->message = tensors_check(arena, trial->problem, stage->test);
    if (trial->message) {
        return VERDICT_NO_MEMORY;
    }
    tensors_describe(trial->problem, stage->test, stage->tensors);
    trial->data = data_make(arena, trial->problem, stage->test, stage->tensors, spec->pass);
    trial->error_rate = reference_error_rate(&trial->data, context->plan->target);
    ckrt_geometry geometry;
    if (judge(trial, cover(trial, &geometry), VERDICT_WRONG) != VERDICT_RIGHT) {
        return VERDICT_WRONG;
    }
    if (!choose_sample(trial, &geometry)) {
        trial->message = "the launch has a tile that its workgroups do not finish";
        return VERDICT_WRONG;
    }
    for (uint32_t i = 0; i < trial->problem->operand_count; ++i) {
        const bool whole = spec->whole_scales && stage->tensors[i].purpose == FOR_SCALE;
        stage->live[i] = whole ? (Live){0} : sample_live(arena, &trial->sample, &trial->data, i);
    }
    if (spec->weights && !trial->sample.partial) {
        weights_lend(spec->weights, spec->pass, stage);
    }
    const ckrt_status status = stage_open(stage);
    stage->call.cut_short = trial->sample.partial && spec->budget > 0;
    memcpy(stage->call.scalars, trial->data.scalars, sizeof stage->call.scalars);
    return judge(trial, status, VERDICT_DEVICE_FAILED);
}

void trial_end(Trial *trial) {
    stage_close(&trial->stage);
}

Verdict trial_reset(Trial *trial) {
    return judge(trial, stage_reset(&trial->stage), VERDICT_DEVICE_FAILED);
}

/* A workspace is out of line wherever C is. */
static ckrt_status give_workspace(Trial *trial) {
    Stage *stage = &trial->stage;
    ckrt_geometry geometry;
    const ckrt_status status = cover(trial, &geometry);
    return status != CKRT_OK
               ? status
               : stage_set_workspace(stage, ckrt_workspace_bytes(&plan_of(trial)->entry, &geometry),
                                     stage->tensors[CKRT_C].offset != 0);
}

ckrt_status trial_enqueue(const Trial *trial) {
    const TrialSpec *spec = &trial->spec;
    const ckrt_problem *call = &trial->stage.call;
    DeviceContext *context = trial->stage.context;
    void *stream = context->device.stream;
    return spec->dispatched
               ? ckrt_launch(context->library, spec->operation, call, stream)
               : ckrt_launch_kernel(context->library, spec->operation, spec->kernel, call, stream);
}

static ckrt_status launch_and_wait(Trial *trial) {
    const ckrt_status status = trial_enqueue(trial);
    return status != CKRT_OK ? status : device_finish(&trial->stage.context->device);
}

/* Some tiles make no total, so the launches that finish those are left out. */
static ckrt_status select_workgroups(Trial *trial) {
    static const uint64_t none[1];
    const Sample *sample = &trial->sample;
    Device *device = &trial->stage.context->device;
    const ckrt_kernel *kernel = &plan_of(trial)->entry;
    ckrt_status status =
        device_select_workgroups(device, kernel->name, sample->main.workgroups, sample->main.count);
    for (uint32_t i = 0; status == CKRT_OK && i < kernel->launch_count; ++i) {
        const ckrt_launch_row *row = &kernel->launches[i];
        const size_t count = row->unit == CKRT_UNIT_SHARED_TILE ? sample->sums.count : 0;
        if (row->unit == CKRT_UNIT_SHARED_TILE || row->unit > CKRT_UNIT_MATRIX) {
            status = device_select_workgroups(
                device, arena_format(trial->arena, "%s%s", kernel->name, row->suffix),
                count ? sample->sums.workgroups : none, count);
        }
    }
    return status;
}

Verdict trial_launch(Trial *trial) {
    Verdict verdict = judge(trial, give_workspace(trial), VERDICT_DEVICE_FAILED);
    if (verdict == VERDICT_RIGHT && trial->sample.partial) {
        verdict = judge(trial, select_workgroups(trial), VERDICT_DEVICE_FAILED);
    }
    if (verdict == VERDICT_RIGHT) {
        verdict = judge(trial, launch_and_wait(trial), VERDICT_WRONG);
    }
    if (trial->sample.partial) {
        device_select_workgroups(&trial->stage.context->device, NULL, NULL, 0);
    }
    return verdict;
}

/* Undoes what the launch was meant to write in some rows that are neighbours in the output too. */
static void restore_rows(const Trial *trial, uint32_t operand, const Region *region, int64_t row,
                         int64_t rows, unsigned char *image) {
    const Tensor *tensor = &trial->stage.tensors[operand];
    const int64_t plane = tensor_plane(tensor, region->plane);
    int64_t first[2];
    int64_t columns = 0;
    const int halves = region_columns(&trial->data, operand, region, first, &columns);
    for (int half = 0; half < halves; ++half) {
        for (int64_t i = 0; i < (tensor->column_major ? columns : rows); ++i) {
            stage_restore(&trial->stage,
                          tensor->column_major
                              ? (Stretch){operand, plane, first[half] + i, row, rows}
                              : (Stretch){operand, plane, row + i, first[half], columns},
                          image);
        }
    }
}

static const char *find_stray_output(const Trial *trial, uint32_t operand, unsigned char *image) {
    const Tensor *tensor = &trial->stage.tensors[operand];
    const bool total = tensor->purpose == FOR_TOTAL;
    const int64_t length = total ? tallies_length(&trial->data, tensor) : 0;
    for (int64_t plane = 0; length > 0 && plane < tensor->planes; ++plane) {
        stage_restore(&trial->stage, (Stretch){operand, plane, 0, 0, length}, image);
    }
    for (size_t i = 0; !total && i < trial->sample.written_count; ++i) {
        const Region *region = &trial->sample.written[i];
        const Data *data = &trial->data;
        const int64_t run = data->routes[0] || data->routes[1] ? 1 : region->count[CKRT_M];
        for (int64_t row = 0; row < region->count[CKRT_M]; row += run) {
            const int64_t own = region->first[CKRT_M] + row;
            if (!data_skips(data, own)) {
                restore_rows(trial, operand, region, data_c_row(data, own), run, image);
            }
        }
    }
    return stage_find_stray(&trial->stage, trial->arena, operand, image);
}

static const char *find_mistake(const Trial *trial, unsigned char *const *images) {
    const char *mistake = compare_outputs(trial->arena, &trial->data, &trial->sample,
                                          trial->stage.buffers, images, trial->error_rate);
    for (uint32_t i = 0; !mistake && i < trial->problem->operand_count; ++i) {
        mistake = images[i] ? find_stray_output(trial, i, images[i]) : NULL;
    }
    return mistake;
}

static const char *find_new_mistake(Trial *trial, unsigned char *const *images) {
    uint64_t digest = 0;
    for (uint32_t i = 0; i < trial->problem->operand_count; ++i) {
        digest += images[i] ? random_at(buffer_digest(&trial->stage.buffers[i], images[i]), i) : 0;
    }
    for (size_t i = 0; i < trial->right_count; ++i) {
        if (trial->right_digests[i] == digest) {
            return NULL;
        }
    }
    const char *mistake = find_mistake(trial, images);
    if (!mistake) {
        ARENA_PUSH(trial->arena, trial->right_digests, trial->right_count, digest);
    }
    return mistake;
}

Verdict trial_check_output(Trial *trial) {
    const Stage *stage = &trial->stage;
    unsigned char *images[CKRT_MAX_OPERANDS] = {0};
    ckrt_status status = stage_check_workspace(stage, trial->arena, &trial->message);
    for (uint32_t i = 0; status == CKRT_OK && i < trial->problem->operand_count; ++i) {
        status = stage->tensors[i].written ? buffer_fetch(&stage->buffers[i], &images[i]) : CKRT_OK;
    }
    if (status != CKRT_OK) {
        return judge(trial, status, VERDICT_DEVICE_FAILED);
    }
    if (!trial->message) {
        trial->message =
            trial->spec.remembers ? find_new_mistake(trial, images) : find_mistake(trial, images);
    }
    return trial->message ? VERDICT_WRONG : VERDICT_RIGHT;
}

Verdict trial_check_inputs(Trial *trial) {
    const Stage *stage = &trial->stage;
    for (uint32_t i = 0; i < trial->problem->operand_count; ++i) {
        if (stage->tensors[i].written || !stage->tensors[i].present) {
            continue;
        }
        unsigned char *image = NULL;
        const ckrt_status status = buffer_fetch(&stage->buffers[i], &image);
        if (status != CKRT_OK) {
            return judge(trial, status, VERDICT_DEVICE_FAILED);
        }
        trial->message = stage_find_stray(stage, trial->arena, i, image);
        if (trial->message) {
            return VERDICT_WRONG;
        }
    }
    return VERDICT_RIGHT;
}

Verdict trial_run(Trial *trial, DeviceContext *context, Arena *arena, const TrialSpec *spec) {
    /* A stray write does not depend on the data, and only random data shows the order of a sum. */
    Verdict (*const steps[])(Trial *) = {trial_launch, trial_check_output,
                                         spec->pass == PASS_EXACT ? trial_check_inputs
                                                                  : trial_repeat};
    Verdict verdict = trial_begin(trial, context, arena, spec);
    for (size_t i = 0; verdict == VERDICT_RIGHT && i < COUNT_OF(steps); ++i) {
        verdict = steps[i](trial);
    }
    trial_end(trial);
    return verdict;
}
