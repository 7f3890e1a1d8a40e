/* ckfit measures kernels, fits the cost model's constants to their times, and judges the model. */
#include "base/files.h"
#include "fit.h"
#include "measure.h"
#include "priors.h"
#include "score.h"
#include "surveys.h"

#include <string.h>
#include <unistd.h>

static const char usage[] =
    "usage: ckfit measure FOLDER ARCH [WORK...]  adds timings to FOLDER/timings/ARCH.csv\n"
    "       ckfit add FOLDER SURVEY              adds those of a file from `ckgen survey`\n"
    "       ckfit fit FOLDER FILE [ARCH...]      writes the constants, as gen/model/rates.c;\n"
    "                                            if archs are named, it refits only those\n"
    "       ckfit check FOLDER                   fails if a new fit beats the built-in constants\n"
    "       ckfit score FOLDER                   judges the built-in constants\n"
    "       ckfit misses FOLDER                  lists the fitted shapes whose pick is slow\n"
    "FOLDER holds work.ini, as fitter/ does.\n";

/* Another C library's logarithms lead a fit along another path, to a loss that differs by less. */
static const double SAME_LOSS = 1.03;

typedef struct Command {
    Arena *arena;
    Diagnostics *diag;
    const char *program, *folder;
    char **words; /* after the folder */
    int word_count;
} Command;

static Status measure_works(const Command *command, Timings *timings) {
    const bool cuda = timings->target->dialect->cuda_driver;
    const ContextRequest request = {.arena = command->arena,
                                    .diag = command->diag,
                                    .program = command->program,
                                    .device = cuda ? DEVICE_GPU : DEVICE_SIM,
                                    .jobs = (int)sysconf(_SC_NPROCESSORS_ONLN)};
    DeviceContext context;
    Status status =
        context_open_device(&request, &(TargetPlan){.target = timings->target}, &context);
    const bool opened = status == STATUS_DONE;
    for (size_t i = 0; status == STATUS_DONE && i < timings->config->operation_count; ++i) {
        const OperationPlan *work = &timings->works[i];
        bool wanted = command->word_count == 1;
        for (int w = 1; w < command->word_count; ++w) {
            wanted |= timings_work(timings, command->words[w]) == work;
        }
        if (wanted && work->problem) {
            status = measure_work(&request, &context, work, timings);
            status = timings_save(timings, command->diag) ? status : STATUS_BAD_INPUT;
            printf("%s has %zu times after %s\n", timings->path, timings->launch_count,
                   work->operation->name);
            fflush(stdout);
        }
    }
    if (context.missing) {
        diag_error(command->diag, NOWHERE, "cannot time %s: %s", timings->target->name,
                   context.missing);
    }
    if (opened) {
        context_close(&context);
    }
    return status;
}

static Status measure(const Command *command) {
    const Target *target = target_find(command->words[0]);
    if (!target) {
        diag_error(command->diag, NOWHERE, "there is no arch '%s'", command->words[0]);
        return STATUS_BAD_INPUT;
    }
    Timings timings = timings_load(command->arena, command->folder, target, command->diag);
    for (int w = 1; w < command->word_count; ++w) {
        if (!timings_work(&timings, command->words[w])) {
            diag_error(command->diag, NOWHERE, "%s/work.ini has no work '%s' for %s",
                       command->folder, command->words[w], target->name);
        }
    }
    return command->diag->errors ? STATUS_BAD_INPUT : measure_works(command, &timings);
}

static Status add(const Command *command) {
    return surveys_add(command->arena, command->folder, command->words[0], command->diag);
}

/* Has an item for each target. */
static Predictor *load_all(const Command *command) {
    Predictor *predictors = ARENA_NEW(command->arena, Predictor, target_count());
    for (size_t t = 0; t < target_count() && !command->diag->errors; ++t) {
        Timings *timings = ARENA_NEW(command->arena, Timings, 1);
        *timings = timings_load(command->arena, command->folder, target_get(t), command->diag);
        predictors[t] = predictor_of(timings);
    }
    return command->diag->errors ? NULL : predictors;
}

