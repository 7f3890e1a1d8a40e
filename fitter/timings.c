/* A row is one kernel: where its times come from, its work, its keys, its registers, and a list of
 * MxNxK/SPLITS=MICROSECONDS. */
#include "timings.h"

#include "base/files.h"
#include "base/random.h"
#include "base/text.h"
#include "config/values.h"
#include "search/tuned.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char version_line[] = "# ckgen timings, version 1";

static const KeyId columns[] = {KEY_TILE,      KEY_WAVES,       KEY_K_WAVES,  KEY_MMA,
                                KEY_VECTOR_A,  KEY_VECTOR_B,    KEY_VECTOR_C, KEY_SCHEDULER,
                                KEY_STAGES,    KEY_TRANSPOSE_C, KEY_STORE,    KEY_GRID,
                                KEY_REDUCTION, KEY_RASTER,      KEY_CLUSTER,  KEY_PACKED_ROUTE};

static const char *heading(Arena *arena) {
    Text text = {0};
    text_format(&text, "%s\nsource,work,", version_line);
    for (size_t i = 0; i < COUNT_OF(columns); ++i) {
        text_format(&text, "%s,", key_name(columns[i]));
    }
    text_add(&text, "registers,times\n");
    return text_finish(&text, arena);
}

/* Returns the text up to the separator or the end, and moves `rest` past it. */
static const char *cut(Arena *arena, const char **rest, char separator) {
    const size_t size = strcspn(*rest, (const char[]){separator, 0});
    const char *field = arena_copy(arena, *rest, size);
    *rest += size + ((*rest)[size] != 0);
    return field;
}

const OperationPlan *timings_work(const Timings *timings, const char *name) {
    for (size_t i = 0; i < timings->config->operation_count; ++i) {
        const OperationPlan *work = &timings->works[i];
        if (work->problem && strcmp(work->operation->name, name) == 0) {
            return work;
        }
    }
    return NULL;
}

int64_t timings_batch(const OperationPlan *work) {
    return work->operation->batch_count ? work->operation->batches[0].first : 0;
}

bool timings_read_key(Arena *arena, KeyId key, const char *text, Spec *keys) {
    Diagnostics unheard = {0};
    const IniEntry entry = {.key = {.text = key_name(key)}, .value = {.text = text}};
    if (text[0]) {
        const Values *values = values_parse(arena, (int)key, &entry, NULL, &unheard);
        if (unheard.errors || values->count != 1) {
            return false;
        }
        keys->keys[key] = values_get(values, 0);
    }
    return true;
}

static bool read_keys(Arena *arena, const char **rest, Spec *keys) {
    for (size_t i = 0; i < COUNT_OF(columns); ++i) {
        if (!timings_read_key(arena, columns[i], cut(arena, rest, ','), keys)) {
            return false;
        }
    }
    return true;
}

/* Reads a positive number and the character that must follow it. */
static bool read_number(const char **rest, char follower, double *number) {
    char *end = NULL;
    *number = strtod(*rest, &end);
    *rest = end + (*end != 0);
    return *end == follower && *number > 0 && *number <= INT32_MAX;
}

static bool read_launch(const char *word, TimedLaunch *launch) {
    static const char followers[] = {'x', 'x', '/', '=', 0};
    double numbers[COUNT_OF(followers)];
    for (size_t i = 0; i < COUNT_OF(followers); ++i) {
        if (!read_number(&word, followers[i], &numbers[i])) {
            return false;
        }
    }
    launch->shape =
        (Shape){.extent = {(int64_t)numbers[0], (int64_t)numbers[1], (int64_t)numbers[2]}};
    launch->splits = (uint32_t)numbers[3];
    launch->us = numbers[4];
    return true;
}

