#include "check/trial.h"

#include "check/compare.h"
#include "check/format.h"
#include "check/random.h"
#include "check/reference.h"

#include <math.h>
#include <string.h>

static Verdict judge(Trial *trial, ckrt_status status, Verdict failure) {
    if (status == CKRT_OK) {
        return VERDICT_RIGHT;
    }
    trial->message = arena_format(trial->arena, "%s", ckrt_last_error());
    return status == CKRT_NO_MEMORY ? VERDICT_NO_MEMORY : failure;
}

/* What a LineWriter works on. */
typedef struct Subject {
    const Trial *trial;
    uint32_t operand;
    const unsigned char *image;
} Subject;

static void write_input(const void *context, int64_t line, unsigned char *bytes) {
    const Subject *subject = context;
    const Trial *trial = subject->trial;
    const ckrt_dim inner = trial->problem->operands[subject->operand].inner;
    if (inner == CKRT_K || !trial->sample.workgroups) {
        data_store(&trial->data, subject->operand, line, 0, trial->call.extent[inner], bytes);
        return;
    }
    const Indices *live = &trial->sample.live[inner];
    for (int64_t first = 0, end = 1; first < live->count; ++end) {
        if (end == live->count || live->items[end] != live->items[end - 1] + 1) {
            data_store(&trial->data, subject->operand, line, live->items[first], end - first,
                       bytes);
            first = end;
        }
    }
}

/* `first` starts a byte. */
static void copy_elements(const ElementType *type, unsigned char *to, const unsigned char *from,
                          int64_t first, int64_t count) {
    const int64_t start = format_bytes(type, first);
    memcpy(to + start, from + start, (size_t)(count * type->bits / 8));
    if (count * type->bits % 8 != 0) {
        format_put(type, to, first + count - 1, format_get(type, from, first + count - 1));
    }
}

/* Takes over the elements that the launch was meant to write, so that only strays differ. */
static void write_own_tiles(const void *context, int64_t line, unsigned char *bytes) {
    const Subject *subject = context;
    const Sample *sample = &subject->trial->sample;
    const Buffer *buffer = &subject->trial->buffers[CKRT_C];
    const ckrt_operand *operand = &subject->trial->problem->operands[CKRT_C];
    const unsigned char *written = buffer_line(buffer, subject->image, line);
    if (!sample->workgroups) {
        copy_elements(buffer->layout.type, bytes, written, 0, buffer->layout.inner);
        return;
    }
    for (size_t i = 0; i < sample->lattice_count; ++i) {
        const Indices *outer = &sample->lattices[i].along[operand->outer];
        const Indices *inner = &sample->lattices[i].along[operand->inner];
        if (line >= outer->items[0] && line < outer->items[0] + outer->count) {
            copy_elements(buffer->layout.type, bytes, written, inner->items[0], inner->count);
        }
    }
}

static bool choose_sample(Trial *trial) {
    const TrialSpec *spec = &trial->spec;
    const Plan *plan = trial->rig->plan->kernels[spec->kernel];
    const ckrt_device *device = &trial->rig->device.ckrt;
    if (device->simulated) {
        return sample_tiles(trial->arena, plan, &spec->test.shape, &trial->data, spec->budget,
                            device->cus, &trial->sample);
    }
    /* The exact pass has so few terms that all of C is always affordable. */
    trial->sample = sample_lattice(trial->arena, plan, &spec->test.shape, &trial->data,
                                   spec->pass == PASS_EXACT ? INFINITY : spec->budget);
    return true;
}

static ckrt_status place_operand(Trial *trial, uint32_t index) {
    const ckrt_operand *operand = &trial->problem->operands[index];
    const Case *test = &trial->spec.test;
    Device *device = &trial->rig->device;
    const bool sampled = trial->sample.workgroups && operand->outer != CKRT_K;
    const int64_t inner = test->shape.extent[operand->inner];
    const BufferLayout layout = {.type = trial->problem->types[index],
                                 .outer = test->shape.extent[operand->outer],
                                 .inner = inner,
                                 .ld = test->ld[index] ? test->ld[index] : inner,
                                 .offset = test->offset[index],
                                 .lines = sampled ? &trial->sample.live[operand->outer] : NULL,
                                 .output = operand->written,
                                 .guarded = operand->written || !device->ckrt.simulated ||
                                            trial->spec.pass == PASS_EXACT};
    Buffer *buffer = &trial->buffers[index];
    const ckrt_status status = buffer_open(buffer, device, trial->rig->jobs, &layout);
    const bool unread = !operand->written && (layout.outer == 0 || inner == 0);
    trial->call.tensors[index] =
        (ckrt_tensor){.data = unread ? NULL : buffer->address, .ld = layout.ld};
    return status != CKRT_OK ? status
                             : buffer_fill(buffer, operand->written ? NULL : write_input,
                                           &(Subject){.trial = trial, .operand = index});
}

static uint64_t seed_of(const TrialSpec *spec) {
    uint64_t seed = spec->pass;
    for (int dim = 0; dim < CKRT_DIMS; ++dim) {
        seed = random_at(seed, (uint64_t)spec->test.shape.extent[dim]);
    }
    return seed;
}

/* Before the host builds tables as long as the extents, which a mistyped shape would make endless.
 */
