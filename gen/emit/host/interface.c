#include "emit/host/interface.h"

#include "emit/host/arithmetic.h"

/* A call that is being described. */
typedef struct Call {
    Arena *arena;
    Value *record, *extents, *tensors, *scalars, *constants, *packed, *products;
} Call;

/* The members of the call's struct that place a tensor. NULL stands for a dense distance. */
typedef struct Fields {
    const char *data, *ld, *step, *stride;
} Fields;

/* What a call makes of a product's operands. */
typedef struct Frame {
    const Problem *problem;
    const char *extents[CKRT_DIMS];
    const char *prefix;  /* of the members of its ckrt_problem */
    const char *experts; /* if not NULL, what has a stride is stacked along this extent */
} Frame;

static Frame frame_of(const Problem *problem) {
    return (Frame){.problem = problem, .extents = {"m", "n", "k"}, .prefix = ""};
}

static Call begin_call(Arena *arena, Calls *calls, const char *name, const char *method,
                       const char *function, const char *type, size_t operation) {
    Call call = {.arena = arena, .record = value_record(arena)};
    calls->calls[calls->count++] = call.record;
    value_set_string(call.record, "owner", name);
    value_set_string(call.record, "method", method);
    value_set_string(call.record, "function", function);
    value_set_string(call.record, "struct", type);
    value_set_int(call.record, "operation", (int64_t)operation);
    call.extents = value_set_list(call.record, "extents");
    call.tensors = value_set_list(call.record, "tensors");
    call.scalars = value_set_list(call.record, "scalars");
    call.constants = value_set_record(call.record, "constants");
    call.packed = value_set_list(call.record, "packed");
    call.products = value_set_list(call.record, "products");
    return call;
}

static void set_flag(Value *record, const char *name, bool truth) {
    if (truth) {
        value_set_bool(record, name, true);
    }
}

static void add_extent(const Call *call, const char *name, const char *field, int64_t fixed) {
    Value *extent = value_push_record(call->extents);
    value_set_string(extent, "name", name);
    value_set_string(extent, "field", field);
    value_set_int(extent, "fixed", fixed);
}

static Value *add_axis(Value *axes, const char *extent, ckrt_ratio ratio, const char *field) {
    Value *axis = value_push_record(axes);
    value_set_string(axis, "extent", extent);
    value_set_string(axis, "field", field);
    if (ratio.per > 1) {
        value_set_int(axis, "per", ratio.per);
    }
    if (ratio.times > 1) {
        value_set_int(axis, "times", ratio.times);
    }
    return axis;
}

static void begin_tensor(Value *tensor, const char *name, const ElementType *type, ckrt_form form,
                         const char *data) {
    static const char *const forms[] = {"matrix", "scales", "packed", "vector", "single", "groups"};
    value_set_string(tensor, "name", name);
    value_set_string(tensor, "type", type->name);
    value_set_int(tensor, "bits", type->bits);
    value_set_string(tensor, "form", forms[form]);
    value_set_string(tensor, "data", data);
}

static void add_operand_axis(Value *axes, const Frame *frame, const ckrt_operand *operand,
                             bool outer, const char *field) {
    const ckrt_dim dim = outer ? operand->outer : operand->inner;
    Value *axis = add_axis(axes, frame->extents[dim],
                           outer ? operand->outer_ratio : operand->inner_ratio, field);
    if (dim == CKRT_M && operand->index != 0) {
        value_set_string(axis, "index", frame->problem->operands[operand->index].name);
    }
}

static Value *describe_tensor(Value *tensor, const Frame *frame, const ckrt_operand *operand,
                              const ElementType *type, Fields fields) {
    const ckrt_form form = operand->form;
    begin_tensor(tensor, operand->name, type, form, fields.data);
    Value *axes = value_set_list(tensor, "axes");
    if (frame->experts) {
        add_axis(axes, frame->experts, (ckrt_ratio){0}, fields.stride);
    } else {
        value_set_string(tensor, "stride", operand->strided ? fields.stride : NULL);
        set_flag(tensor, "batched", operand->strided || operand->by_pointer);
    }
    if (form != CKRT_FORM_SINGLE && form != CKRT_FORM_PER_GROUP) {
        add_operand_axis(axes, frame, operand, true, form <= CKRT_FORM_SCALES ? fields.ld : NULL);
    }
    if (form <= CKRT_FORM_PACKED) {
        add_operand_axis(axes, frame, operand, false,
                         form == CKRT_FORM_SCALES ? fields.step : NULL);
    }
    set_flag(tensor, "written", operand->written);
    set_flag(tensor, "optional", operand->optional);
    set_flag(tensor, "by_pointer", operand->by_pointer);
    if (operand->leader != 0) {
        value_set_string(tensor, "leader", frame->problem->operands[operand->leader].name);
    }
    return tensor;
}