/* Returns what is wrong with the row, or NULL. */
static const char *read_row(Timings *timings, const char *rest, size_t *stale) {
    Arena *arena = timings->arena;
    TimedKernel kernel = {.source = cut(arena, &rest, ',')};
    Spec keys = {0};
    double registers = 0;
    if (!(kernel.work = timings_work(timings, cut(arena, &rest, ',')))) {
        return "work.ini has no such work for this arch";
    }
    if (!read_keys(arena, &rest, &keys) || !read_number(&rest, ',', &registers)) {
        return "a row needs a value for each kernel key, and a count of registers";
    }
    const TunedShape subject = {arena, timings->target, kernel.work, {.extent = {1, 1, 1}}};
    kernel.registers = (int)registers;
    if (!(kernel.plan = tuned_kernel(&subject, &keys))) {
        ++*stale;
        return NULL;
    }
    TimedLaunch launch = {.kernel = timings_add_kernel(timings, &kernel)};
    while (*rest) {
        if (!read_launch(cut(arena, &rest, ' '), &launch)) {
            return "each time must read MxNxK/SPLITS=MICROSECONDS";
        }
        launch.shape.batch = timings_batch(kernel.work);
        ARENA_PUSH(arena, timings->launches, timings->launch_count, launch);
    }
    return NULL;
}

static void read_rows(Timings *timings, const char *rest, Diagnostics *diag) {
    const char *first_lines = heading(timings->arena);
    if (!starts_with(rest, first_lines)) {
        diag_error(diag, NOWHERE, "%s must begin with these lines:\n%s", timings->path,
                   first_lines);
        return;
    }
    rest += strlen(first_lines);
    size_t stale = 0;
    for (int line = 3; *rest; ++line) {
        const char *fault = read_row(timings, cut(timings->arena, &rest, '\n'), &stale);
        if (fault) {
            diag_error(diag, NOWHERE, "%s:%d: %s", timings->path, line, fault);
        }
    }
    if (stale > 0) {
        diag_note(diag, NOWHERE, "%zu kernels of %s can no longer be planned, and are left out",
                  stale, timings->path);
    }
}

Timings timings_load(Arena *arena, const char *folder, const Target *target, Diagnostics *diag) {
    Config *config = config_load(arena, files_join(arena, folder, "work.ini"), diag);
    config->targets = ARENA_NEW(arena, const Target *, 1);
    config->targets[0] = target;
    config->target_count = 1;
    Timings timings = {.arena = arena,
                       .path = arena_format(arena, "%s/timings/%s.csv", folder, target->name),
                       .target = target,
                       .config = config,
                       .works = ARENA_NEW(arena, OperationPlan, config->operation_count)};
    for (size_t i = 0; i < config->operation_count; ++i) {
        const Operation *operation = &config->operations[i];
        Problem *problem = ARENA_NEW(arena, Problem, 1);
        const bool exists = plan_problem(arena, &operation->problem, target, problem, NULL);
        timings.works[i] =
            (OperationPlan){.operation = operation, .problem = exists ? problem : NULL};
    }
    Text text = {0};
    const int error = files_read(timings.path, FILES_NO_LIMIT, &text);
    if (error == 0) {
        read_rows(&timings, text_string(&text), diag);
    } else if (error != ENOENT) {
        diag_error(diag, NOWHERE, "cannot read %s: %s", timings.path, strerror(error));
    }
    text_free(&text);
    timings_sort(&timings);
    return timings;
}

static void write_row(const Timings *timings, uint32_t index, Text *out) {
    const TimedKernel *kernel = &timings->kernels[index];
    const size_t start = out->size;
    text_format(out, "%s,%s,", kernel->source, kernel->work->operation->name);
    for (size_t i = 0; i < COUNT_OF(columns); ++i) {
        const char *value = plan_spell(timings->arena, kernel->plan, columns[i]);
        text_format(out, "%s,", value ? value : "");
    }
    text_format(out, "%d", kernel->registers);
    char separator = ',';
    for (size_t i = 0; i < timings->launch_count; ++i) {
        const TimedLaunch *launch = &timings->launches[i];
        const int64_t *extent = launch->shape.extent;
        if (launch->kernel == index) {
            text_format(out, "%c%" PRId64 "x%" PRId64 "x%" PRId64 "/%" PRIu32 "=%.4g", separator,
                        extent[CKRT_M], extent[CKRT_N], extent[CKRT_K], launch->splits, launch->us);
            separator = ' ';
        }
    }
    text_add_char(out, '\n');
    text_resize(out, separator == ',' ? start : out->size);
}

