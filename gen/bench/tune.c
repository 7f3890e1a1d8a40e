#include "bench/tune.h"

#include "base/files.h"
#include "bench/stretches.h"
#include "device/case_text.h"
#include "device/tensor.h"
#include "verify/suites.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

/* Shapes go through each round together, so that their candidates compile side by side. */
enum { SHAPES_AT_ONCE = 8 };

/* Of the untuned times over the tuned ones. */
typedef struct Gain {
    size_t shapes;
    double logs, most;
} Gain;

typedef struct Tuner {
    const TuneRequest *request;
    Tuning *tuning;
    DeviceContext *context;
    const ckrt_device *device;
    const OperationPlan *operation;
    Candidates kept;     /* by the planner, and for this operation's earlier shapes */
    Stretches stretches; /* of those shapes */
    Gain *gains;         /* of each operation */
    Gain overall;
    Status status;
} Tuner;

static TuningRow place_of(const Tuner *tuner, const Case *test) {
    Arena *arena = tuner->request->context.arena;
    const int64_t *extent = test->shape.extent;
    return (TuningRow){.arch = tuner->request->target->target->name,
                       .operation = tuner->operation->operation->name,
                       .problem = tuned_problem(arena, tuner->operation->operation),
                       .extent = {extent[CKRT_M], extent[CKRT_N], extent[CKRT_K]},
                       .batch = case_planes(test),
                       .cus = test->cus ? test->cus : tuner->device->cus,
                       .device = arena_format(arena, "%s", tuner->device->name),
                       .modelled = tuner->device->simulated};
}

static TuningRow *find_row(const Tuning *tuning, const TuningRow *place) {
    for (size_t i = 0; i < tuning->count; ++i) {
        if (tuning_same_place(&tuning->rows[i], place)) {
            return &tuning->rows[i];
        }
    }
    return NULL;
}

static void add_gain(Gain *gain, double ratio) {
    *gain = (Gain){gain->shapes + 1, gain->logs + log(ratio), fmax(gain->most, ratio)};
}

static void print_gain(FILE *out, const char *name, const Gain *gain) {
    if (gain->shapes > 0) {
        fprintf(
            out,
            "geometric mean, %-12s untuned takes %.3f times as long over %zu shape%s; most %.3f\n",
            name, exp(gain->logs / (double)gain->shapes), gain->shapes,
            gain->shapes == 1 ? "" : "s", gain->most);
    }
}

static uint32_t index_of(const Tuner *tuner) {
    return (uint32_t)(tuner->operation - tuner->request->target->operations);
}

static void report_row(Tuner *tuner, const TuningRow *row, const Case *test, const char *remark) {
    FILE *out = tuner->request->out;
    fprintf(out, "%-12s %-17s %10.2f %9.2f %6.3f %6d %s%s\n", row->operation,
            benchmark_spell(tuner->request->context.arena, tuner->operation, test), row->untuned_us,
            row->us, row->untuned_us / row->us, (int)fmax((double)row->splits, 1), row->kernel,
            remark);
    fflush(out);
    add_gain(&tuner->gains[index_of(tuner)], row->untuned_us / row->us);
    add_gain(&tuner->overall, row->untuned_us / row->us);
}

static TunedShape subject_of(const Tuner *tuner, const Case *test) {
    return (TunedShape){tuner->request->context.arena, tuner->request->target->target,
                        tuner->operation, test->shape};
}

static void note_row(Tuner *tuner, const ShapeSearch *search, const TuningRow *row,
                     const Plan *plan) {
    Arena *arena = tuner->request->context.arena;
    const Stretch stretch = {search->listed, tuned_pick(row, &plan->choices, NULL).first_m};
    ARENA_PUSH(arena, tuner->stretches.items, tuner->stretches.count, stretch);
    tuned_add(arena, plan, &tuner->kept);
}

/* A row stands if its keys still give its kernel, unless it is modelled and this is a GPU. */
static bool resumes(Tuner *tuner, const ShapeSearch *search) {
    const Case *test = &search->test;
    const TuningRow place = place_of(tuner, test);
    const TuningRow *row = tuner->request->restart ? NULL : find_row(tuner->tuning, &place);
    if (!row || strcmp(row->problem, place.problem) != 0 || (row->modelled && !place.modelled) ||
        !(row->us > 0 && row->untuned_us > 0)) {
        return false;
    }
    const TunedShape subject = subject_of(tuner, test);
    const TargetPlan *target = tuner->request->target;
    const uint32_t known = context_find_kernel(target, row->kernel);
    const Spec keys = tuning_row_keys(row);
    const Plan *plan =
        known < target->kernel_count ? target->kernels[known] : tuned_kernel(&subject, &keys);
    if (!plan || strcmp(plan->entry.name, row->kernel) != 0) {
        return false;
    }
    note_row(tuner, search, row, plan);
    report_row(tuner, row, test, " (as the file has it)");
    return true;
}