static ckrt_status check_size(const Trial *trial) {
    const int64_t *extent = trial->call.extent;
    const int64_t most = INT64_C(1) << 28;
    return extent[CKRT_M] > most || extent[CKRT_N] > most || extent[CKRT_K] > most
               ? ckrt_fail(CKRT_NO_MEMORY, "extents over 2^28 cannot be checked")
               : CKRT_OK;
}

Verdict trial_begin(Trial *trial, Rig *rig, Arena *arena, const TrialSpec *spec) {
    *trial = (Trial){.rig = rig,
                     .arena = arena,
                     .spec = *spec,
                     .problem = rig->plan->operations[spec->operation].problem};
    memcpy(trial->call.extent, spec->test.shape.extent, sizeof trial->call.extent);
    ckrt_status status = check_size(trial);
    if (status != CKRT_OK) {
        return judge(trial, status, VERDICT_NO_MEMORY);
    }
    trial->data =
        data_make(arena, trial->problem, trial->call.extent[CKRT_K], spec->pass, seed_of(spec));
    trial->error_rate = reference_error_rate(&trial->data);
    if (!choose_sample(trial)) {
        trial->message = "the launch has a tile that no workgroup computes";
        return VERDICT_WRONG;
    }
    for (uint32_t i = 0; status == CKRT_OK && i < trial->problem->operand_count; ++i) {
        status = place_operand(trial, i);
    }
    return judge(trial, status, VERDICT_DEVICE_FAILED);
}

void trial_end(Trial *trial) {
    for (uint32_t i = 0; i < CKRT_MAX_OPERANDS; ++i) {
        buffer_close(&trial->buffers[i]);
    }
}

Verdict trial_reset(Trial *trial) {
    return judge(trial, buffer_fill(&trial->buffers[CKRT_C], NULL, NULL), VERDICT_DEVICE_FAILED);
}

static ckrt_status launch_and_wait(Trial *trial) {
    const TrialSpec *spec = &trial->spec;
    Rig *rig = trial->rig;
    void *stream = rig->device.stream;
    const ckrt_status status =
        spec->dispatched
            ? ckrt_launch(rig->library, spec->operation, &trial->call, stream)
            : ckrt_launch_kernel(rig->library, spec->operation, spec->kernel, &trial->call, stream);
    return status != CKRT_OK ? status : device_finish(&rig->device);
}

Verdict trial_launch(Trial *trial) {
    Device *device = &trial->rig->device;
    const Sample *sample = &trial->sample;
    if (!sample->workgroups) {
        return judge(trial, launch_and_wait(trial), VERDICT_WRONG);
    }
    Verdict verdict =
        judge(trial, device_select_workgroups(device, sample->workgroups, sample->workgroup_count),
              VERDICT_DEVICE_FAILED);
    if (verdict == VERDICT_RIGHT) {
        verdict = judge(trial, launch_and_wait(trial), VERDICT_WRONG);
        device_select_workgroups(device, NULL, 0);
    }
    return verdict;
}

static const char *find_stray(Trial *trial, const Subject *subject, LineWriter *writer) {
    const ckrt_operand *operand = &trial->problem->operands[subject->operand];
    const ckrt_dim rows = subject->operand == CKRT_B ? CKRT_K : CKRT_M;
    const char *where =
        buffer_difference(trial->arena, &trial->buffers[subject->operand], subject->image, writer,
                          subject, operand->outer == rows ? "row" : "column");
    return where
               ? arena_format(trial->arena, "a stray write changed %s at %s", operand->name, where)
               : NULL;
}

Verdict trial_check_output(Trial *trial) {
    const Buffer *buffer = &trial->buffers[CKRT_C];
    Subject subject = {.trial = trial, .operand = CKRT_C};
    const ckrt_status status = buffer_fetch(buffer, &subject.image);
    if (status != CKRT_OK) {
        return judge(trial, status, VERDICT_DEVICE_FAILED);
    }
    trial->message = compare_result(trial->arena, &trial->data, &trial->sample, buffer,
                                    subject.image, trial->error_rate);
    if (!trial->message) {
        trial->message = find_stray(trial, &subject, write_own_tiles);
    }
    return trial->message ? VERDICT_WRONG : VERDICT_RIGHT;
}

Verdict trial_check_inputs(Trial *trial) {
    for (uint32_t i = 0; i < trial->problem->operand_count; ++i) {
        if (trial->problem->operands[i].written) {
            continue;
        }
        Subject subject = {.trial = trial, .operand = i};
        const ckrt_status status = buffer_fetch(&trial->buffers[i], &subject.image);
        if (status != CKRT_OK) {
            return judge(trial, status, VERDICT_DEVICE_FAILED);
        }
        trial->message = find_stray(trial, &subject, write_input);
        if (trial->message) {
            return VERDICT_WRONG;
        }
    }
    return VERDICT_RIGHT;
}

Verdict trial_run(Trial *trial, Rig *rig, Arena *arena, const TrialSpec *spec) {
    Verdict (*const steps[])(Trial *) = {trial_launch, trial_check_output, trial_check_inputs};
    Verdict verdict = trial_begin(trial, rig, arena, spec);
    for (size_t i = 0; verdict == VERDICT_RIGHT && i < COUNT_OF(steps); ++i) {
        verdict = steps[i](trial);
    }
    trial_end(trial);
    return verdict;
}