/* A or B before it is packed or quantised. */
static ckrt_operand plain_input(const Problem *problem, int input, const char *name,
                                bool across_k) {
    const ckrt_dim rows = input == CKRT_A ? CKRT_M : CKRT_N;
    return (ckrt_operand){.name = name ? name : problem->operands[input].name,
                          .outer = across_k ? CKRT_K : rows,
                          .inner = across_k ? rows : CKRT_K,
                          .strided = true};
}

static bool is_packing(ckrt_preparing kind) {
    return kind == CKRT_PREPARE_PACK || kind == CKRT_PREPARE_COMPRESS;
}

static void add_packed(const Call *call, const Frame *frame, int input) {
    const Problem *problem = frame->problem;
    const ckrt_preparation preparation = problem_operation(problem).prepare[input];
    if (!is_packing(preparation.kind)) {
        return;
    }
    Value *packed = value_push_record(call->packed);
    const bool sparse = preparation.kind == CKRT_PREPARE_COMPRESS;
    value_set_string(packed, "form", sparse ? "sparse" : "packed");
    value_set_int(packed, "version", CKRT_PACKING);
    Value *parts = value_set_list(packed, "parts");
    value_push(parts, value_string(call->arena, problem->operands[input].name));
    if (sparse) {
        value_push(parts, value_string(call->arena, problem->operands[preparation.partner].name));
    }
    const ckrt_operand dense = plain_input(problem, input, NULL, false);
    Value *tensor = describe_tensor(value_set_record(packed, "dense"), frame, &dense,
                                    problem->types[input], (Fields){.data = ""});
    set_flag(tensor, "weights", input == CKRT_B);
}

static Value *add_scalar(const Call *call, const char *name, const char *field, const char *kind,
                         const char *fallback) {
    Value *scalar = value_push_record(call->scalars);
    value_set_string(scalar, "name", name);
    value_set_string(scalar, "field", field);
    value_set_string(scalar, "kind", kind);
    value_set_string(scalar, "default", fallback);
    return scalar;
}

static const char *member_of(const Call *call, const Frame *frame, const char *member) {
    return arena_format(call->arena, "%s%s", frame->prefix, member);
}

static void add_operand(const Call *call, const Frame *frame, uint32_t index) {
    const Problem *problem = frame->problem;
    const ckrt_operand *operand = &problem->operands[index];
    Arena *arena = call->arena;
    const char *place = arena_format(arena, "%stensors[%u]", frame->prefix, index);
    const Fields fields = {
        arena_format(arena, "%s.data", place), arena_format(arena, "%s.ld", place),
        arena_format(arena, "%s.step", place), arena_format(arena, "%s.stride", place)};
    Value *tensor = describe_tensor(value_push_record(call->tensors), frame, operand,
                                    problem->types[index], fields);
    set_flag(tensor, "weights", index == CKRT_B);
    set_flag(tensor, "initial",
             index == CKRT_C && (problem_beta(problem) >= 0 || operand->index != 0));
}

static void add_product(const Call *call, const Frame *frame) {
    const Problem *problem = frame->problem;
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        if (!frame->experts || problem->operands[i].strided) {
            add_operand(call, frame, i);
        }
    }
    for (uint32_t i = 0; i < problem->scalar_count; ++i) {
        const bool is_beta = (int)i == problem_beta(problem);
        const char *field = arena_format(call->arena, "%sscalars[%u]", frame->prefix, i);
        Value *scalar =
            add_scalar(call, problem->scalar_names[i], field, "double", is_beta ? "0" : NULL);
        value_set_string(scalar, "reads", is_beta ? problem->operands[CKRT_C].name : NULL);
    }
    add_packed(call, frame, CKRT_A);
    add_packed(call, frame, CKRT_B);
    value_set_int(call->constants, member_of(call, frame, "fp8_form"), problem->fp8_form);
    value_set_int(call->constants, member_of(call, frame, "scalars_set"), 1);
    if (arithmetic_has_gradient(problem)) {
        arithmetic_describe(call->arena, problem, value_push_record(call->products));
    }
}

static void describe_operation(Arena *arena, Calls *calls, const OperationPlan *plan,
                               size_t index) {
    const Call call =
        begin_call(arena, calls, plan->operation->name, NULL, "ckrt_launch", "ckrt_problem", index);
    const Frame frame = frame_of(plan->problem);
    value_set_string(call.record, "workspace", "ckrt_workspace");
    value_set_string(call.record, "batch", "batch");
    value_set_string(call.record, "rows", "m");
    if (plan->problem->batch_pointers) {
        value_set_string(call.record, "alignment", "pointer_alignment");
    }
    for (int dim = 0; dim < CKRT_DIMS; ++dim) {
        add_extent(&call, frame.extents[dim], arena_format(arena, "extent[%d]", dim),
                   plan->problem->fixed[dim]);
    }
    add_product(&call, &frame);
}

