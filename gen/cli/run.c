/* ckgen run CONFIG a=A.npy b=B.npy -o C.npy */
#include "device/run.h"

#include "base/files.h"
#include "base/separators.h"
#include "cli/checks.h"
#include "cli/destination.h"
#include "device/case_text.h"
#include "device/fit.h"
#include "emit/kinds.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool check_one_operation(const Invocation *invocation, const Config *config) {
    if (config->operation_count == 1) {
        return true;
    }
    Text names = {0};
    for (size_t i = 0; i < config->operation_count; ++i) {
        text_format(&names, "%s%s", i ? ", " : "", config->operations[i].name);
    }
    diag_error(invocation->diag, NOWHERE, "choose an operation with --op: %s", text_string(&names));
    text_free(&names);
    return false;
}

/* The GPU's arch, else the first that cksim runs, else the first. */
static const TargetPlan *choose_target(const ContextRequest *request) {
    const LibraryPlan *plan = request->plan;
    const TargetPlan *target = plan->target_count > 1 && request->device != DEVICE_SIM
                                   ? context_gpu_target(request)
                                   : NULL;
    for (size_t i = 0; !target && i < plan->target_count; ++i) {
        if (!plan->targets[i].target->dialect->cuda_driver &&
            plan->targets[i].operations->problem) {
            target = &plan->targets[i];
        }
    }
    return target ? target : plan->targets;
}

/* What the words NAME=VALUE give. */
typedef struct Words {
    const Invocation *invocation;
    const Problem *problem;
    const char *operands[CKRT_MAX_OPERANDS]; /* C's is the old C, and a save's is an output */
    const char *scalars[CKRT_MAX_SCALARS];
    Text files[CKRT_MAX_OPERANDS];
    double numbers[CKRT_MAX_OPERANDS];
} Words;

/* NULL, after listing the names in `known`, if the operation has no such name. */
static const char **find_slot(Words *words, const char *name, Text *known) {
    const Problem *problem = words->problem;
    for (uint32_t i = 0; i < problem->operand_count + problem->scalar_count; ++i) {
        const bool scalar = i >= problem->operand_count;
        const char *own =
            scalar ? problem->scalar_names[i - problem->operand_count] : problem->operands[i].name;
        const bool hidden = (i == CKRT_C && problem_beta(problem) < 0 && !problem->grouped) ||
                            (i > 0 && (int)i == problem->extras.positions);
        if (!hidden && strcmp(own, name) == 0) {
            return scalar ? &words->scalars[i - problem->operand_count] : &words->operands[i];
        }
        text_format(known, "%s%s", i && !hidden ? ", " : "", hidden ? "" : own);
    }
    return NULL;
}

static void take_word(Words *words, const char *word) {
    Diagnostics *diag = words->invocation->diag;
    const size_t size = strcspn(word, "=");
    const char *name = arena_copy(words->invocation->arena, word, size);
    Text known = {0};
    const char **slot = find_slot(words, name, &known);
    if (!slot || !word[size] || !word[size + 1]) {
        diag_error(diag, NOWHERE, "'%s' %s; write it like a=A.npy", word,
                   slot ? "has no value" : "names no input");
        if (!slot) {
            diag_note(diag, NOWHERE, "the operation takes %s", text_string(&known));
        }
    } else if (*slot) {
        diag_error(diag, NOWHERE, "%s is given twice", name);
    } else {
        *slot = word + size + 1;
    }
    text_free(&known);
}

/* Text that overflows a double is no number, though "inf" is one. */
static bool parse_number(const char *text, double *number) {
    char *end = NULL;
    errno = 0;
    *number = strtod(text, &end);
    return *end == '\0' && (errno != ERANGE || fpclassify(*number) == FP_SUBNORMAL);
}

/* Returns whether the text is a number but for a separator. */
static bool report_separator(const Invocation *invocation, const char *text) {
    const size_t mark = text[strspn(text, "0123456789,._' +-e")] ? 0 : separator_find(text);
    if (mark) {
        separator_report(invocation->diag, NOWHERE, text, mark);
    }
    return mark != 0;
}

static void read_scalars(const Words *words, double *scalars) {
    const Invocation *invocation = words->invocation;
    for (uint32_t i = 0; i < words->problem->scalar_count; ++i) {
        const char *name = words->problem->scalar_names[i];
        if (!words->scalars[i] || !parse_number(words->scalars[i], &scalars[i])) {
            if (!words->scalars[i] || !report_separator(invocation, words->scalars[i])) {
                diag_error(invocation->diag, NOWHERE, "run needs a number for %s, such as %s=0.5",
                           name, name);
            }
            continue;
        }
        const char *fault = fit_fault(invocation->arena, words->problem->scalar,
                                      fit_epilogue_role(words->problem, FIT_SCALE), scalars[i]);
        if (fault) {
            diag_error(invocation->diag, NOWHERE, "%s is %s, but %s", name, words->scalars[i],
                       fault);
        }
    }
}

