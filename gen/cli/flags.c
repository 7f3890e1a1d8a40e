#include "cli/commands.h"

#include "base/separators.h"
#include "base/text.h"
#include "config/ranges.h"
#include "sweep/report.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_JOBS = 4096, MAX_RANKS = 4096, MAX_SECONDS = 1000000, MAX_DRAWS = 100000 };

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
    const Shape shape = {.extent = {ranges[0].first, ranges[1].first, ranges[2].first}};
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

static void take_rounds(Invocation *invocation, const char *value) {
    invocation->rounds = value[0] - '0';
    invocation->rounds_given = true;
    if (!isdigit((unsigned char)value[0]) || value[1]) {
        diag_error(invocation->diag, NOWHERE, "--rounds takes a count from 0 to 9, not '%s'",
                   value);
    }
}

static void take_slack(Invocation *invocation, const char *value) {
    char *end = NULL;
    double *slack = ARENA_NEW(invocation->arena, double, 1);
    *slack = strtod(value, &end);
    invocation->slack = slack;
    if (end == value || (*end && strcmp(end, "%") != 0) || !(*slack >= 0 && *slack <= 1e6)) {
        diag_error(invocation->diag, NOWHERE, "--slack takes a percentage, such as 2.5; not '%s'",
                   value);
    }
}

static void take_shard(Invocation *invocation, const char *value) {
    char *end = NULL;
    const long shard = strtol(value, &end, 10);
    const long shards = *end == '/' ? strtol(end + 1, &end, 10) : 0;
    if (*end || shard < 1 || shard > shards || shards > REPORT_MAX_SHARDS) {
        diag_error(invocation->diag, NOWHERE,
                   "--shard takes I/N, such as 1/4, with I from 1 to N and N at most %d; not '%s'",
                   REPORT_MAX_SHARDS, value);
        return;
    }
    invocation->shard = (int)shard;
    invocation->shards = (int)shards;
}

/* `what` is the word for the number. */
static int read_number(const Invocation *invocation, const char *flag, const char *what, long most,
                       const char *value) {
    char *end = NULL;
    const long number = strtol(value, &end, 10);
    if (*end || number < 1 || number > most) {
        diag_error(invocation->diag, NOWHERE, "%s takes %s, from 1 to %ld; not '%s'", flag, what,
                   most, value);
        return 0;
    }
    return (int)number;
}

static void take_timeout(Invocation *invocation, const char *value) {
    invocation->timeout = read_number(invocation, "--timeout", "seconds", MAX_SECONDS, value);
}

static void take_seconds(Invocation *invocation, const char *value) {
    invocation->seconds = read_number(invocation, "--seconds", "seconds", MAX_SECONDS, value);
}

static void take_draws(Invocation *invocation, const char *value) {
    invocation->draws = read_number(invocation, "--draws", "a count", MAX_DRAWS, value);
}

static void take_tokens(Invocation *invocation, const char *value) {
    const int most = (int)key_info(WORD_TOKENS)->most;
    const int64_t tokens = read_number(invocation, "--tokens", "a count", most, value);
    ARENA_PUSH(invocation->arena, invocation->tokens, invocation->token_count, tokens);
}

static void take_parallel_size(Invocation *invocation, const char *value) {
    invocation->parallel_size = read_number(invocation, "--tp", "a count", MAX_RANKS, value);
}

static void take_token_range(Invocation *invocation, const char *value) {
    const RangeRules rules = {.count = 1, .least = 1, .most = key_info(WORD_TOKENS)->most};
    const Phrase span = {.text = cli_lower_case(invocation->arena, value)};
    if (!ranges_parse(span, rules, &invocation->token_range, &(Diagnostics){0})) {
        diag_error(invocation->diag, NOWHERE,
                   "--tokens takes a count or a range up to 2^24, such as 1..4096; not '%s'",
                   value);
    }
}

static void take_seed(Invocation *invocation, const char *value) {
    invocation->seed = read_number(invocation, "--seed", "a number", INT32_MAX, value);
}