/* Both kinds of preparation turn a dense source into the input and its partner. */
static Call begin_preparation(Arena *arena, Calls *calls, const OperationPlan *plan, size_t index,
                              int input) {
    const Problem *problem = plan->problem;
    const ckrt_preparation *preparation = &plan->table->prepare[input];
    const bool packs = is_packing(preparation->kind);
    const char *verb = packs ? "pack" : "quantize";
    const Call call = begin_call(arena, calls, plan->operation->name,
                                 arena_format(arena, "%s_%s", verb, problem->operands[input].name),
                                 arena_format(arena, "ckrt_%s", verb),
                                 arena_format(arena, "ckrt_%s_args", verb), index);
    const Frame frame = frame_of(problem);
    const ckrt_dim rows = input == CKRT_A ? CKRT_M : CKRT_N;
    value_set_string(call.record, "batch", "batch");
    value_set_int(call.constants, "fp8_form", problem->fp8_form);
    add_extent(&call, frame.extents[rows], frame.extents[rows], problem->fixed[rows]);
    add_extent(&call, "k", "k", problem->fixed[CKRT_K]);
    const ckrt_operand source = plain_input(problem, input, "source", preparation->across_k);
    describe_tensor(value_push_record(call.tensors), &frame, &source,
                    packs ? problem->types[input] : type_get(TYPE_BF16),
                    (Fields){.data = "source", .ld = "ld_source", .stride = "stride_source"});
    return call;
}

static Value *add_prepared(const Call *call, const Problem *problem, uint32_t index,
                           Fields fields) {
    const Frame frame = frame_of(problem);
    ckrt_operand operand = problem->operands[index];
    operand.written = operand.strided = true;
    operand.by_pointer = false;
    operand.index = 0;
    return describe_tensor(value_push_record(call->tensors), &frame, &operand,
                           problem->types[index], fields);
}

static void describe_packing(Arena *arena, Calls *calls, const OperationPlan *plan, size_t index,
                             int input) {
    const Call call = begin_preparation(arena, calls, plan, index, input);
    const ckrt_preparation *preparation = &plan->table->prepare[input];
    const Frame frame = frame_of(plan->problem);
    value_set_int(call.record, "input", input);
    value_set_string(call.record, "on_host", "ckrt_pack_host");
    value_set_string(
        add_prepared(&call, plan->problem, (uint32_t)input, (Fields){.data = "packed"}), "bytes",
        "packed_bytes");
    if (preparation->kind == CKRT_PREPARE_COMPRESS) {
        const Fields positions = {.data = "positions"};
        value_set_string(add_prepared(&call, plan->problem, preparation->partner, positions),
                         "bytes", "positions_bytes");
        add_scalar(&call, "prune", "prune", "bool", "0");
    }
    add_packed(&call, &frame, input);
}

static void describe_quantising(Arena *arena, Calls *calls, const OperationPlan *plan,
                                size_t index) {
    const Call call = begin_preparation(arena, calls, plan, index, CKRT_A);
    value_set_string(call.record, "rows", "m");
    add_prepared(&call, plan->problem, CKRT_A, (Fields){"a", "lda", NULL, "stride_a"});
    add_prepared(&call, plan->problem, plan->table->prepare[CKRT_A].partner,
                 (Fields){"a_narrow_scale", "ld_a_scale", "step_a_scale", "stride_a_scale"});
}

/* A tensor of a layer or its router that is no operand of a product. Rows that have the same name
 * are alternatives, among which the type picks. */
typedef struct Row {
    const char *name;
    const ElementType *type;
    const char *columns;
    const char *data;
    const char *ld; /* With this, the tensor has a row for each token. */
    bool optional, written;
} Row;

static void add_rows(const Call *call, const Row *rows, size_t count) {
    for (const Row *row = rows; row < rows + count; ++row) {
        Value *tensor = value_push_record(call->tensors);
        begin_tensor(tensor, row->name, row->type, row->ld ? CKRT_FORM_MATRIX : CKRT_FORM_VECTOR,
                     row->data);
        Value *axes = value_set_list(tensor, "axes");
        if (row->ld) {
            add_axis(axes, "tokens", (ckrt_ratio){0}, row->ld);
        }
        add_axis(axes, row->columns, (ckrt_ratio){0}, NULL);
        set_flag(tensor, "optional", row->optional);
        set_flag(tensor, "written", row->written);
    }
}

#define TENSOR(member) .data = #member ".data", .ld = #member ".ld"