static void keep_row(Tuner *tuner, const ShapeSearch *search) {
    const ckrt_kernel *entry = &search->best.plan->entry;
    TuningRow row = place_of(tuner, &search->test);
    row.kernel = entry->name;
    const Spec keys = plan_keys(search->best.plan);
    tuning_set_row_keys(tuner->request->context.arena, &row, &keys);
    row.splits = entry->grid == CKRT_GRID_SPLITK && !entry->split.splits ? search->best.splits : 0;
    row.us = search->best.us;
    row.untuned_us = search->untuned.us;
    row.first_m =
        stretch_first_m(tuner->request->target, index_of(tuner), (uint32_t)row.cus, search);
    TuningRow *old = find_row(tuner->tuning, &row);
    if (old) {
        *old = row;
    } else {
        ARENA_PUSH(tuner->request->context.arena, tuner->tuning->rows, tuner->tuning->count, row);
    }
    note_row(tuner, search, &row, search->best.plan);
    report_row(tuner, &row, &search->test, "");
}

Tuning tune_load(Arena *arena, const char *path, Diagnostics *diag) {
    const bool is_new =
        access(path, F_OK) != 0 || files_is_stream(path) || files_equal(path, "", 0);
    return is_new ? (Tuning){0} : tuning_load(arena, path, diag);
}

/* Another run, as on another GPU, may have added rows since this one read the file. */
static void reload(const Tuner *tuner) {
    const TuneRequest *request = tuner->request;
    Diagnostics unheard = {0};
    const Tuning now = tune_load(request->context.arena, request->path, &unheard);
    if (unheard.errors == 0 && now.count > 0) {
        *tuner->tuning = now;
    }
}

static Status save(const Tuner *tuner) {
    const TuneRequest *request = tuner->request;
    Text text = {0};
    tuning_sort(tuner->tuning);
    tuning_write(tuner->tuning, &text);
    const int error = files_write_atomic(request->path, text.bytes, text.size);
    text_free(&text);
    if (error) {
        diag_error(request->context.diag, NOWHERE, "cannot write %s: %s", request->path,
                   strerror(error));
    }
    return error ? STATUS_BAD_INPUT : STATUS_DONE;
}

/* Returns false if tuning cannot go on. A wrong kernel only drops out. */
static bool hold(Tuner *tuner, ShapeSearch *searches, size_t count, bool final) {
    const Round round_plan = {.request = tuner->request,
                              .context = tuner->context,
                              .operation = tuner->operation,
                              .searches = searches,
                              .count = count,
                              .kept = &tuner->kept,
                              .final = final};
    bool wrong = false;
    const Status status = round_run(&round_plan, &wrong);
    tuner->status = wrong ? STATUS_WRONG : tuner->status != STATUS_DONE ? tuner->status : status;
    return status == STATUS_DONE;
}

/* Unless it `explores`, it times only the kernels that are kept. */
static bool tune_together(Tuner *tuner, ShapeSearch *searches, size_t count, bool explores) {
    for (int round = 0; explores && round <= tuner->request->rounds; ++round) {
        bool fresh = false;
        for (ShapeSearch *search = searches; search < searches + count; ++search) {
            const TunedShape subject = subject_of(tuner, &search->test);
            search->first_new = search->tried.count;
            if (round == 0) {
                tuned_add_shortlist(&subject, &search->tried);
            } else if (search->best.plan != search->varied && !search->best.plan->entry.fallback) {
                search->varied = search->best.plan;
                tuned_add_neighbours(&subject, search->varied, &search->tried);
            }
            fresh |= search->tried.count > search->first_new;
        }
        if (fresh && !hold(tuner, searches, count, false)) {
            return false;
        }
    }
    if (!hold(tuner, searches, count, true)) {
        return false;
    }
    reload(tuner);
    for (size_t i = 0; i < count; ++i) {
        if (searches[i].best.us > 0 && searches[i].untuned.us > 0) {
            keep_row(tuner, &searches[i]);
        }
    }
    const Status status = files_is_stream(tuner->request->path) ? STATUS_DONE : save(tuner);
    tuner->status = tuner->status != STATUS_DONE ? tuner->status : status;
    return status == STATUS_DONE;
}

static bool begin_search(const Tuner *tuner, const Shape *shape, ShapeSearch *search) {
    const TuneRequest *request = tuner->request;
    uint32_t kernel = 0;
    *search = (ShapeSearch){.listed = *shape};
    if (!suites_parse_case(&request->context, tuner->operation, shape, request->with,
                           &search->test) ||
        !context_dispatch(&request->context, request->target, index_of(tuner), &search->test,
                          tuner->device->cus, &kernel)) {
        return false;
    }
    search->best.plan = search->untuned.plan = request->target->kernels[kernel];
    tuned_add(request->context.arena, search->best.plan, &search->tried);
    return true;
}

