/* Compares cksim's timing model with times from devices, and fits its constants to them. */
#include "accuracy.h"
#include "fit.h"
#include "profiles.h"

#include "base/files.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_ITERATIONS = 6, MOST_ITERATIONS = 100 };

typedef struct Options {
    const char *cache, *fit;
    unsigned iterations;
    bool each, afresh;
} Options;

static const char usage[] =
    "usage: bench_timing [OPTION]... LIST...\n"
    "Each LIST holds timed launches, as the file of `ckgen survey` does.\n"
    "  --each          print every row\n"
    "  --cache FOLDER  keep the launches' traces there, for the next run\n"
    "  --fit FILE      fit the constants, and write them as runtime/sim/timing/fitted.c has them\n"
    "  --iterations N  of the fit, from 0 to 100; 6 by default\n"
    "  --afresh        start from the published figures, not from cksim's constants\n"
    "Exits with 1 if the kernels that are held out miss a target.\n";

static bool read_options(int argc, char **argv, Options *options) {
    static const struct option known[] = {
        {"each", no_argument, NULL, 'e'},      {"cache", required_argument, NULL, 'c'},
        {"fit", required_argument, NULL, 'f'}, {"iterations", required_argument, NULL, 'i'},
        {"afresh", no_argument, NULL, 'a'},    {0}};
    for (int letter = 0; (letter = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        options->each |= letter == 'e';
        options->afresh |= letter == 'a';
        options->cache = letter == 'c' ? optarg : options->cache;
        options->fit = letter == 'f' ? optarg : options->fit;
        char *end = NULL;
        const unsigned long count = letter == 'i' ? strtoul(optarg, &end, 10) : options->iterations;
        if (letter == '?' || (end && (*end || end == optarg)) || count > MOST_ITERATIONS) {
            return false;
        }
        options->iterations = (unsigned)count;
    }
    return optind < argc;
}

static Status compare(const Options *options, const Rows *rows, Diagnostics *diag) {
    Devices devices = constants_priors();
    if (!options->afresh) {
        memcpy(devices.items, sim_devices, sizeof devices.items);
    }
    bool any_measured = false;
    for (size_t i = 0; i < rows->count; ++i) {
        any_measured |= rows->items[i].is_measured;
    }
    if (options->fit && !any_measured) {
        diag_error(diag, NOWHERE,
                   "no row's label starts with \"measured\", so there is nothing to fit");
        return STATUS_BAD_INPUT;
    }
    if (options->fit) {
        fit_devices(&devices, rows, options->iterations, stderr);
    }
    const bool met = accuracy_report(&devices, rows, options->each, stdout);
    if (options->fit) {
        Text text = {0};
        constants_spell(devices, &text);
        const int error = files_write_atomic(options->fit, text.bytes, text.size);
        text_free(&text);
        if (error) {
            diag_error(diag, NOWHERE, "cannot write %s: %s", options->fit, strerror(error));
            return STATUS_BAD_INPUT;
        }
    }
    return met ? STATUS_DONE : STATUS_WRONG;
}

int main(int argc, char **argv) {
    Options options = {.iterations = USUAL_ITERATIONS};
    if (!read_options(argc, argv, &options)) {
        fputs(usage, stderr);
        return STATUS_BAD_INPUT;
    }
    Arena arena = {0};
    Diagnostics diag = {.stream = stderr};
    Rows rows = {0};
    for (int i = optind; i < argc; ++i) {
        rows_read(&rows, &arena, argv[i], &diag);
    }
    if (!diag.errors && rows.count == 0) {
        diag_error(&diag, NOWHERE, "the lists hold no timed launch of an AMD kernel");
    }
    if (!diag.errors) {
        rows_sort(&rows);
        for (size_t i = 0; i < rows.count; ++i) {
            profiles_find(&rows.items[i], &arena, options.cache, &diag);
        }
    }
    const Status status = diag.errors ? STATUS_BAD_INPUT : compare(&options, &rows, &diag);
    arena_free(&arena);
    return (int)status;
}
