#include "surveys.h"

#include "base/files.h"
#include "search/tuned.h"
#include "survey/records.h"
#include "timings.h"

#include <string.h>

enum { MOST_BYTES = 1 << 28 };

typedef struct Intake {
    Arena *arena;
    Diagnostics *diag;
    const JsonValue *root;
    Timings timings;
    size_t added, stale;
} Intake;

/* Reports a member that is missing or of another kind, and then gives an empty one. */
static const JsonValue *need(const Intake *intake, const JsonValue *object, const char *key,
                             JsonKind kind) {
    static const char *const kinds[] = {"null",     "true or false", "a number",
                                        "a string", "an array",      "an object"};
    static const JsonValue empty = {.text = ""};
    const JsonValue *member = json_member(object, key);
    if (member && member->kind == kind) {
        return member;
    }
    if (!intake->diag->errors) {
        diag_error(intake->diag, member ? member->at : object->at, "a survey needs %s for '%s'",
                   kinds[kind], key);
    }
    return &empty;
}

static int64_t need_count(const Intake *intake, const JsonValue *object, const char *key) {
    const JsonValue *member = need(intake, object, key, JSON_NUMBER);
    int64_t count = 0;
    if (!intake->diag->errors &&
        (!json_integer(member, &count) || count < 1 || count > INT32_MAX)) {
        diag_error(intake->diag, member->at, "'%s' must be a count from 1 to %d", key, INT32_MAX);
    }
    return count;
}

static bool has_failed(const JsonValue *row) {
    const JsonValue *fault = json_member(row, "fault");
    return fault && fault->kind != JSON_NULL;
}

/* NULL if the section has no row of that name. */
static const JsonValue *find_row(const Intake *intake, const char *section, const char *name) {
    const JsonValue *rows = need(intake, intake->root, section, JSON_ARRAY);
    for (size_t i = 0; i < rows->count; ++i) {
        if (strcmp(need(intake, &rows->items[i], "name", JSON_STRING)->text, name) == 0) {
            return &rows->items[i];
        }
    }
    return NULL;
}

/* NULL unless work.ini has this operation, with the same problem. */
static const OperationPlan *find_work(const Intake *intake, const char *name) {
    const OperationPlan *work = timings_work(&intake->timings, name);
    const JsonValue *operation = find_row(intake, "operations", name);
    return work && operation &&
                   strcmp(need(intake, operation, "problem", JSON_STRING)->text,
                          tuned_problem(intake->arena, work->operation)) == 0
               ? work
               : NULL;
}

/* NULL if this ckgen makes no kernel of that name from these keys. */
static const Plan *plan_kernel_of(const Intake *intake, const OperationPlan *work,
                                  const JsonValue *kernel) {
    const JsonValue *spelt = need(intake, kernel, "keys", JSON_OBJECT);
    Spec keys = {0};
    for (KeyId key = KEY_FIRST_KERNEL; key < KEY_FALLBACK; ++key) {
        const JsonValue *value = json_member(spelt, key_name(key));
        if (value && !timings_read_key(intake->arena, key,
                                       need(intake, spelt, value->key, JSON_STRING)->text, &keys)) {
            return NULL;
        }
    }
    const TunedShape subject = {intake->arena, intake->timings.target, work, {.extent = {1, 1, 1}}};
    const Plan *plan = intake->diag->errors ? NULL : tuned_kernel(&subject, &keys);
    return plan && strcmp(plan->entry.name, json_member(kernel, "name")->text) == 0 ? plan : NULL;
}