static bool tune_shapes(Tuner *tuner, const Shape *shapes, size_t shape_count, bool explores) {
    ShapeSearch searches[SHAPES_AT_ONCE];
    size_t count = 0;
    for (size_t i = 0; i < shape_count; ++i) {
        if (!begin_search(tuner, &shapes[i], &searches[count])) {
            tuner->status = STATUS_BAD_INPUT;
            return false;
        }
        count += case_flops(&searches[count].test, tuner->operation->problem) > 0 &&
                 !resumes(tuner, &searches[count]);
        if (count == SHAPES_AT_ONCE || (count > 0 && i + 1 == shape_count)) {
            if (!tune_together(tuner, searches, count, explores)) {
                return false;
            }
            count = 0;
        }
    }
    return true;
}

/* New kernels are sought at a few points of each range. The gaps that their rows leave are then
 * filled from the top down, with the kernels that have been kept. */
static bool tune_ranges(Tuner *tuner) {
    Arena *arena = tuner->request->context.arena;
    size_t series_count = 0;
    const Series *series =
        samples_series(arena, tuner->operation->operation, SPACING_HALVES, &series_count);
    Shape *shapes = NULL;
    size_t count = 0;
    for (size_t s = 0; s < series_count; ++s) {
        for (size_t i = 0; i < series[s].point_count; ++i) {
            ARENA_PUSH(arena, shapes, count, series_shape(&series[s], series[s].points[i]));
        }
    }
    bool going = tune_shapes(tuner, shapes, count, true);
    for (size_t before = 0; going && tuner->stretches.count > before;) {
        before = tuner->stretches.count;
        shapes = stretches_gaps(arena, &tuner->stretches, series, series_count, &count);
        going = tune_shapes(tuner, shapes, count, false);
    }
    return going;
}

static bool tune_operation(Tuner *tuner, uint32_t index) {
    const TuneRequest *request = tuner->request;
    tuner->operation = &request->target->operations[index];
    tuner->kept = (Candidates){0};
    tuner->stretches = (Stretches){0};
    const ckrt_operation *table = tuner->operation->table;
    for (uint32_t i = 0; i < table->kernel_count; ++i) {
        const Plan *plan = request->target->kernels[table->kernels[i]];
        tuned_add(request->context.arena, plan->entry.fallback ? NULL : plan, &tuner->kept);
    }
    return request->shape_count ? tune_shapes(tuner, request->shapes, request->shape_count, true)
                                : tune_ranges(tuner);
}

static void print_heading(const Tuner *tuner) {
    FILE *out = tuner->request->out;
    fprintf(out, "%s on %s (%s, %u %s)\n",
            tuner->device->simulated ? "Modelled, not measured," : "Measured", tuner->device->name,
            tuner->request->target->target->name, tuner->device->cus,
            target_cus_name(tuner->request->target->target));
    fprintf(out, "%-12s %-17s %10s %9s %6s %6s kernel\n", "operation", "shape", "untuned us",
            "tuned us", "ratio", "splits");
    fflush(out);
}

static void print_gains(const Tuner *tuner) {
    const TuneRequest *request = tuner->request;
    const Config *config = request->context.plan->config;
    for (size_t i = 0; i < config->operation_count; ++i) {
        print_gain(request->out, config->operations[i].name, &tuner->gains[i]);
    }
    if (config->operation_count > 1) {
        print_gain(request->out, "all", &tuner->overall);
    }
    fprintf(request->out, "The tuning file is %s\n", request->path);
}

static Status tune_operations(Tuner *tuner) {
    const TuneRequest *request = tuner->request;
    const size_t count = request->context.plan->config->operation_count;
    tuner->gains = ARENA_NEW(request->context.arena, Gain, count);
    print_heading(tuner);
    bool going = true;
    for (uint32_t i = 0; going && i < count; ++i) {
        going = !request->target->operations[i].problem || tune_operation(tuner, i);
    }
    if (tuner->overall.shapes > 0) {
        print_gains(tuner);
    } else if (tuner->status == STATUS_DONE) {
        diag_error(request->context.diag, NOWHERE,
                   "there is nothing to tune; list `shapes` in the config, or give --shape");
        return STATUS_BAD_INPUT;
    }
    const Status saved = files_is_stream(request->path) ? save(tuner) : STATUS_DONE;
    return tuner->status != STATUS_DONE ? tuner->status : saved;
}

/* The rounds share the device, with its pinned memory, and one search for a compiler. */
Status tune_library(const TuneRequest *request, Tuning *tuning) {
    DeviceContext context;
    TuneRequest settled = *request;
    Tuner tuner = {
        .request = &settled, .tuning = tuning, .context = &context, .device = &context.device.ckrt};
    Status status = context_open_device(&request->context, request->target, &context);
    if (status == STATUS_DONE) {
        status = context_settle(&settled.context, &context);
        settled.target = context.plan;
        Spacer spacer = {0};
        settled.limits.spacer = &spacer;
        if (status == STATUS_DONE) {
            status = tuner.device->simulated || spacer_open(&settled.context, &context, &spacer)
                         ? tune_operations(&tuner)
                         : STATUS_NO_TOOL;
        }
        spacer_close(&spacer);
        context_close(&context);
    }
    if (context.missing) {
        diag_error(request->context.diag, NOWHERE, "cannot tune %s: %s",
                   request->target->target->name, context.missing);
    }
    return status;
}
