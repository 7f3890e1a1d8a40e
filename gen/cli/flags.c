#include "cli/commands.h"

#include "cli/sweep_flags.h"
#include "config/ranges.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_JOBS = 4096 };

static void take_output(Invocation *invocation, const char *value) {
    invocation->output = value;
}

static const char *extend_list(Arena *arena, const char *list, const char *value) {
    return list ? arena_format(arena, "%s,%s", list, value) : value;
}

static void take_arch(Invocation *invocation, const char *value) {
    invocation->arch = extend_list(invocation->arena, invocation->arch, value);
}

static void take_operation(Invocation *invocation, const char *value) {
    invocation->operation = extend_list(invocation->arena, invocation->operation, value);
}

static void take_shape(Invocation *invocation, const char *value) {
    const RangeRules rules = {.count = CKRT_DIMS, .least = 0, .most = MAX_EXTENT};
    const Phrase span = {.text = cli_lower_case(invocation->arena, value)};
    Diagnostics unheard = {0};
    Range ranges[CKRT_DIMS];
    if (strstr(value, "..") || !ranges_parse(span, rules, ranges, &unheard)) {
        diag_error(invocation->diag, NOWHERE,
                   "--shape takes MxNxK, such as 16x4096x4096, each at most 2^40; not '%s'", value);
        return;
    }
    const Shape shape = {{ranges[0].first, ranges[1].first, ranges[2].first}};
    ARENA_PUSH(invocation->arena, invocation->shapes, invocation->shape_count, shape);
}

static void take_jobs(Invocation *invocation, const char *value) {
    char *end = NULL;
    const long jobs = strtol(value, &end, 10);
    if (*end || jobs < 1 || jobs > MAX_JOBS) {
        diag_error(invocation->diag, NOWHERE, "-j takes a count from 1 to %d, not '%s'", MAX_JOBS,
                   value);
        return;
    }
    invocation->jobs = (int)jobs;
}

static void take_device(Invocation *invocation, const char *value) {
    static const char *const names[] = {
        [DEVICE_AUTO] = "auto", [DEVICE_SIM] = "sim", [DEVICE_GPU] = "gpu"};
    for (size_t choice = 0; choice < COUNT_OF(names); ++choice) {
        if (strcmp(names[choice], cli_lower_case(invocation->arena, value)) == 0) {
            invocation->device = (DeviceChoice)choice;
            return;
        }
    }
    diag_error(invocation->diag, NOWHERE, "--device takes auto, sim or gpu, not '%s'", value);
}

static void take_json(Invocation *invocation, const char *value) {
    invocation->json = value;
}

static void take_templates(Invocation *invocation, const char *value) {
    invocation->templates = value;
}

static void take_compiler(Invocation *invocation, const char *value) {
    invocation->compiler = value;
}

static void take_type(Invocation *invocation, const char *value) {
    invocation->type = extend_list(invocation->arena, invocation->type, value);
}

static void take_layout(Invocation *invocation, const char *value) {
    invocation->layout = extend_list(invocation->arena, invocation->layout, value);
}

static void take_depfile(Invocation *invocation, const char *value) {
    invocation->depfile = value;
}

static void take_check(Invocation *invocation, const char *value) {
    (void)value;
    invocation->check = true;
}

static void take_vendor(Invocation *invocation, const char *value) {
    (void)value;
    invocation->vendor = true;
}

static void take_kernel(Invocation *invocation, const char *value) {
    invocation->kernel = value;
}

static void take_with(Invocation *invocation, const char *value) {
    invocation->with = invocation->with
                           ? arena_format(invocation->arena, "%s %s", invocation->with, value)
                           : value;
}

static void take_whole(Invocation *invocation, const char *value) {
    (void)value;
    invocation->whole = true;
}

static void take_each(Invocation *invocation, const char *value) {
    (void)value;
    invocation->each = true;
}

static void take_rounds(Invocation *invocation, const char *value) {
    invocation->rounds = value[0] - '0';
    invocation->rounds_given = true;
    if (!isdigit((unsigned char)value[0]) || value[1]) {
        diag_error(invocation->diag, NOWHERE, "--rounds takes a count from 0 to 9, not '%s'",
                   value);
    }
}

