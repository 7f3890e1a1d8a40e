/* The sizes of a layer's products, and of all that it keeps between its launches. */
#include "layer/layer.h"

#include <inttypes.h>

ckrt_status ckrt_find_layer(const ckrt_library *library, uint32_t index,
                            const ckrt_operation **products) {
    const ckrt_operation *second = NULL;
    const ckrt_status status = ckrt_find_operation(library, index, products);
    if (status != CKRT_OK) {
        return status;
    }
    if ((*products)->layer.name == NULL) {
        return ckrt_fail(CKRT_NO_KERNEL, "%s begins no layer on %s", (*products)->name,
                         library->target->arch);
    }
    return ckrt_find_operation(library, index + 1, &second);
}

ckrt_status ckrt_size_layer(const ckrt_operation *products, ckrt_layer_problem *problem) {
    enum { MOST_ROWS = 1 << 30 };
    const ckrt_layer *layer = &products->layer;
    const int64_t most = MOST_ROWS / ckrt_layer_slots(layer);
    if (problem->tokens < 0 || problem->tokens > most) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "tokens is %" PRId64 "; it must be from 0 to %" PRId64,
                         problem->tokens, most);
    }
    for (uint32_t i = 0; i < CKRT_PRODUCTS; ++i) {
        ckrt_problem *product = &problem->products[i];
        product->extent[CKRT_M] = problem->tokens * ckrt_layer_slots(layer);
        product->extent[CKRT_N] = products[i].fixed[CKRT_N];
        product->extent[CKRT_K] = products[i].fixed[CKRT_K];
        product->batch = ckrt_layer_groups(layer);
    }
    return CKRT_OK;
}

/* Narrow rows each start a byte, and 6-bit ones a group of three. */
static uint64_t dense_bytes(const ckrt_operation *product, uint32_t operand, int64_t rows) {
    const ckrt_size size = {.extent = {rows, product->fixed[CKRT_N], product->fixed[CKRT_K]}};
    const ckrt_lines lines = ckrt_lines_of(&product->operands[operand], &size);
    const uint64_t row_bits = ckrt_scale((uint64_t)lines.inner, (ckrt_ratio){4, 4}) *
                              product->operands[operand].element_bits;
    return (uint64_t)lines.outer * (lines.inner > 1 || operand <= CKRT_C
                                        ? row_bits / 8
                                        : product->operands[operand].element_bits / 8);
}

static ckrt_status measure_parts(const ckrt_library *library, uint32_t index,
                                 const ckrt_layer_problem *problem, bool any_fewer,
                                 uint64_t bytes[CKRT_PARTS]) {
    const ckrt_operation *products = &library->target->operations[index];
    const uint64_t groups = ckrt_layer_groups(&products->layer);
    const int64_t rows = problem->products->extent[CKRT_M];
    bytes[CKRT_PART_ROWS] = (groups + 1) * sizeof(int32_t);
    bytes[CKRT_PART_A_INDEX] = bytes[CKRT_PART_PLACES] = (uint64_t)rows * sizeof(int32_t);
    bytes[CKRT_PART_COUNTS] =
        rows > CKRT_SORTED_SLOTS ? CKRT_MOST_SORTERS * (groups + 1) * sizeof(int32_t) : 0;
    bytes[CKRT_PART_REST] = 0;
    for (uint32_t i = 0; i < CKRT_PRODUCTS; ++i) {
        const ckrt_operation *product = &products[i];
        const int64_t a_rows = i == 0 ? problem->tokens : rows;
        const bool quantizes = ckrt_layer_quantizes(product);
        const bool is_last_c = i > 0 && products->layer.c_scale != 0;
        bytes[ckrt_part_of(i, CKRT_PART_A)] =
            quantizes && !is_last_c ? dense_bytes(product, CKRT_A, a_rows) : 0;
        bytes[ckrt_part_of(i, CKRT_PART_A_SCALE)] =
            quantizes ? dense_bytes(product, product->prepare[CKRT_A].partner, a_rows) : 0;
        bytes[ckrt_part_of(i, CKRT_PART_C)] = dense_bytes(product, CKRT_C, rows);
        size_t rest = 0;
        const ckrt_status status = (any_fewer ? ckrt_workspace_bound : ckrt_workspace)(
            library, index + i, &problem->products[i], &rest);
        if (status != CKRT_OK) {
            return status;
        }
        bytes[CKRT_PART_REST] = ckrt_max(bytes[CKRT_PART_REST], rest);
    }
    return CKRT_OK;
}

