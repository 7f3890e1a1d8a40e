/* ckgen run CONFIG a=A.npy b=B.npy -o C.npy */
#include "device/run.h"

#include "base/files.h"
#include "cli/checks.h"
#include "cli/destination.h"
#include "cli/run_layer.h"
#include "cli/words.h"
#include "device/case_text.h"
#include "emit/kinds.h"

#include <unistd.h>

static bool check_one_operation(const Invocation *invocation, const Config *config) {
    if (config->operation_count == (config_layer_at(config, 0) ? CKRT_PRODUCTS : 1)) {
        return true;
    }
    Text names = {0};
    for (size_t i = 0; i < config->operation_count; ++i) {
        const Layer *layer = config_layer_at(config, i);
        text_format(&names, "%s%s", i ? ", " : "",
                    layer ? layer->name : config->operations[i].name);
        i += layer != NULL;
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

/* C's word is the old C, and a save's is an output. */
static void offer_words(Words *words, const Problem *problem) {
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        if ((i != CKRT_C || problem_beta(problem) >= 0 || problem->grouped) &&
            (i == 0 || (int)i != problem->extras.positions)) {
            words_offer(words, problem->operands[i].name);
        }
    }
    words_offer_scalars(words, problem);
}

/* Where an output goes; NULL for an input, or one that is not wanted. */
static const char *destination_of(const Words *words, const Problem *problem, uint32_t operand) {
    return operand == CKRT_C ? words->invocation->output
           : problem->operands[operand].written
               ? words_value(words, problem->operands[operand].name)
               : NULL;
}

static void read_operands(Words *words, const double *scalars, Arrays *arrays) {
    const Problem *problem = arrays->problem;
    const int beta = problem_beta(problem);
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        const ckrt_operand *operand = &problem->operands[i];
        const bool derived = i > 0 && (int)i == problem->extras.positions;
        const bool needed =
            i == CKRT_C ? beta >= 0 && scalars[beta] != 0 : !operand->optional && !derived;
        if (i == CKRT_C || !operand->written) {
            words_read_array(words, operand->name, needed, &arrays->inputs[i]);
        }
    }
}

static void claim_outputs(const Words *words, const Problem *problem) {
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        const char *writer = i == CKRT_C ? "-o" : problem->operands[i].name;
        claims_write(words->invocation->claims,
                     (Claim){writer, destination_of(words, problem, i), .kind = &kind_array});
    }
}

static Status deliver(const Words *words, const RunRequest *request, RunResult *result,
                      Status status) {
    const Invocation *invocation = words->invocation;
    FILE *out = stdout;
    const Problem *problem = request->arrays->problem;
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        const char *path = destination_of(words, problem, i);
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
    const Problem *problem = request.target->operations->problem;
    Arrays *arrays = ARENA_NEW(invocation->arena, Arrays, 1);
    *arrays = (Arrays){.arena = invocation->arena, .diag = invocation->diag, .problem = problem};
    request.arrays = arrays;
    offer_words(words, problem);
    words_take(words);
    words_read_scalars(words, problem, request.scalars);
    read_operands(words, request.scalars, arrays);
    claim_outputs(words, problem);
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
    if (!request.target->operations->problem ||
        (config_layer_at(plan->config, 0) && !request.target->operations->table->layer.name)) {
        diag_error(invocation->diag, NOWHERE, "%s does not exist on %s",
                   plan->config->operations->name, request.target->target->name);
        return STATUS_BAD_INPUT;
    }
    if (config_layer_at(plan->config, 0)) {
        return cli_run_layer(invocation, &request.context, request.target);
    }
    Words words = {.invocation = invocation};
    const Status status = run_on_words(&words, request);
    words_free(&words);
    return status;
}