#define SWITCH(member) .place = offsetof(Invocation, member)
#define TEXT(member) .place = offsetof(Invocation, member)
#define LIST(member) .place = offsetof(Invocation, member), .joint = ","
#define WORDS(member) .place = offsetof(Invocation, member), .joint = " "

const Flag cli_flags[] = {
    {FLAG_OUTPUT, "-o", "--output", "DIR", "the output folder (default: out)", TEXT(output)},
    {FLAG_RESULT, "-o", "--output", "FILE", "the .npy file for the result", TEXT(output)},
    {FLAG_IMPORTED, "-o", "--output", "FILE", "the config to write (default: standard output)",
     TEXT(output)},
    {FLAG_IMPORTED, "--arch", NULL, "LIST", "the config's archs (default: a CSV's own, or gfx942)",
     LIST(arch)},
    {FLAG_IMPORTED, "--type", NULL, "LIST", "a model's or a CSV's unquantised type; CK's types",
     LIST(type)},
    {FLAG_IMPORTED, "--tp", "--tensor-parallel-size", "N",
     "a model's tensor-parallel size (default: 1)", .take = take_parallel_size},
    {FLAG_IMPORTED, "--tokens", NULL, "RANGE", "a model's counts of tokens (default: 1..8192)",
     .take = take_token_range},
    {FLAG_IMPORTED, "--kind", NULL, "NAME",
     "a CSV's GEMM, such as a8w8_blockscale (default: from its name)", TEXT(kind)},
    {FLAG_IMPORTED, "--layout", NULL, "LIST", "CK's layouts (default: the JSON's, or rcr)",
     LIST(layout)},
    {FLAG_IMPORTED, "--partial", NULL, NULL,
     "leave out and name the operations that cannot be carried over", SWITCH(partial)},
    {FLAG_ARCH, "--arch", NULL, "LIST", "only these archs, by any name that `arch` takes",
     LIST(arch)},
    {FLAG_OP, "--op", NULL, "LIST", "only these operations, or these sections'", LIST(operation)},
    {FLAG_SHAPE, "--shape", NULL, "MxNxK", "a problem's size; may be repeated", .take = take_shape},
    {FLAG_JOBS, "-j", "--jobs", "N", "jobs at once (default: one for each processor)",
     .take = take_jobs},
    {FLAG_DEVICE, "--device", NULL, "auto|sim|gpu", "where kernels run (default: auto)",
     .take = take_device},
    {FLAG_JSON, "--json", NULL, "FILE", "also write a report as JSON", TEXT(json)},
    {FLAG_TEMPLATES, "--templates", NULL, "DIR", "templates that replace the built-in ones",
     TEXT(templates)},
    {FLAG_COMPILER, "--compiler", NULL, "PATH", "the GPU compiler", TEXT(compiler)},
    {FLAG_DEPFILE, "--depfile", NULL, "FILE", "also name every input, for Make, Ninja or CMake",
     TEXT(depfile)},
    {FLAG_CHECK, "--check", NULL, NULL, "write nothing; exit 1 if the folder is out of date",
     SWITCH(check)},
    {FLAG_VENDOR, "--vendor", NULL, NULL, "write a folder for a repository, which builds alone",
     SWITCH(vendor)},
    {FLAG_PYTHON, "--python", NULL, NULL, "with --vendor, make the folder a Python package too",
     SWITCH(python)},
    {FLAG_KERNEL, "--kernel", NULL, "NAME", "only this kernel", TEXT(kernel)},
    {FLAG_WITH, "--with", NULL, "WORDS", "the rest of --shape's call, such as 'batch=3 a.ld=72'",
     WORDS(with)},
    {FLAG_DEVICE, "--plain", NULL, NULL, "use the kernels of `ckgen CONFIG`, not those of `build`",
     SWITCH(plain)},
    {FLAG_WHOLE, "--whole", NULL, NULL, "simulate and compare all of a large C, not a sample",
     SWITCH(whole)},
    {FLAG_TUNE, "-o", "--output", "FILE", "the tuning file (default: the config's)", TEXT(output)},
    {FLAG_TUNE, "--rounds", NULL, "N", "rounds of changing one key at a time (default: 2)",
     .take = take_rounds},
    {FLAG_TUNE, "--restart", NULL, NULL, "tune again the shapes that the file has",
     SWITCH(restart)},
    {FLAG_BENCH, "--each", NULL, NULL, "time every kernel, not only dispatch's choice",
     SWITCH(each)},
    {FLAG_BENCH, "--tokens", NULL, "N", "times a layer on so many, in place of draws; may repeat",
     .take = take_tokens},
    {FLAG_BENCH, "--draws", NULL, "N", "values of M, from all ranges together (default: 100)",
     .take = take_draws},
    {FLAG_BENCH, "--seed", NULL, "N", "for those draws (default: a new one for each run)",
     .take = take_seed},
    {FLAG_BENCH, "--back-to-back", NULL, NULL, "run no small kernel between products",
     SWITCH(back_to_back)},
    {FLAG_HTML, "--html", NULL, "FILE", "also write a self-contained web page", TEXT(html)},
    {FLAG_REPORTS, "--junit", NULL, "FILE", "also write a report as JUnit XML", TEXT(junit)},
    {FLAG_REPORTS, "--baseline", NULL, "FILE",
     "fail on a new spill, or a kernel slower than in this JSON report", TEXT(baseline)},
    {FLAG_REPORTS, "--slack", NULL, "PERCENT", "how much slower it may be (default: 5)",
     .take = take_slack},
    {FLAG_SWEEP, "--time", NULL, NULL, "also measure each kernel's speed, or have cksim model it",
     SWITCH(timed)},
    {FLAG_SWEEP, "--shard", NULL, "I/N", "only part I, from 1, of N even parts",
     .take = take_shard},
    {FLAG_SWEEP, "--timeout", NULL, "SECONDS",
     "for one compile or case (default: 600; with --whole, none)", .take = take_timeout},
    {FLAG_SWEEP, "--journal", NULL, "FILE",
     "where an unfinished run keeps its results (default: in the cache)", TEXT(journal)},
    {FLAG_SWEEP, "--restart", NULL, NULL, "do not resume an interrupted run", SWITCH(restart)},
    {FLAG_SURVEY, "-o", "--output", "FILE", "the file to write (default: survey.json)",
     TEXT(output)},
    {FLAG_SURVEY, "--seconds", NULL, "N", "the time to share out (default: 480)",
     .take = take_seconds},
    {FLAG_SURVEY, "--only", NULL, "LIST", "only these probes and operations", LIST(only)},
    {0},
};