/* A target with no timings takes the constants of the next one of its instruction set that has
 * some. RDNA has none, and starts from those of the first CDNA chip that has. */
static size_t lender_of(const Predictor *predictors, size_t target) {
    for (size_t t = target_get(target)->isa.rdna ? 0 : target; t < target_count(); ++t) {
        if (predictors[t].timings->launch_count > 0 &&
            target_get(t)->dialect == target_get(target)->dialect) {
            return t;
        }
    }
    return target;
}

static TargetRates borrowed(const TargetRates *lent, size_t target) {
    return target_get(target)->isa.rdna ? rates_for_rdna(lent) : *lent;
}

static void write_loop(Text *out, const char *name, Rates rates) {
    enum { COLUMNS = 100 };
    text_format(out, "        [%s] = {", name);
    size_t column = COLUMNS;
    for (size_t i = 0; i < RATE_COUNT; ++i) {
        char member[64];
        const size_t size = (size_t)snprintf(member, sizeof member, " .%s = %g,", rate_name(i),
                                             *rate_at(&rates, i));
        if (column + size > COLUMNS) {
            text_add(out, "\n           ");
            column = strlen("           ");
        }
        text_add(out, member);
        column += size;
    }
    text_add(out, "\n        },\n");
}

static void write_row(Text *out, const TargetRates *row, const Timings *timings) {
    text_format(out,
                "/* These are %sfitted to %zu times of %s, %s. */\nstatic const TargetRates %s = "
                "{\n    \"%s\", {\n",
                strcmp(row->arch, timings->target->name) ? "adapted from those that are " : "",
                timings->launch_count, timings->target->name,
                timings->kernel_count ? timings->kernels->source : "and so are the priors",
                row->arch, row->arch);
    write_loop(out, "LOOP_MULTISTAGE", row->loops[LOOP_MULTISTAGE]);
    if (timings->target->tensor_maps) {
        write_loop(out, "LOOP_SPECIALISED", row->loops[LOOP_SPECIALISED]);
    }
    text_add(out, "    },\n};\n\n");
}

/* Returns a flag for each target, or NULL if a named arch has no timings. */
static bool *targets_to_refit(const Command *command, const Predictor *predictors) {
    bool *refits = ARENA_NEW(command->arena, bool, target_count());
    memset(refits, command->word_count == 1, target_count() * sizeof *refits);
    for (int w = 1; w < command->word_count; ++w) {
        const Target *named = target_find(command->words[w]);
        size_t t = 0;
        while (t < target_count() && target_get(t) != named) {
            ++t;
        }
        if (t < target_count() && predictors[t].timings->launch_count > 0) {
            refits[t] = true;
        } else {
            diag_error(command->diag, NOWHERE, "%s has no timings of an arch '%s'", command->folder,
                       command->words[w]);
        }
    }
    return command->diag->errors ? NULL : refits;
}

static Status fit(const Command *command) {
    const Predictor *predictors = load_all(command);
    const bool *refits = predictors ? targets_to_refit(command, predictors) : NULL;
    if (!refits) {
        return STATUS_BAD_INPUT;
    }
    TargetRates *rates = ARENA_NEW(command->arena, TargetRates, target_count());
    score_print_heading(stdout);
    for (size_t t = 0; t < target_count(); ++t) {
        rates[t] = refits[t] ? fit_rates(&predictors[t]) : *target_rates[t];
        score_print(stdout, &predictors[t], &rates[t]);
    }
    Text out = {0};
    text_add(&out,
             "/* `ckfit fit` wrote this file from the timings in fitter/. Do not edit it. */\n"
             "#include \"model/rates.h\"\n\n/* clang-format off */\n");
    Text list = {0};
    const char *last = "";
    for (size_t t = 0; t < target_count(); ++t) {
        const size_t lender = lender_of(predictors, t);
        const TargetRates row = borrowed(&rates[lender], t);
        if (strcmp(row.arch, last) != 0) {
            write_row(&out, &row, predictors[lender].timings);
        }
        last = row.arch;
        text_format(&list, "    &%s, /* %s */\n", row.arch, target_get(t)->name);
    }
    text_format(&out, "const TargetRates *const target_rates[] = {\n%s};\n/* clang-format on */\n",
                text_string(&list));
    text_free(&list);
    const int error = files_write_atomic(command->words[0], out.bytes, out.size);
    text_free(&out);
    if (error) {
        diag_error(command->diag, NOWHERE, "cannot write %s: %s", command->words[0],
                   strerror(error));
    }
    return error ? STATUS_BAD_INPUT : STATUS_DONE;
}