/* The workspace may have any alignment. */
static uint64_t total_of_parts(const uint64_t bytes[CKRT_PARTS]) {
    uint64_t total = CKRT_WORKSPACE_ALIGN;
    for (unsigned i = 0; i < CKRT_PARTS; ++i) {
        total += ckrt_scale(bytes[i], (ckrt_ratio){CKRT_WORKSPACE_ALIGN, CKRT_WORKSPACE_ALIGN});
    }
    return total;
}

/* The products get just what they need, so that more room never changes a kernel or its bits. */
ckrt_status ckrt_place_parts(ckrt_layer_call *call, size_t *bytes) {
    ckrt_layer_problem *problem = &call->problem;
    uint64_t sizes[CKRT_PARTS];
    const ckrt_status status = measure_parts(call->library, call->index, problem, false, sizes);
    if (status != CKRT_OK) {
        return status;
    }
    *bytes = (size_t)total_of_parts(sizes);
    if (problem->workspace == NULL || problem->workspace_bytes < *bytes) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "the workspace has %zu bytes, but %" PRId64
                         " tokens need %zu; ask %s_%s_workspace()",
                         problem->workspace != NULL ? problem->workspace_bytes : 0, problem->tokens,
                         *bytes, call->library->table->name, call->products->layer.name);
    }
    char *next = problem->workspace;
    for (unsigned i = 0; i < CKRT_PARTS; ++i) {
        next += (0 - (uintptr_t)next) % CKRT_WORKSPACE_ALIGN;
        call->parts[i] = sizes[i] != 0 ? next : NULL;
        next += sizes[i];
    }
    for (uint32_t i = 0; i < CKRT_PRODUCTS; ++i) {
        problem->products[i].workspace = call->parts[CKRT_PART_REST];
        problem->products[i].workspace_bytes = (size_t)sizes[CKRT_PART_REST];
    }
    return CKRT_OK;
}

static ckrt_status size_layer_workspace(const ckrt_library *library, uint32_t operation,
                                        const ckrt_layer_problem *given, bool any_fewer,
                                        size_t *bytes) {
    if (bytes == NULL) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "bytes is NULL");
    }
    *bytes = 0;
    const ckrt_operation *products = NULL;
    ckrt_layer_problem problem = *given;
    ckrt_status status = ckrt_find_layer(library, operation, &products);
    status = status == CKRT_OK ? ckrt_size_layer(products, &problem) : status;
    if (status != CKRT_OK || problem.tokens == 0) {
        return status == CKRT_OK && any_fewer
                   ? ckrt_fail(CKRT_BAD_ARGUMENT,
                               "tokens is 0; a layer's workspace grows with each "
                               "token, so set it to the most that a call will have")
                   : status;
    }
    uint64_t sizes[CKRT_PARTS];
    status = measure_parts(library, operation, &problem, any_fewer, sizes);
    *bytes = status == CKRT_OK ? (size_t)total_of_parts(sizes) : 0;
    return status;
}

ckrt_status ckrt_layer_workspace(const ckrt_library *library, uint32_t operation,
                                 const ckrt_layer_problem *problem, size_t *bytes) {
    return size_layer_workspace(library, operation, problem, false, bytes);
}

ckrt_status ckrt_layer_workspace_bound(const ckrt_library *library, uint32_t operation,
                                       const ckrt_layer_problem *problem, size_t *bytes) {
    return size_layer_workspace(library, operation, problem, true, bytes);
}
