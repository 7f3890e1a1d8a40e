#include "template/eval.h"

#include "base/suggest.h"

#include <inttypes.h>
#include <string.h>

static bool give(Value *result, ValueKind kind, int64_t number) {
    *result = (Value){.kind = kind, .number = number};
    return true;
}

bool eval_as(const Scope *scope, const Expr *expr, ValueKind kind, Value *result) {
    if (!eval_value(scope, expr, result)) {
        return false;
    }
    if (result->kind != kind) {
        diag_error(scope->diag, expr->at, "expected %s, but this is %s", value_kind_name(kind),
                   value_kind_name(result->kind));
        return false;
    }
    return true;
}

static bool eval_field(const Scope *scope, const Expr *expr, const Value *record, Value *result) {
    const Value *field = value_field(record, expr->name);
    if (field) {
        *result = *field;
        return true;
    }
    diag_error(scope->diag, expr->at, "unknown %s '%s'",
               expr->kind == EXPR_GLOBAL ? "name" : "field", expr->name);
    Suggestion suggestion = {.word = expr->name};
    for (uint32_t i = 0; i < record->count; ++i) {
        suggest_consider(&suggestion, record->members[i].name);
    }
    if (suggestion.nearest) {
        diag_note(scope->diag, expr->at, "did you mean '%s'?", suggestion.nearest);
    }
    return false;
}

static bool eval_index(const Scope *scope, const Expr *expr, Value *result) {
    Value list;
    Value index;
    if (!eval_as(scope, expr->operands[0], VALUE_LIST, &list) ||
        !eval_as(scope, expr->operands[1], VALUE_INT, &index)) {
        return false;
    }
    if (index.number < 0 || index.number >= list.count) {
        diag_error(scope->diag, expr->at, "index %" PRId64 " is outside a list of %" PRIu32,
                   index.number, list.count);
        return false;
    }
    *result = *list.members[index.number].value;
    return true;
}

static bool eval_equality(const Scope *scope, const Expr *expr, Value *result) {
    Value a;
    Value b;
    if (!eval_value(scope, expr->operands[0], &a) || !eval_value(scope, expr->operands[1], &b)) {
        return false;
    }
    if (a.kind != b.kind ||
        (a.kind != VALUE_INT && a.kind != VALUE_BOOL && a.kind != VALUE_STRING)) {
        diag_error(scope->diag, expr->at, "cannot compare %s with %s", value_kind_name(a.kind),
                   value_kind_name(b.kind));
        return false;
    }
    const bool equal =
        a.kind == VALUE_STRING ? strcmp(a.string, b.string) == 0 : a.number == b.number;
    return give(result, VALUE_BOOL, equal == (expr->kind == EXPR_EQUAL));
}

static bool overflowed(const Scope *scope, const Expr *expr) {
    diag_error(scope->diag, expr->at, "the result does not fit in 64 bits");
    return false;
}

static bool divide(const Scope *scope, const Expr *expr, int64_t a, int64_t b, Value *result) {
    if (b == 0) {
        diag_error(scope->diag, expr->at, "division of %" PRId64 " by zero", a);
        return false;
    }
    if (a == INT64_MIN && b == -1) {
        return overflowed(scope, expr);
    }
    if (expr->kind == EXPR_DIVIDE && a % b != 0) {
        diag_error(scope->diag, expr->at, "%" PRId64 " / %" PRId64 " is not exact", a, b);
        return false;
    }
    return give(result, VALUE_INT, expr->kind == EXPR_DIVIDE ? a / b : a % b);
}

static bool calculate(const Scope *scope, const Expr *expr, int64_t a, int64_t b, Value *result) {
    give(result, VALUE_INT, 0);
    switch (expr->kind) {
    case EXPR_LESS:
        return give(result, VALUE_BOOL, a < b);
    case EXPR_AT_MOST:
        return give(result, VALUE_BOOL, a <= b);
    case EXPR_GREATER:
        return give(result, VALUE_BOOL, a > b);
    case EXPR_AT_LEAST:
        return give(result, VALUE_BOOL, a >= b);
    case EXPR_MIN:
        return give(result, VALUE_INT, a < b ? a : b);
    case EXPR_MAX:
        return give(result, VALUE_INT, a > b ? a : b);
    case EXPR_ADD:
        return !__builtin_add_overflow(a, b, &result->number) || overflowed(scope, expr);
    case EXPR_SUBTRACT:
        return !__builtin_sub_overflow(a, b, &result->number) || overflowed(scope, expr);
    case EXPR_MULTIPLY:
        return !__builtin_mul_overflow(a, b, &result->number) || overflowed(scope, expr);
    default:
        return divide(scope, expr, a, b, result);
    }
}

bool eval_value(const Scope *scope, const Expr *expr, Value *result) {
    const Expr *const *operands = expr->operands;
    const Value *slot = &scope->slots[expr->slot];
    Value a;
    Value b;
    switch (expr->kind) {
    case EXPR_CONSTANT:
        *result = expr->constant;
        return true;
    case EXPR_LOCAL:
        *result = *slot;
        return true;
    case EXPR_GLOBAL:
        return eval_field(scope, expr, scope->globals, result);
    case EXPR_LOOP_FIRST:
        return give(result, VALUE_BOOL, slot[0].number == 0);
    case EXPR_LOOP_LAST:
        return give(result, VALUE_BOOL, slot[0].number + 1 == slot[1].number);
    case EXPR_FIELD:
        return eval_as(scope, operands[0], VALUE_RECORD, &a) && eval_field(scope, expr, &a, result);
    case EXPR_INDEX:
        return eval_index(scope, expr, result);
    case EXPR_LEN:
        return eval_as(scope, operands[0], VALUE_LIST, &a) && give(result, VALUE_INT, a.count);
    case EXPR_CHOICE:
        return eval_as(scope, operands[0], VALUE_BOOL, &a) &&
               eval_value(scope, operands[a.number ? 1 : 2], result);
    case EXPR_NOT:
        return eval_as(scope, operands[0], VALUE_BOOL, &a) && give(result, VALUE_BOOL, !a.number);
    case EXPR_AND:
    case EXPR_OR:
        return eval_as(scope, operands[0], VALUE_BOOL, result) &&
               (result->number == (expr->kind == EXPR_OR) ||
                eval_as(scope, operands[1], VALUE_BOOL, result));
    case EXPR_EQUAL:
    case EXPR_UNEQUAL:
        return eval_equality(scope, expr, result);
    default:
        return eval_as(scope, operands[0], VALUE_INT, &a) &&
               eval_as(scope, operands[1], VALUE_INT, &b) &&
               calculate(scope, expr, a.number, b.number, result);
    }
}