bool timings_save(Timings *timings, Diagnostics *diag) {
    Text text = {0};
    timings_sort(timings);
    text_add(&text, heading(timings->arena));
    for (uint32_t i = 0; i < timings->kernel_count; ++i) {
        write_row(timings, i, &text);
    }
    const int error = files_write_atomic(timings->path, text.bytes, text.size);
    text_free(&text);
    if (error) {
        diag_error(diag, NOWHERE, "cannot write %s: %s", timings->path, strerror(error));
    }
    return !error;
}

uint32_t timings_add_kernel(Timings *timings, const TimedKernel *kernel) {
    uint32_t index = 0;
    while (index < timings->kernel_count &&
           (timings->kernels[index].work != kernel->work ||
            strcmp(timings->kernels[index].plan->entry.name, kernel->plan->entry.name) != 0)) {
        ++index;
    }
    if (index == timings->kernel_count) {
        ARENA_PUSH(timings->arena, timings->kernels, timings->kernel_count, *kernel);
    }
    return index;
}

TimedLaunch *timings_find(const Timings *timings, const TimedLaunch *launch) {
    for (size_t i = 0; i < timings->launch_count; ++i) {
        TimedLaunch *own = &timings->launches[i];
        if (own->kernel == launch->kernel && own->splits == launch->splits &&
            memcmp(&own->shape, &launch->shape, sizeof own->shape) == 0) {
            return own;
        }
    }
    return NULL;
}

/* The work, the shape, the kernel and the splits, in the order in which they sort. */
typedef struct SortedLaunch {
    int64_t key[6];
    TimedLaunch launch;
} SortedLaunch;

static int compare_launches(const void *left, const void *right) {
    const SortedLaunch *one = left;
    const SortedLaunch *other = right;
    size_t i = 0;
    while (i + 1 < COUNT_OF(one->key) && one->key[i] == other->key[i]) {
        ++i;
    }
    return (one->key[i] > other->key[i]) - (one->key[i] < other->key[i]);
}

void timings_sort(Timings *timings) {
    Arena scratch = {0};
    SortedLaunch *sorted = ARENA_NEW(&scratch, SortedLaunch, timings->launch_count);
    for (size_t i = 0; i < timings->launch_count; ++i) {
        const TimedLaunch *launch = &timings->launches[i];
        const int64_t *extent = launch->shape.extent;
        sorted[i] =
            (SortedLaunch){{timings->kernels[launch->kernel].work - timings->works, extent[CKRT_M],
                            extent[CKRT_N], extent[CKRT_K], launch->kernel, launch->splits},
                           *launch};
    }
    qsort(sorted, timings->launch_count, sizeof *sorted, compare_launches);
    for (size_t i = 0; i < timings->launch_count; ++i) {
        timings->launches[i] = sorted[i].launch;
    }
    arena_free(&scratch);
}

size_t timings_rivals_end(const Timings *timings, size_t first) {
    const TimedLaunch *launches = timings->launches;
    size_t end = first;
    while (end < timings->launch_count &&
           timings->kernels[launches[end].kernel].work ==
               timings->kernels[launches[first].kernel].work &&
           memcmp(&launches[end].shape, &launches[first].shape, sizeof(Shape)) == 0) {
        ++end;
    }
    return end;
}

bool timings_holds_out(const Shape *shape) {
    return random_below((uint64_t)shape->extent[CKRT_N], shape->extent[CKRT_K], 3) == 0;
}