/* No flag that is parsed here takes a list of numbers. Of --with's words, only `rows` does. */
static size_t find_separator(Arena *arena, const Flag *flag, const char *value) {
    if (flag->bit != FLAG_WITH) {
        const size_t mark = flag->take ? separator_find(value) : 0;
        return flag->bit != FLAG_SHAPE || separator_size(value, mark) ? mark : 0;
    }
    for (size_t start = 0; value[start]; start += strspn(value + start, " ")) {
        const char *word = arena_copy(arena, value + start, strcspn(value + start, " "));
        const bool is_list = starts_with(word, "rows=");
        const size_t mark = is_list ? separator_find_certain(word) : separator_find(word);
        if (mark) {
            return start + mark;
        }
        start += strlen(word);
    }
    return 0;
}

void cli_take_flag(Invocation *invocation, const Flag *flag, const char *value) {
    void *place = (char *)invocation + flag->place;
    const size_t mark = find_separator(invocation->arena, flag, value);
    if (mark) {
        separator_report(invocation->diag, NOWHERE, value, mark);
        diag_note(invocation->diag, NOWHERE, "that is in %s %s", flag->name, value);
    } else if (flag->take) {
        flag->take(invocation, value);
    } else if (!flag->value) {
        *(bool *)place = true;
    } else {
        const char **text = (const char **)place;
        *text = *text && flag->joint
                    ? arena_format(invocation->arena, "%s%s%s", *text, flag->joint, value)
                    : value;
    }
}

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