static bool has_same_rates(Rates one, Rates other) {
    bool same = true;
    for (size_t i = 0; i < RATE_COUNT; ++i) {
        same &= *rate_at(&one, i) == *rate_at(&other, i);
    }
    return same;
}

static void check_target(const Command *command, const Predictor *predictors, size_t t) {
    const char *arch = target_get(t)->name;
    const size_t lender = lender_of(predictors, t);
    TargetRates built_in = *target_rates[t];
    const TargetRates lent = borrowed(target_rates[lender], t);
    if (strcmp(target_rates[lender]->arch, target_get(lender)->name) != 0 ||
        !has_same_rates(built_in.loops[LOOP_MULTISTAGE], lent.loops[LOOP_MULTISTAGE])) {
        diag_error(command->diag, NOWHERE, "%s must have the constants that are fitted for %s",
                   arch, target_get(lender)->name);
    } else if (lender == t) {
        const TargetRates fitted = fit_rates(&predictors[t]);
        if (!target_get(t)->tensor_maps) {
            built_in.loops[LOOP_SPECIALISED] = fitted.loops[LOOP_SPECIALISED];
        }
        const double had = fit_loss(&predictors[t], &built_in);
        const double found = fit_loss(&predictors[t], &fitted);
        printf("%-7s has a loss of %.4f, and a new fit %.4f\n", arch, had, found);
        if (!(had <= found * SAME_LOSS && found <= had * SAME_LOSS)) {
            diag_error(command->diag, NOWHERE,
                       "the constants of %s are not what the timings give; run `ckfit fit`", arch);
        }
    }
}

static Status check(const Command *command) {
    const Predictor *predictors = load_all(command);
    for (size_t t = 0; predictors && t < target_count(); ++t) {
        check_target(command, predictors, t);
    }
    return !predictors ? STATUS_BAD_INPUT : command->diag->errors ? STATUS_WRONG : STATUS_DONE;
}

static Status score(const Command *command) {
    const Predictor *predictors = load_all(command);
    if (!predictors) {
        return STATUS_BAD_INPUT;
    }
    score_print_heading(stdout);
    for (size_t t = 0; t < target_count(); ++t) {
        score_print(stdout, &predictors[t], target_rates[t]);
    }
    return STATUS_DONE;
}

static Status misses(const Command *command) {
    const Predictor *predictors = load_all(command);
    for (size_t t = 0; predictors && t < target_count(); ++t) {
        score_print_misses(stdout, &predictors[t], target_rates[t]);
    }
    return predictors ? STATUS_DONE : STATUS_BAD_INPUT;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        int least_words, most_words;
        Status (*run)(const Command *);
    } commands[] = {{"measure", 1, INT32_MAX, measure},
                    {"add", 1, 1, add},
                    {"fit", 1, INT32_MAX, fit},
                    {"check", 0, 0, check},
                    {"score", 0, 0, score},
                    {"misses", 0, 0, misses}};
    for (size_t i = 0; argc >= 3 && i < COUNT_OF(commands); ++i) {
        if (strcmp(argv[1], commands[i].name) == 0 && argc - 3 >= commands[i].least_words &&
            argc - 3 <= commands[i].most_words) {
            Arena arena = {0};
            Diagnostics diag = {.stream = stderr};
            const Status status =
                commands[i].run(&(Command){&arena, &diag, argv[0], argv[2], argv + 3, argc - 3});
            arena_free(&arena);
            return (int)status;
        }
    }
    fputs(usage, stderr);
    return STATUS_BAD_INPUT;
}
