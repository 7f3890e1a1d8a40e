#include "cli/run_layer.h"

#include "base/files.h"
#include "cli/destination.h"
#include "cli/words.h"
#include "device/run_layer.h"
#include "emit/kinds.h"

#include <inttypes.h>
#include <unistd.h>

/* A sparse operand's positions are derived from its values. */
static bool is_given_by_word(const Problem *problem, uint32_t operand) {
    return problem->operands[operand].strided && (int)operand != problem->extras.positions;
}

static void offer_words(Words *words, const OperationPlan *products, const LayerArrays *arrays) {
    for (LayerField field = 0; field < LAYER_OUT; ++field) {
        if (field != LAYER_SHARED_WEIGHTS || products->operation->layer->shared_experts > 0) {
            words_offer(words, layer_matrix(products, &(LayerCall){0}, field).name);
        }
    }
    for (int i = 0; i < CKRT_PRODUCTS; ++i) {
        const Problem *problem = arrays->products[i].problem;
        for (uint32_t o = 0; o < problem->operand_count; ++o) {
            if (is_given_by_word(problem, o)) {
                words_offer(words, problem->operands[o].name);
            }
        }
        words_offer_scalars(words, problem);
    }
}

static void read_words(Words *words, const OperationPlan *products, LayerArrays *arrays) {
    for (LayerField field = 0; field < LAYER_OUT; ++field) {
        const LayerMatrix matrix = layer_matrix(products, &(LayerCall){0}, field);
        words_read_array(words, matrix.name, !matrix.optional, &arrays->inputs[field]);
    }
    for (int i = 0; i < CKRT_PRODUCTS; ++i) {
        const Problem *problem = arrays->products[i].problem;
        for (uint32_t o = 0; o < problem->operand_count; ++o) {
            if (is_given_by_word(problem, o)) {
                words_read_array(words, problem->operands[o].name, !problem->operands[o].optional,
                                 &arrays->products[i].inputs[o]);
            }
        }
        words_read_scalars(words, problem, arrays->scalars[i]);
    }
}

Status cli_run_layer(const Invocation *invocation, const ContextRequest *request,
                     const TargetPlan *target) {
    Arena *arena = invocation->arena;
    const OperationPlan *products = target->operations;
    LayerArrays *arrays = ARENA_NEW(arena, LayerArrays, 1);
    for (uint32_t i = 0; i < CKRT_PRODUCTS; ++i) {
        arrays->products[i] = (Arrays){.arena = arena,
                                       .diag = invocation->diag,
                                       .problem = problem_in_layer(arena, products[i].problem, i)};
    }
    Words words = {.invocation = invocation};
    offer_words(&words, products, arrays);
    words_take(&words);
    read_words(&words, products, arrays);
    claims_write(invocation->claims, (Claim){"-o", invocation->output, .kind = &kind_array});
    RunResult result = {0};
    Status status = invocation->diag->errors || !layer_bind(products, arrays)
                        ? STATUS_BAD_INPUT
                        : run_layer(request, target, arrays, &result);
    if (status == STATUS_DONE) {
        status = cli_deliver(invocation, invocation->output, &result.files[CKRT_C], status);
    }
    if (status == STATUS_DONE) {
        fprintf(files_descriptor(invocation->output) == STDOUT_FILENO ? stderr : stdout,
                "%s: %" PRId64 " token%s through %s on %s (%s)\n", invocation->output,
                arrays->call.tokens, arrays->call.tokens == 1 ? "" : "s",
                products->operation->layer->name, target->target->name, result.device);
    }
    text_free(&result.files[CKRT_C]);
    words_free(&words);
    return status;
}
