#include "config/epilogue_ops.h"

typedef struct Builtin {
    const char *name;
    const char *expression;
    StepKind kind;
    StepInput inputs[2];
    const char *constants[2]; /* ascending */
} Builtin;

static const Builtin builtins[] = {
    {"alpha", "x * alpha", .inputs = {{"alpha", .kind = INPUT_SCALAR}}},
    {"beta", "x + beta * old_c",
     .inputs = {{"beta", .kind = INPUT_SCALAR}, {"old_c", .kind = INPUT_OLD_C}}},
    {"bias", "x + bias", .inputs = {{"bias", .kind = INPUT_COLUMNS}}},
    {"bias_m", "x + bias_m", .inputs = {{"bias_m", .kind = INPUT_ROWS}}},
    {"mul_m", "x * mul_m", .inputs = {{"mul_m", .kind = INPUT_ROWS, .real = true}}},
    {"add", "x + add", .inputs = {{"add", .kind = INPUT_MATRIX}}},
    {"mul", "x * mul", .inputs = {{"mul", .kind = INPUT_MATRIX}}},
    {"relu", "relu(x)", .kind = STEP_MAP},
    {"gelu", "gelu(x)", .kind = STEP_MAP},
    {"gelu_tanh", "gelu_tanh(x)", .kind = STEP_MAP},
    {"silu", "silu(x)", .kind = STEP_MAP},
    {"sigmoid", "sigmoid(x)", .kind = STEP_MAP},
    {"tanh", "tanh(x)", .kind = STEP_MAP},
    {"clamp", "clamp(x, low, high)", .constants = {"low", "high"}},
    {"swiglu", "silu(x) * y", .kind = STEP_GATE},
    {"geglu", "gelu(x) * y", .kind = STEP_GATE},
    {"save", .kind = STEP_SAVE, .inputs = {{"save", .kind = INPUT_MATRIX}}},
    {"column_sum", .kind = STEP_TOTAL, .inputs = {{"column_sum", .kind = INPUT_COLUMN_SUMS}}},
    {"row_sum", .kind = STEP_TOTAL, .inputs = {{"row_sum", .kind = INPUT_ROW_SUMS}}},
    {"amax", .kind = STEP_TOTAL, .inputs = {{"amax", .kind = INPUT_AMAX}}},
    {"quantize", "descale(x, quantize)", .inputs = {{"quantize", .kind = INPUT_SCALAR}}},
    {"quantize_block", .kind = STEP_QUANTIZE_BLOCK},
    {"quantize_mx", .kind = STEP_QUANTIZE_BLOCK},
};

const EpilogueOp *epilogue_op_named(const EpilogueOps *ops, const char *name) {
    const EpilogueOp *own = map_get(&ops->own, name);
    return own ? own : map_get(&ops->builtins, name);
}

static const Expression *parse_expression(Arena *arena, const EpilogueOp *op, Phrase text,
                                          Diagnostics *diag) {
    const char *variables[2 + MAX_STEP_INPUTS + MAX_STEP_CONSTANTS] = {
        op->gated_names[0] ? op->gated_names[0] : "x",
        op->gated_names[1] ? op->gated_names[1] : "y"};
    size_t count = step_values(&op->step);
    for (size_t i = 0; i < op->step.input_count; ++i) {
        variables[count++] = op->step.inputs[i].name;
    }
    for (size_t i = 0; i < op->step.constant_count; ++i) {
        variables[count++] = op->constant_names[i];
    }
    return expression_parse(arena, text, variables, count, diag);
}

void epilogue_add_op(Arena *arena, EpilogueOp op, Phrase expression, EpilogueOps *ops,
                     Diagnostics *diag) {
    if (expression.text) {
        op.step.expression = parse_expression(arena, &op, expression, diag);
        op.sound = op.sound && op.step.expression;
    }
    EpilogueOp *kept = ARENA_NEW(arena, EpilogueOp, 1);
    *kept = op;
    map_add(op.step.builtin ? &ops->builtins : &ops->own, arena, op.step.name, kept);
    ARENA_PUSH(arena, ops->names, ops->count, op.step.name);
}

EpilogueOps epilogue_builtin_ops(Arena *arena) {
    EpilogueOps ops = {0};
    Diagnostics diag = {.stream = stderr};
    for (const Builtin *row = builtins; row < builtins + COUNT_OF(builtins); ++row) {
        EpilogueOp op = {.step = {.name = row->name, .builtin = true, .kind = row->kind},
                         .ascending = true,
                         .sound = true};
        for (size_t i = 0; i < COUNT_OF(row->inputs) && row->inputs[i].name; ++i) {
            op.step.inputs[op.step.input_count++] = row->inputs[i];
        }
        for (size_t i = 0; i < COUNT_OF(row->constants) && row->constants[i]; ++i) {
            op.constant_names[op.step.constant_count++] = row->constants[i];
        }
        epilogue_add_op(arena, op, (Phrase){.text = row->expression}, &ops, &diag);
    }
    return ops;
}