static void describe_layer(Arena *arena, Calls *calls, const OperationPlan *products,
                           size_t index) {
    const ckrt_layer *layer = &products->table->layer;
    const Call call = begin_call(arena, calls, layer->name, NULL, "ckrt_layer_launch",
                                 "ckrt_layer_problem", index);
    static const ElementType i64 = {.name = "i64", .bits = 64};
    const ElementType *out = products[1].problem->types[CKRT_C];
    const Row rows[] = {
        {"x", problem_token_type(products->problem), "hidden", TENSOR(x)},
        {"ids", type_get(TYPE_I32), "top_k", TENSOR(ids)},
        {"ids", &i64, "top_k", TENSOR(ids64)},
        {"weights", type_get(TYPE_F32), "top_k", TENSOR(weights)},
        {"expert_map", type_get(TYPE_I32), "global_experts", "expert_map", .optional = true},
        {"add", out, "hidden", TENSOR(add), .optional = true},
        {"out", out, "hidden", TENSOR(out), .written = true},
        {"shared_weights", type_get(TYPE_F32), "shared_experts", TENSOR(shared_weights),
         .optional = true},
    };
    value_set_string(call.record, "workspace", "ckrt_layer_workspace");
    value_set_string(call.record, "rows", "tokens");
    add_extent(&call, "tokens", "tokens", 0);
    add_extent(&call, "global_experts", "global_experts", 0);
    add_extent(&call, "hidden", NULL, products->problem->fixed[CKRT_K]);
    add_extent(&call, "top_k", NULL, layer->top_k);
    add_extent(&call, "shared_experts", NULL, layer->shared_experts);
    add_extent(&call, "experts", NULL, layer->experts + layer->shared_experts);
    add_rows(&call, rows, COUNT_OF(rows) - (layer->shared_experts == 0));
    for (uint32_t i = 0; i < CKRT_PRODUCTS; ++i) {
        const Frame frame = {
            .problem = problem_in_layer(arena, products[i].problem, i),
            .extents = {"tokens", arena_format(arena, "w%u's n", i + 1),
                        arena_format(arena, "w%u's k", i + 1)},
            .prefix = arena_format(arena, "products[%u].", i),
            .experts = "experts",
        };
        add_extent(&call, frame.extents[CKRT_N], NULL, frame.problem->fixed[CKRT_N]);
        add_extent(&call, frame.extents[CKRT_K], NULL, frame.problem->fixed[CKRT_K]);
        add_product(&call, &frame);
    }
}

static void describe_router(Arena *arena, Calls *calls, const ckrt_layer *layer, size_t index) {
    const Row rows[] = {
        {"logits", type_get(TYPE_F32), "global_experts", "logits", .ld = "ld_logits"},
        {"logits", type_get(TYPE_BF16), "global_experts", "logits_bf16", .ld = "ld_logits"},
        {"logits", type_get(TYPE_F16), "global_experts", "logits_f16", .ld = "ld_logits"},
        {"bias", type_get(TYPE_F32), "global_experts", "bias", .optional = true},
        {"ids", type_get(TYPE_I32), "top_k", "ids", "ld_ids", .written = true},
        {"weights", type_get(TYPE_F32), "top_k", "weights", "ld_weights", .written = true},
    };
    const Call call = begin_call(arena, calls, layer->name, "route", "ckrt_layer_route",
                                 "ckrt_route_args", index);
    value_set_string(call.record, "rows", "tokens");
    add_extent(&call, "tokens", "tokens", 0);
    add_extent(&call, "global_experts", "global_experts", 0);
    add_extent(&call, "top_k", NULL, layer->top_k);
    add_rows(&call, rows, COUNT_OF(rows));
    Value *choices =
        value_set_record(add_scalar(&call, "scoring", "scoring", "word", NULL), "choices");
    value_set_int(choices, "softmax", CKRT_SOFTMAX);
    value_set_int(choices, "sigmoid", CKRT_SIGMOID);
    add_scalar(&call, "renormalize", "renormalize", "bool", "0");
    add_scalar(&call, "groups", "groups", "int", "0");
    add_scalar(&call, "top_groups", "top_groups", "int", "0");
    add_scalar(&call, "scale", "scale", "float", "1");
}

Calls interface_calls(Arena *arena, const TargetPlan *target, size_t operation) {
    const OperationPlan *plan = &target->operations[operation];
    Calls calls = {0};
    if (!plan->problem) {
        return calls;
    }
    describe_operation(arena, &calls, plan, operation);
    for (int input = CKRT_A; input <= CKRT_B; ++input) {
        const ckrt_preparing kind = plan->table->prepare[input].kind;
        if (is_packing(kind)) {
            describe_packing(arena, &calls, plan, operation, input);
        } else if (kind != CKRT_PREPARE_NOTHING) {
            describe_quantising(arena, &calls, plan, operation);
        }
    }
    if (plan->table->layer.name) {
        describe_layer(arena, &calls, plan, operation);
        describe_router(arena, &calls, &plan->table->layer, operation);
    }
    return calls;
}
