/* A layer's own unit, in a worker. */
#include "sweep/worker.h"
#include "verify/layer.h"

typedef enum Check { CHECK_RESULT, CHECK_SORTER, CHECK_ROUTER } Check;

typedef struct LayerCase {
    Check check;
    Routing routing;
    int64_t tokens;
    bool costly; /* The simulator leaves it out for a large layer. */
} LayerCase;

static const char *run_check(LayerTrial *trial, const LayerCase *test) {
    return test->check == CHECK_RESULT   ? layer_check_result(trial, test->routing, test->tokens)
           : test->check == CHECK_SORTER ? layer_check_sorter(trial, test->routing, test->tokens)
                                         : layer_check_router(trial, test->tokens);
}

static void examine_case(const Worker *worker, LayerTrial *trial, const LayerCase *test,
                         Entry *entry, const char *command) {
    static const char *const checks[] = {"the result", "the sorter", "the router"};
    Arena *arena = trial->arena;
    const Layer *layer = trial->stage.layer;
    CaseReport report = {.m = test->tokens,
                         .n = layer->intermediate,
                         .k = layer->hidden,
                         .with =
                             test->check == CHECK_ROUTER
                                 ? checks[test->check]
                                 : arena_format(arena, "%s, with %s routing", checks[test->check],
                                                routing_name(test->routing)),
                         .command = command};
    worker_send_case(worker, "next", &report);
    report.message = run_check(trial, test);
    report.outcome = report.message ? OUTCOME_FAILED : OUTCOME_PASSED;
    report.exact_share = report.random_share = report.message ? 0 : 1;
    report.command = report.message ? command : NULL;
    entry->outcome = report.outcome > entry->outcome ? report.outcome : entry->outcome;
    entry->status = report.message ? STATUS_WRONG : entry->status;
    ARENA_PUSH(arena, entry->cases, entry->case_count, report);
    worker_send_case(worker, "case", &report);
}

Status worker_examine_layer(const Worker *worker, const ContextRequest *request,
                            DeviceContext *context, uint32_t operation, Entry *entry,
                            const char *command) {
    /* So many weights are made up in a few seconds. */
    const double most_weights = context->device.ckrt.simulated ? 3e7 : 3e8;
    const Layer *layer = context->plan->operations[operation].operation->layer;
    const int64_t experts =
        (int64_t)(most_weights / 3 / (double)layer->hidden / (double)layer->intermediate);
    const bool thorough = experts >= 8 || worker->request->whole || !context->device.ckrt.simulated;
    const int64_t most_tokens = least(layer->tokens[layer->token_count - 1].last, 1 << 14);
    const LayerCase cases[] = {
        {CHECK_SORTER, ROUTING_EVEN, 1, false},
        {CHECK_SORTER, ROUTING_SKEWED, 1024 / layer_slots(layer), false},
        {CHECK_SORTER, ROUTING_AWKWARD, 1024 / layer_slots(layer) + 1, false},
        {CHECK_SORTER, ROUTING_ONE, 999, false},
        {CHECK_SORTER, ROUTING_SKEWED, most_tokens, false},
        {CHECK_ROUTER, ROUTING_EVEN, 21, false},
        {CHECK_RESULT, ROUTING_AWKWARD, 3, false},
        {CHECK_RESULT, ROUTING_EVEN, 1, true},
        {CHECK_RESULT, ROUTING_ONE, 19, true},
        {CHECK_RESULT, ROUTING_SKEWED, 67, true},
    };
    int64_t tokens[COUNT_OF(cases)];
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        tokens[i] = cases[i].tokens;
    }
    const Status status = layer_load(request, context, operation, tokens, COUNT_OF(cases));
    if (status != STATUS_DONE) {
        return status;
    }
    worker_lock_gpu(worker, GPU_MUCH_MEMORY);
    worker_send_entry(worker, "entry", entry, false);
    LayerTrial trial;
    const ckrt_status begun =
        layer_trial_begin(&trial, context, request->arena, operation, greatest(experts, 2), false);
    if (begun != CKRT_OK) {
        diag_error(request->diag, NOWHERE, "cannot place the weights: %s", ckrt_last_error());
    }
    for (size_t i = 0; begun == CKRT_OK && i < COUNT_OF(cases) && entry->outcome != OUTCOME_FAILED;
         ++i) {
        if (thorough || !cases[i].costly) {
            examine_case(worker, &trial, &cases[i], entry, command);
        }
    }
    layer_close(&trial.stage);
    context_unload(context);
    return begun == CKRT_OK ? STATUS_DONE : STATUS_NO_TOOL;
}