/* The model is of kernels that come out well, so those that fail or spill are passed over. */
static void add_row(Intake *intake, const JsonValue *row) {
    Timings *timings = &intake->timings;
    const JsonValue *us = json_member(row, "us");
    const OperationPlan *work =
        find_work(intake, need(intake, row, "operation", JSON_STRING)->text);
    const JsonValue *kernel =
        find_row(intake, "kernels", need(intake, row, "kernel", JSON_STRING)->text);
    if (!work || !kernel || !us || !(us->number > 0) || has_failed(kernel) ||
        need(intake, kernel, "scratch_bytes", JSON_NUMBER)->number > 0) {
        return;
    }
    char *source = arena_format(intake->arena, "%s", need(intake, row, "label", JSON_STRING)->text);
    for (char *mark = source; (mark = strpbrk(mark, ",\n"));) {
        *mark = ' ';
    }
    const TimedKernel timed = {source, work, plan_kernel_of(intake, work, kernel),
                               (int)need_count(intake, kernel, "registers")};
    if (timings->kernel_count > 0 && strcmp(timings->kernels->source, source) != 0) {
        diag_error(intake->diag, NOWHERE,
                   "%s has times %s, which one fit cannot mix with times %s; remove that file, or "
                   "name a folder that holds only work.ini",
                   timings->path, timings->kernels->source, source);
    }
    TimedLaunch launch = {
        .shape = {.extent = {need_count(intake, row, "m"), need_count(intake, row, "n"),
                             need_count(intake, row, "k")},
                  .batch = timings_batch(work)},
        .splits = (uint32_t)need_count(intake, row, "splits"),
        .us = us->number};
    if (!timed.plan || intake->diag->errors) {
        ++intake->stale;
        return;
    }
    launch.kernel = timings_add_kernel(timings, &timed);
    TimedLaunch *old = timings_find(timings, &launch);
    if (old) {
        *old = launch;
    } else {
        ARENA_PUSH(intake->arena, timings->launches, timings->launch_count, launch);
    }
    ++intake->added;
}

static const JsonValue *load(Arena *arena, const char *path, Diagnostics *diag) {
    Text text = {0};
    const int error = files_read(path, MOST_BYTES, &text);
    Source *source = ARENA_NEW(arena, Source, 1);
    *source = (Source){.path = path, .size = text.size};
    source->text = text_finish(&text, arena);
    if (error) {
        diag_error(diag, NOWHERE, "cannot read %s: %s", path, strerror(error));
    }
    const JsonValue *root = error ? NULL : json_parse(arena, source, diag);
    return root && json_check_format(root, &survey_format, diag) ? root : NULL;
}

/* NULL after an error. */
static const Target *find_target(const Intake *intake) {
    const JsonValue *arch = need(intake, intake->root, "arch", JSON_STRING);
    const JsonValue *cus = need(intake, intake->root, "cus", JSON_NUMBER);
    const JsonValue *own = need(intake, intake->root, "own_templates", JSON_BOOL);
    const Target *target = target_find(arch->text);
    if (intake->diag->errors) {
        return NULL;
    }
    if (!target) {
        diag_error(intake->diag, arch->at, "there is no arch '%s'", arch->text);
    } else if (cus->number != target->cus) {
        diag_error(intake->diag, cus->at, "the constants of %s are for a device of %d CUs",
                   target->name, target->cus);
    } else if (own->number != 0) {
        diag_error(intake->diag, own->at,
                   "these kernels came from --templates, not from ckgen's own");
    }
    return intake->diag->errors ? NULL : target;
}

Status surveys_add(Arena *arena, const char *folder, const char *path, Diagnostics *diag) {
    Intake intake = {.arena = arena, .diag = diag, .root = load(arena, path, diag)};
    const Target *target = intake.root ? find_target(&intake) : NULL;
    if (!target) {
        return STATUS_BAD_INPUT;
    }
    intake.timings = timings_load(arena, folder, target, diag);
    const JsonValue *rows = need(&intake, intake.root, "timed", JSON_ARRAY);
    for (size_t i = 0; i < rows->count && !diag->errors; ++i) {
        add_row(&intake, &rows->items[i]);
    }
    if (intake.stale > 0 && !diag->errors) {
        diag_note(diag, NOWHERE, "%zu times are of kernels that can no longer be planned",
                  intake.stale);
    }
    if (intake.added == 0 && !diag->errors) {
        diag_error(diag, NOWHERE, "%s has no time of any work in %s/work.ini", path, folder);
    }
    if (diag->errors) {
        return STATUS_BAD_INPUT;
    }
    files_make_folders(files_folder_of(arena, intake.timings.path));
    if (!timings_save(&intake.timings, diag)) {
        return STATUS_BAD_INPUT;
    }
    printf("%s has %zu times, %zu of them from %s\n", intake.timings.path,
           intake.timings.launch_count, intake.added, path);
    return STATUS_DONE;
}
