/* Expressions, by recursive descent. */
#include "template/parser.h"

#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Bounds the depth of recursion, here and when evaluating. */
enum { MAX_TERMS = 256 };

typedef enum Level { LEVEL_OR, LEVEL_AND, LEVEL_COMPARE, LEVEL_SUM, LEVEL_PRODUCT } Level;

typedef struct Operator {
    const char *token;
    Level level;
    ExprKind kind;
} Operator;

static const Operator operators[] = {
    {"or", LEVEL_OR, EXPR_OR},
    {"and", LEVEL_AND, EXPR_AND},
    {"==", LEVEL_COMPARE, EXPR_EQUAL},
    {"!=", LEVEL_COMPARE, EXPR_UNEQUAL},
    {"<=", LEVEL_COMPARE, EXPR_AT_MOST},
    {">=", LEVEL_COMPARE, EXPR_AT_LEAST},
    {"<", LEVEL_COMPARE, EXPR_LESS},
    {">", LEVEL_COMPARE, EXPR_GREATER},
    {"+", LEVEL_SUM, EXPR_ADD},
    {"-", LEVEL_SUM, EXPR_SUBTRACT},
    {"*", LEVEL_PRODUCT, EXPR_MULTIPLY},
    {"/", LEVEL_PRODUCT, EXPR_DIVIDE},
    {"%", LEVEL_PRODUCT, EXPR_REMAINDER},
};

static const Expr *parse_choice(Parser *parser);

static void count_term(Parser *parser) {
    if (++parser->expr_terms > MAX_TERMS) {
        parser_fail(parser, parser->cursor, "this expression has more than %d terms", MAX_TERMS);
    }
}

static Expr *new_expr(Parser *parser, ExprKind kind, const char *where, const Expr *first) {
    Expr *expr = ARENA_NEW(parser->arena, Expr, 1);
    *expr = (Expr){.kind = kind, .at = parser_location(parser, where), .operands = {first}};
    return expr;
}

static const Expr *new_constant(Parser *parser, const char *where, Value value) {
    Expr *expr = new_expr(parser, EXPR_CONSTANT, where, NULL);
    expr->constant = value;
    return expr;
}

const Expr *parser_zero(Parser *parser) {
    return new_constant(parser, parser->cursor, (Value){.kind = VALUE_INT, .number = 0});
}

static const Expr *parse_number(Parser *parser) {
    const char *start = parser->cursor;
    const bool hex = start[0] == '0' && (start[1] == 'x' || start[1] == 'X');
    char *end = NULL;
    errno = 0;
    const int64_t number = strtoll(start, &end, hex ? 16 : 10);
    parser->cursor = end;
    if (errno) {
        parser_fail(parser, start, "this number does not fit in 64 bits");
    } else if (isalnum((unsigned char)*end) || *end == '_') {
        parser_fail(parser, start, "this is no decimal or hexadecimal integer");
    }
    return new_constant(parser, start, (Value){.kind = VALUE_INT, .number = number});
}

static const Expr *parse_string(Parser *parser) {
    const char *start = parser->cursor;
    const char *c = start + 1;
    Text string = {0};
    for (; *c && *c != '"' && *c != '\n'; ++c) {
        c += c[0] == '\\' && (c[1] == '"' || c[1] == '\\');
        text_add_char(&string, *c);
    }
    if (*c == '"') {
        parser->cursor = c + 1;
    } else {
        parser_fail(parser, start, "this string is never closed");
    }
    const Value value = {.kind = VALUE_STRING, .string = text_finish(&string, parser->arena)};
    return new_constant(parser, start, value);
}

static const Expr *parse_function(Parser *parser, const char *name, const char *where) {
    const bool is_len = strcmp(name, "len") == 0;
    const bool is_min = strcmp(name, "min") == 0;
    if (!is_len && !is_min && strcmp(name, "max") != 0) {
        parser_fail(parser, where, "'%s' is no function; there are len, min and max", name);
    }
    const Expr *result = parse_choice(parser);
    if (is_len) {
        result = new_expr(parser, EXPR_LEN, where, result);
    } else {
        parser_expect(parser, ",");
        do {
            Expr *pair = new_expr(parser, is_min ? EXPR_MIN : EXPR_MAX, where, result);
            pair->operands[1] = parse_choice(parser);
            result = pair;
        } while (parser_accept(parser, ","));
    }
    parser_expect(parser, ")");
    return result;
}

/* Takes the `.index`, `.first` or `.last` after `loop`. Any other `loop` is an ordinary name. */
static const Expr *parse_loop_field(Parser *parser, const char *where) {
    const size_t slots = parser->slot_count;
    if (slots < LOOP_SLOTS || parser->slots[slots - 1] || *parser->cursor != '.') {
        return NULL;
    }
    static const Operator fields[] = {{.token = "index", .kind = EXPR_LOCAL},
                                      {.token = "first", .kind = EXPR_LOOP_FIRST},
                                      {.token = "last", .kind = EXPR_LOOP_LAST}};
    const char *dot = parser->cursor++;
    for (size_t i = 0; i < COUNT_OF(fields); ++i) {
        if (parser_accept(parser, fields[i].token)) {
            Expr *expr = new_expr(parser, fields[i].kind, where, NULL);
            expr->slot = slots - 2;
            return expr;
        }
    }
    parser->cursor = dot;
    return NULL;
}