/* A number stands for an array with no axes. */
static void read_input(Words *words, uint32_t operand, UserArray *input) {
    const Invocation *invocation = words->invocation;
    Text *file = &words->files[operand];
    input->path = words->operands[operand];
    if (parse_number(input->path, &words->numbers[operand]) && access(input->path, F_OK) != 0) {
        input->array = (NpyArray){.kind = 'f',
                                  .item_bytes = sizeof(double),
                                  .data = (const unsigned char *)&words->numbers[operand]};
        return;
    }
    if (access(input->path, F_OK) != 0 && report_separator(invocation, input->path)) {
        return;
    }
    claims_read(invocation->claims, input->path);
    const int error = files_read(input->path, FILES_NO_LIMIT, file);
    const char *fault =
        error ? strerror(error)
              : npy_parse(invocation->arena, text_string(file), file->size, &input->array);
    if (fault) {
        diag_error(invocation->diag, NOWHERE, "cannot read %s from %s: %s",
                   words->problem->operands[operand].name, input->path, fault);
    }
}

/* Where an output goes; NULL for an input, or one that is not wanted. */
static const char *destination_of(const Words *words, uint32_t operand) {
    return operand == CKRT_C                           ? words->invocation->output
           : words->problem->operands[operand].written ? words->operands[operand]
                                                       : NULL;
}

static void read_operands(Words *words, const double *scalars, Arrays *arrays) {
    const Problem *problem = words->problem;
    const int beta = problem_beta(problem);
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        const ckrt_operand *operand = &problem->operands[i];
        const bool derived = i > 0 && (int)i == problem->extras.positions;
        const bool needed = i == CKRT_C ? beta >= 0 && scalars[beta] != 0
                                        : !operand->written && !operand->optional && !derived;
        if (words->operands[i] && (i == CKRT_C || !operand->written)) {
            read_input(words, i, &arrays->inputs[i]);
        } else if (needed) {
            diag_error(words->invocation->diag, NOWHERE, "run needs %s=FILE.npy", operand->name);
        }
    }
}

static void claim_outputs(const Words *words) {
    for (uint32_t i = 0; i < words->problem->operand_count; ++i) {
        const char *writer = i == CKRT_C ? "-o" : words->problem->operands[i].name;
        claims_write(words->invocation->claims,
                     (Claim){writer, destination_of(words, i), .kind = &kind_array});
    }
}

static Status deliver(const Words *words, const RunRequest *request, RunResult *result,
                      Status status) {
    const Invocation *invocation = words->invocation;
    FILE *out = stdout;
    for (uint32_t i = 0; i < words->problem->operand_count; ++i) {
        const char *path = destination_of(words, i);
        if (path && status == STATUS_DONE) {
            status = cli_deliver(invocation, path, &result->files[i], status);
            /* Where an array goes to standard output, words would spoil it. */
            out = files_descriptor(path) == STDOUT_FILENO ? stderr : out;
        }
        text_free(&result->files[i]);
    }
    if (status == STATUS_DONE) {
        fprintf(out, "%s: %s on %s (%s) with %s\n", invocation->output,
                shape_spell(invocation->arena, &request->arrays->test.shape),
                request->target->target->name, result->device,
                result->kernel ? result->kernel : "no kernel, as C is empty");
    }
    return status;
}

static Status run_on_words(Words *words, RunRequest request) {
    const Invocation *invocation = words->invocation;
    Arrays *arrays = ARENA_NEW(invocation->arena, Arrays, 1);
    *arrays =
        (Arrays){.arena = invocation->arena, .diag = invocation->diag, .problem = words->problem};
    request.arrays = arrays;
    for (size_t i = 1; i < invocation->operand_count; ++i) {
        take_word(words, invocation->operands[i]);
    }
    read_scalars(words, request.scalars);
    read_operands(words, request.scalars, arrays);
    claim_outputs(words);
    if (invocation->diag->errors || !arrays_bind(arrays)) {
        return STATUS_BAD_INPUT;
    }
    RunResult result;
    const Status status = run_operation(&request, &result);
    return deliver(words, &request, &result, status);
}

Status cli_run(const Invocation *invocation) {
    if (!invocation->output) {
        diag_error(invocation->diag, NOWHERE, "run needs -o FILE.npy for its result");
        return STATUS_BAD_INPUT;
    }
    const LibraryPlan *plan = cli_plan(invocation);
    if (!plan || !check_one_operation(invocation, plan->config)) {
        return STATUS_BAD_INPUT;
    }
    if (invocation->arch && plan->target_count > 1) {
        diag_error(invocation->diag, NOWHERE, "run takes one arch, not '%s'", invocation->arch);
        return STATUS_BAD_INPUT;
    }
    RunRequest request = {.context = cli_context_request(invocation, plan)};
    request.target = choose_target(&request.context);
    if (!request.target->operations->problem) {
        diag_error(invocation->diag, NOWHERE, "%s does not exist on %s",
                   plan->config->operations->name, request.target->target->name);
        return STATUS_BAD_INPUT;
    }
    Words words = {.invocation = invocation, .problem = request.target->operations->problem};
    const Status status = run_on_words(&words, request);
    for (size_t i = 0; i < COUNT_OF(words.files); ++i) {
        text_free(&words.files[i]);
    }
    return status;
}
