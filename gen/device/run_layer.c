#include "device/run_layer.h"

#include "base/progress.h"
#include "device/fit.h"
#include "device/format.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static double array_value(const void *context, LayerField field, int64_t row, int64_t column) {
    const NpyArray *array = &((const LayerArrays *)context)->inputs[field].array;
    return npy_value(array, array->rank == 1
                                ? column * array->strides[0]
                                : row * array->strides[0] + column * array->strides[1]);
}

static bool check_ids(const LayerArrays *arrays, LayerField field, const LayerMatrix *matrix,
                      int64_t limit, bool mapped) {
    for (int64_t i = 0; i < matrix->rows * matrix->columns; ++i) {
        const int64_t row = i / matrix->columns;
        const double id = array_value(arrays, field, row, i % matrix->columns);
        if (id >= (double)limit) {
            Arena *arena = arrays->products->arena;
            diag_error(arrays->products->diag, NOWHERE,
                       "%s: %s[%s%" PRId64 "] is %.0f, but %s only %" PRId64
                       " experts; a negative id stands for none",
                       arrays->inputs[field].path, matrix->name,
                       field == LAYER_IDS ? arena_format(arena, "%" PRId64 ", ", row) : "",
                       i % matrix->columns, id, mapped ? "expert_map has" : "there are", limit);
            return false;
        }
    }
    return true;
}

static bool bind_matrix(const OperationPlan *products, const LayerArrays *arrays,
                        LayerField field) {
    Arena *arena = arrays->products->arena;
    Diagnostics *diag = arrays->products->diag;
    const UserArray *input = &arrays->inputs[field];
    const LayerMatrix matrix = layer_matrix(products, &arrays->call, field);
    const int rank = field == LAYER_EXPERT_MAP ? 1 : 2;
    const int64_t *shape = (const int64_t[]){matrix.rows, matrix.columns} + 2 - rank;
    if (input->array.rank != rank ||
        memcmp(input->array.shape, shape, (size_t)rank * sizeof *shape) != 0) {
        diag_error(diag, NOWHERE, "%s: %s must be %s, but it is %s", input->path, matrix.name,
                   npy_spell_shape(arena, shape, rank),
                   npy_spell_shape(arena, input->array.shape, input->array.rank));
        return false;
    }
    const bool mapped = field == LAYER_IDS && arrays->call.given[LAYER_EXPERT_MAP];
    const int64_t limit =
        mapped ? arrays->call.global_experts : products->operation->layer->experts;
    return fit_check_array(arena, input->path, matrix.name, &input->array, matrix.type, FIT_ELEMENT,
                           diag) &&
           (matrix.type->id != TYPE_I32 || check_ids(arrays, field, &matrix, limit, mapped));
}

bool layer_bind(const OperationPlan *products, LayerArrays *arrays) {
    const NpyArray *x = &arrays->inputs[LAYER_X].array;
    const NpyArray *ids = &arrays->inputs[LAYER_IDS].array;
    const NpyArray *map = &arrays->inputs[LAYER_EXPERT_MAP].array;
    if (map->rank > 0 && map->shape[0] == 0) {
        diag_error(arrays->products->diag, NOWHERE, "%s: expert_map is empty",
                   arrays->inputs[LAYER_EXPERT_MAP].path);
        return false;
    }
    arrays->call = (LayerCall){.tokens = x->rank == 2 ? x->shape[0] : ids->shape[0],
                               .global_experts = map->rank > 0 ? map->shape[0] : 0,
                               .wide_ids = ids->item_bytes == sizeof(int64_t),
                               .value = array_value,
                               .context = arrays};
    bool sound = true;
    for (LayerField field = 0; field < LAYER_OUT; ++field) {
        arrays->call.given[field] = arrays->inputs[field].path != NULL;
    }
    for (LayerField field = 0; field < LAYER_OUT; ++field) {
        sound &= !arrays->call.given[field] || bind_matrix(products, arrays, field);
    }
    for (int i = 0; i < CKRT_PRODUCTS; ++i) {
        arrays->products[i].test = layer_case(&products[i], 1);
        sound &= arrays_bind_weights(&arrays->products[i]);
    }
    return sound;
}