static const Expr *parse_named(Parser *parser) {
    const char *start = parser->cursor;
    const char *name = parser_name(parser);
    if (strcmp(name, "true") == 0 || strcmp(name, "false") == 0) {
        return new_constant(parser, start, (Value){.kind = VALUE_BOOL, .number = *name == 't'});
    }
    const Expr *loop_field = strcmp(name, "loop") == 0 ? parse_loop_field(parser, start) : NULL;
    if (loop_field) {
        return loop_field;
    }
    if (parser_accept(parser, "(")) {
        return parse_function(parser, name, start);
    }
    Expr *expr = new_expr(parser, EXPR_GLOBAL, start, NULL);
    expr->name = name;
    for (size_t slot = 0; slot < parser->slot_count; ++slot) {
        if (parser->slots[slot] && strcmp(parser->slots[slot], name) == 0) {
            expr->kind = EXPR_LOCAL;
            expr->slot = slot;
        }
    }
    if (expr->kind == EXPR_GLOBAL) {
        ARENA_PUSH(parser->arena, parser->read, parser->read_count, expr);
    }
    return expr;
}

static const Expr *parse_primary(Parser *parser) {
    const unsigned char first = (unsigned char)*parser_skip_blanks(parser);
    if (isdigit(first)) {
        return parse_number(parser);
    }
    if (first == '"') {
        return parse_string(parser);
    }
    if (isalpha(first) || first == '_') {
        return parse_named(parser);
    }
    if (!parser_accept(parser, "(")) {
        parser_fail(parser, parser->cursor, "expected a value");
        return parser_zero(parser);
    }
    const Expr *inner = parse_choice(parser);
    parser_expect(parser, ")");
    return inner;
}

static const Expr *parse_postfix(Parser *parser) {
    const Expr *result = parse_primary(parser);
    for (;; count_term(parser)) {
        Expr *outer = NULL;
        if (parser_accept(parser, ".")) {
            outer = new_expr(parser, EXPR_FIELD, parser->cursor, result);
            outer->name = parser_name(parser);
        } else if (parser_accept(parser, "[")) {
            outer = new_expr(parser, EXPR_INDEX, parser->cursor, result);
            outer->operands[1] = parse_choice(parser);
            parser_expect(parser, "]");
        } else {
            return result;
        }
        result = outer;
    }
}

static const Expr *parse_unary(Parser *parser) {
    count_term(parser);
    const char *start = parser_skip_blanks(parser);
    if (!parser_accept(parser, "-")) {
        return parse_postfix(parser);
    }
    Expr *negated = new_expr(parser, EXPR_SUBTRACT, start, parser_zero(parser));
    negated->operands[1] = parse_unary(parser);
    return negated;
}

static const Operator *accept_operator(Parser *parser, Level level) {
    for (const Operator *op = operators; op < operators + COUNT_OF(operators); ++op) {
        if (op->level == level && *op->token == *parser->cursor &&
            parser_accept(parser, op->token)) {
            return op;
        }
    }
    return NULL;
}

static const Expr *parse_level(Parser *parser, Level level);

static const Expr *parse_operand(Parser *parser, Level level) {
    return level == LEVEL_PRODUCT ? parse_unary(parser) : parse_level(parser, level + 1);
}

static const Expr *parse_level(Parser *parser, Level level) {
    const char *where = parser_skip_blanks(parser);
    if (level == LEVEL_COMPARE && parser_accept(parser, "not")) {
        count_term(parser);
        return new_expr(parser, EXPR_NOT, where, parse_level(parser, level));
    }
    const Expr *result = parse_operand(parser, level);
    for (;;) {
        where = parser_skip_blanks(parser);
        const Operator *op = accept_operator(parser, level);
        if (!op) {
            return result;
        }
        Expr *binary = new_expr(parser, op->kind, where, result);
        binary->operands[1] = parse_operand(parser, level);
        result = binary;
    }
}

static const Expr *parse_choice(Parser *parser) {
    const Expr *condition = parse_level(parser, LEVEL_OR);
    const char *where = parser_skip_blanks(parser);
    if (!parser_accept(parser, "?")) {
        return condition;
    }
    Expr *choice = new_expr(parser, EXPR_CHOICE, where, condition);
    choice->operands[1] = parse_choice(parser);
    parser_expect(parser, ":");
    choice->operands[2] = parse_choice(parser);
    return choice;
}

const Expr *parser_expr(Parser *parser) {
    parser->expr_terms = 0;
    return parse_choice(parser);
}