const Flag cli_flags[] = {
    {FLAG_OUTPUT, "-o", "--output", "DIR", "the output folder (default: out)", take_output},
    {FLAG_RESULT, "-o", "--output", "FILE", "the .npy file for the result", take_output},
    {FLAG_IMPORTED, "-o", "--output", "FILE", "the config to write (default: standard output)",
     take_output},
    {FLAG_IMPORTED, "--arch", NULL, "LIST", "the config's archs (default: gfx942)", take_arch},
    {FLAG_IMPORTED, "--type", NULL, "LIST", "its types (default: the JSON's, or f16)", take_type},
    {FLAG_IMPORTED, "--layout", NULL, "LIST", "its layouts (default: the JSON's, or rcr)",
     take_layout},
    {FLAG_ARCH, "--arch", NULL, "LIST", "only these archs, with commas between them", take_arch},
    {FLAG_OP, "--op", NULL, "NAME", "only this operation, or this section's", take_operation},
    {FLAG_SHAPE, "--shape", NULL, "MxNxK", "a problem's size; may be repeated", take_shape},
    {FLAG_JOBS, "-j", "--jobs", "N", "jobs at once (default: one for each processor)", take_jobs},
    {FLAG_DEVICE, "--device", NULL, "auto|sim|gpu", "where kernels run (default: auto)",
     take_device},
    {FLAG_JSON, "--json", NULL, "FILE", "also write a report as JSON", take_json},
    {FLAG_TEMPLATES, "--templates", NULL, "DIR", "templates that replace the built-in ones",
     take_templates},
    {FLAG_COMPILER, "--compiler", NULL, "PATH", "the GPU compiler", take_compiler},
    {FLAG_DEPFILE, "--depfile", NULL, "FILE", "also name every input, for Make, Ninja or CMake",
     take_depfile},
    {FLAG_CHECK, "--check", NULL, NULL, "write nothing; exit 1 if the folder is out of date",
     take_check},
    {FLAG_VENDOR, "--vendor", NULL, NULL, "add the runtime, so that the folder builds alone",
     take_vendor},
    {FLAG_KERNEL, "--kernel", NULL, "NAME", "only this kernel", take_kernel},
    {FLAG_WITH, "--with", NULL, "WORDS", "the rest of --shape's call, such as 'batch=3 a.ld=72'",
     take_with},
    {FLAG_WHOLE, "--whole", NULL, NULL, "simulate and compare all of a large C, not a sample",
     take_whole},
    {FLAG_TUNE, "-o", "--output", "FILE", "the tuning file (default: the config's)", take_output},
    {FLAG_TUNE, "--rounds", NULL, "N", "rounds of changing one key at a time (default: 2)",
     take_rounds},
    {FLAG_TUNE, "--restart", NULL, NULL, "tune again the shapes that the file has",
     flag_take_restart},
    {FLAG_EACH, "--each", NULL, NULL, "time every kernel, not only dispatch's choice", take_each},
    {FLAG_HTML, "--html", NULL, "FILE", "also write a self-contained web page", flag_take_html},
    {FLAG_REPORTS, "--junit", NULL, "FILE", "also write a report as JUnit XML", flag_take_junit},
    {FLAG_REPORTS, "--baseline", NULL, "FILE",
     "fail on a new spill, or a kernel slower than in this JSON report", flag_take_baseline},
    {FLAG_REPORTS, "--slack", NULL, "PERCENT", "how much slower it may be (default: 5)",
     flag_take_slack},
    {FLAG_SWEEP, "--time", NULL, NULL, "also measure each kernel's speed, or have cksim model it",
     flag_take_time},
    {FLAG_SWEEP, "--shard", NULL, "I/N", "only part I, from 1, of N even parts", flag_take_shard},
    {FLAG_SWEEP, "--timeout", NULL, "SECONDS",
     "for one compile or case (default: 600; with --whole, none)", flag_take_timeout},
    {FLAG_SWEEP, "--journal", NULL, "FILE",
     "where an unfinished run keeps its results (default: in the cache)", flag_take_journal},
    {FLAG_SWEEP, "--restart", NULL, NULL, "do not resume an interrupted run", flag_take_restart},
    {0},
};

const char *cli_output_folder(const Invocation *invocation) {
    return invocation->output ? invocation->output : "out";
}

const char *cli_lower_case(Arena *arena, const char *text) {
    char *lower = arena_copy(arena, text, strlen(text));
    for (char *c = lower; *c; ++c) {
        *c = (char)tolower((unsigned char)*c);
    }
    return lower;
}
