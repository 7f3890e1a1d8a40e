/* ckgen run CONFIG a=A.npy b=B.npy -o C.npy */
#include "check/run.h"

#include "base/files.h"
#include "check/cases.h"
#include "cli/checks.h"

#include <string.h>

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
static const TargetPlan *choose_target(const RigRequest *request) {
    const LibraryPlan *plan = request->plan;
    const TargetPlan *target =
        plan->target_count > 1 && request->device != DEVICE_SIM ? rig_gpu_target(request) : NULL;
    for (size_t i = 0; !target && i < plan->target_count; ++i) {
        if (!plan->targets[i].target->dialect->cuda_driver &&
            plan->targets[i].operations->problem) {
            target = &plan->targets[i];
        }
    }
    return target ? target : plan->targets;
}

static void name_input(const Invocation *invocation, const Problem *problem, const char *word,
                       RunRequest *request) {
    const size_t size = strcspn(word, "=");
    for (uint32_t i = 0; word[size] && word[size + 1] && i < problem->operand_count; ++i) {
        const ckrt_operand *operand = &problem->operands[i];
        if (!operand->written && strlen(operand->name) == size &&
            memcmp(operand->name, word, size) == 0) {
            if (request->inputs[i].path) {
                diag_error(invocation->diag, NOWHERE, "%s is given twice", operand->name);
            }
            request->inputs[i].path = word + size + 1;
            return;
        }
    }
    diag_error(invocation->diag, NOWHERE, "'%s' names no input of %s; write it like a=A.npy", word,
               request->rig.plan->config->operations->name);
}

static void read_input(const Invocation *invocation, const char *name, RunInput *input,
                       Text *file) {
    if (!input->path) {
        diag_error(invocation->diag, NOWHERE, "run needs %s=FILE.npy", name);
        return;
    }
    const int error = files_read(input->path, FILES_NO_LIMIT, file);
    const char *fault =
        error ? strerror(error)
              : npy_parse(invocation->arena, text_string(file), file->size, &input->array);
    if (fault) {
        diag_error(invocation->diag, NOWHERE, "cannot read %s from %s: %s", name, input->path,
                   fault);
    }
}

static Status run_on_files(const Invocation *invocation, RunRequest *request, Text *files) {
    const Problem *problem = request->target->operations->problem;
    for (size_t i = 1; i < invocation->operand_count; ++i) {
        name_input(invocation, problem, invocation->operands[i], request);
    }
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        if (!problem->operands[i].written) {
            read_input(invocation, problem->operands[i].name, &request->inputs[i], &files[i]);
        }
    }
    if (invocation->diag->errors) {
        return STATUS_BAD_INPUT;
    }
    RunResult result;
    Status status = run_operation(request, &result);
    if (status == STATUS_DONE) {
        status = cli_deliver(invocation, invocation->output, &result.file, status);
    }
    if (status == STATUS_DONE) {
        /* Where the array itself goes to standard output, words would spoil it. */
        fprintf(strcmp(invocation->output, "/dev/stdout") == 0 ? stderr : stdout,
                "%s: %s on %s (%s) with %s\n", invocation->output,
                shape_spell(invocation->arena, &result.shape), request->target->target->name,
                result.device, result.kernel ? result.kernel : "no kernel, as C is empty");
    }
    return status;
}

Status cli_run(const Invocation *invocation) {
    if (!invocation->output) {
        diag_error(invocation->diag, NOWHERE, "run needs -o FILE.npy for its result");
        return STATUS_BAD_INPUT;
    }
    const LibraryPlan *plan = cli_plan(invocation);
    if (!plan || !check_one_operation(invocation, plan->config) ||
        !cli_check_destination(invocation, invocation->output)) {
        return STATUS_BAD_INPUT;
    }
    if (invocation->arch && plan->target_count > 1) {
        diag_error(invocation->diag, NOWHERE, "run takes one arch, not '%s'", invocation->arch);
        return STATUS_BAD_INPUT;
    }
    RunRequest request = {.rig = cli_rig_request(invocation, plan)};
    request.target = choose_target(&request.rig);
    if (!request.target->operations->problem) {
        diag_error(invocation->diag, NOWHERE, "%s does not exist on %s",
                   plan->config->operations->name, request.target->target->name);
        return STATUS_BAD_INPUT;
    }
    Text files[CKRT_MAX_OPERANDS] = {{0}};
    const Status status = run_on_files(invocation, &request, files);
    for (size_t i = 0; i < COUNT_OF(files); ++i) {
        text_free(&files[i]);
    }
    return status;
}