static ckrt_status write_tokens(const LayerStage *stage, const LayerArrays *arrays,
                                const OperationPlan *products, Text *file) {
    const LayerMatrix out = layer_matrix(products, &arrays->call, LAYER_OUT);
    const ElementType *type = type_get(out.type->bits == 64 ? TYPE_F64 : TYPE_F32);
    npy_write_header(arrays->products->arena, type, (const int64_t[]){out.rows, out.columns}, 2,
                     file);
    unsigned char *bytes = NULL;
    const ckrt_status status =
        out.rows > 0 ? layer_fetch(stage, &arrays->call, LAYER_OUT, &bytes) : CKRT_OK;
    for (int64_t i = 0; status == CKRT_OK && i < out.rows * out.columns; ++i) {
        char element[sizeof(double)];
        const double value = format_decode(out.type, format_get(out.type, bytes, i));
        format_put(type, element, 0, format_encode(type, value));
        text_append(file, element, (size_t)type->bits / 8);
    }
    free(bytes);
    return status;
}

static ckrt_status place_layer(LayerStage *stage, const LayerArrays *arrays) {
    for (int i = 0; i < CKRT_PRODUCTS; ++i) {
        Stage *product = &stage->products[i];
        product->test = &arrays->products[i].test;
        product->supply = arrays_supply(&arrays->products[i]);
        memcpy(product->tensors, arrays->products[i].tensors, sizeof product->tensors);
    }
    const ckrt_status status = layer_place_weights(stage);
    for (int i = 0; i < CKRT_PRODUCTS; ++i) {
        memcpy(stage->problem.products[i].scalars, arrays->scalars[i], sizeof arrays->scalars[i]);
    }
    return status == CKRT_OK ? layer_place_call(stage, &arrays->call) : status;
}

static Status compute_layer(const ContextRequest *request, LayerStage *stage,
                            const LayerArrays *arrays) {
    DeviceContext *context = stage->context;
    const Status loaded = layer_load(request, context, 0, &arrays->call.tokens, 1);
    if (loaded != STATUS_DONE) {
        return loaded;
    }
    if (place_layer(stage, arrays) != CKRT_OK) {
        diag_error(request->diag, NOWHERE, "cannot place the arrays: %s", ckrt_last_error());
        return STATUS_NO_TOOL;
    }
    Ticker ticker;
    ticker_start(&ticker, request->diag->stream, stage->layer->name);
    ckrt_status status = ckrt_layer_launch(context->library, 0, &stage->problem, NULL);
    status = status == CKRT_OK ? device_finish(&context->device) : status;
    ticker_stop(&ticker);
    if (status != CKRT_OK) {
        diag_error(request->diag, NOWHERE, "%s: %s", stage->layer->name, ckrt_last_error());
    }
    return status == CKRT_OK          ? STATUS_DONE
           : status == CKRT_NO_KERNEL ? STATUS_BAD_INPUT
                                      : STATUS_WRONG;
}

Status run_layer(const ContextRequest *request, const TargetPlan *target, const LayerArrays *arrays,
                 RunResult *result) {
    ContextRequest own = *request; /* It follows the settled plan. */
    DeviceContext context;
    *result = (RunResult){0};
    Status status = context_open_device(&own, target, &context);
    if (status == STATUS_DONE) {
        const bool has_tokens = arrays->call.tokens > 0;
        result->device = arena_format(own.arena, "%s", context.device.ckrt.name);
        status = has_tokens ? context_settle(&own, &context) : status;
        LayerStage stage;
        layer_begin(&stage, &context, 0);
        status = status == STATUS_DONE && has_tokens ? compute_layer(&own, &stage, arrays) : status;
        if (status == STATUS_DONE &&
            write_tokens(&stage, arrays, target->operations, &result->files[CKRT_C]) != CKRT_OK) {
            diag_error(own.diag, NOWHERE, "cannot fetch the result: %s", ckrt_last_error());
            status = STATUS_NO_TOOL;
        }
        layer_close(&stage);
        context_close(&context);
    }
    if (context.missing) {
        diag_error(own.diag, NOWHERE, "cannot run on %s: %s", target->target->name,
                   context.missing);
    }
    return status;
}
