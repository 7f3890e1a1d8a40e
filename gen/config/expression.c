/* Recursive descent, with a function for each Binding. Each leaves its value as the last term. */
#include "config/expression.h"

#include "base/separators.h"
#include "base/suggest.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyz0123456789_"

typedef struct Parser {
    Arena *arena;
    Diagnostics *diag;
    Phrase text;
    size_t cursor; /* always at a token */
    const char *const *variables;
    size_t variable_count;
    Term *terms;
    size_t count;
    int depth;
    int commas_left; /* The innermost parentheses still need so many between arguments. */
} Parser;

static bool parse_choice(Parser *parser);

PRINTF_LIKE(3, 4) static bool fail(const Parser *parser, size_t at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diag_verror(parser->diag, span_location(parser->text, at), format, arguments);
    va_end(arguments);
    return false;
}

static const char *rest(const Parser *parser) {
    return parser->text.text + parser->cursor;
}

static void advance(Parser *parser, size_t size) {
    parser->cursor += size;
    parser->cursor += strspn(rest(parser), " \n");
}

static bool accept(Parser *parser, const char *token) {
    const bool found = starts_with(rest(parser), token);
    advance(parser, found ? strlen(token) : 0);
    return found;
}

static bool expect(Parser *parser, const char *token) {
    return accept(parser, token) || fail(parser, parser->cursor, "expected '%s'", token);
}

static bool add_term(Parser *parser, Term term) {
    if (parser->count == EXPRESSION_MAX_TERMS) {
        return fail(parser, parser->cursor, "this expression has more than %d terms",
                    EXPRESSION_MAX_TERMS);
    }
    ARENA_PUSH(parser->arena, parser->terms, parser->count, term);
    return true;
}

/* In max(0,255) the comma is needed. In max(x, 1,000) and x * 0,5 it is not. */
static bool has_separator(const Parser *parser, const char *end) {
    if (*end != ',') {
        return separator_size(parser->text.text, (size_t)(end - parser->text.text)) > 0;
    }
    return end > rest(parser) && isdigit((unsigned char)end[-1]) &&
           isdigit((unsigned char)end[1]) &&
           (parser->commas_left <= 0 || (end[1] == '0' && isdigit((unsigned char)end[2])));
}

static bool parse_number(Parser *parser) {
    char *end = NULL;
    const double number = strtod(rest(parser), &end);
    if (has_separator(parser, end)) {
        return separator_report(parser->diag, parser->text.at, parser->text.text,
                                (size_t)(end - parser->text.text));
    }
    if (end == rest(parser) || (*end && strchr(NAME_BYTES ".", *end))) {
        return fail(parser, parser->cursor, "expected a number, such as 2, 0.5 or 1e-3");
    }
    if (isinf(number)) {
        return fail(parser, parser->cursor, "this number is too large; infinity is written inf");
    }
    advance(parser, (size_t)(end - rest(parser)));
    return add_term(parser, (Term){.kind = TERM_NUMBER, .number = number});
}

static bool refuse_function(const Parser *parser, const char *name, size_t at) {
    Suggestion suggestion = {.word = name};
    Text known = {0};
    for (size_t i = 0; i < function_count(); ++i) {
        const Function *function = function_get(i);
        if (function->binding == BINDING_CALL) {
            suggest_consider(&suggestion, function->name);
            text_format(&known, "%s%s", known.size ? ", " : "", function->name);
        }
    }
    const char *all = text_finish(&known, parser->arena);
    return suggestion.nearest
               ? fail(parser, at, "unknown function '%s'; did you mean '%s'?", name,
                      suggestion.nearest)
               : fail(parser, at, "unknown function '%s'; the functions are %s", name, all);
}

static bool parse_enclosed(Parser *parser, int commas_left) {
    const int outer = parser->commas_left;
    parser->commas_left = commas_left;
    const bool sound = parse_choice(parser);
    parser->commas_left = outer;
    return sound;
}

static bool parse_call(Parser *parser, const char *name, size_t at) {
    Term term = {.kind = TERM_FUNCTION, .function = function_find(name, 0)};
    if (!term.function) {
        return refuse_function(parser, name, at);
    }
    const int wanted = term.function->argument_count;
    int count = 0;
    do {
        if (!parse_enclosed(parser, wanted - count - 1)) {
            return false;
        }
        term.arguments[count++ % FUNCTION_MAX_ARGUMENTS] = parser->count - 1;
    } while (accept(parser, ","));
    if (!expect(parser, ")")) {
        return false;
    }
    const char *call = arena_copy(parser->arena, parser->text.text + at, parser->cursor - at);
    if (count > wanted && separator_find(call)) {
        return separator_report(parser->diag, span_location(parser->text, at), call,
                                separator_find(call));
    }
    if (count != wanted) {
        return fail(parser, at, "%s takes %d argument%s, not %d", name, wanted,
                    wanted == 1 ? "" : "s", count);
    }
    return add_term(parser, term);
}

static bool parse_name(Parser *parser) {
    const size_t at = parser->cursor;
    const char *name = arena_copy(parser->arena, rest(parser), strspn(rest(parser), NAME_BYTES));
    advance(parser, strlen(name));
    if (accept(parser, "(")) {
        return parse_call(parser, name, at);
    }
    for (size_t i = 0; i < parser->variable_count; ++i) {
        if (strcmp(name, parser->variables[i]) == 0) {
            return add_term(parser, (Term){.kind = TERM_VARIABLE, .variable = i});
        }
    }
    if (strcmp(name, "inf") == 0) {
        return add_term(parser, (Term){.kind = TERM_NUMBER, .number = INFINITY});
    }
    if (function_find(name, 0)) {
        return fail(parser, at, "%s is a function: write %s(x)", name, name);
    }
    const char *nearest =
        strlen(name) > 1 ? suggest_nearest(name, parser->variables, parser->variable_count) : NULL;
    if (nearest) {
        return fail(parser, at, "unknown name '%s'; did you mean '%s'?", name, nearest);
    }
    fail(parser, at, "unknown name '%s'", name);
    diag_note(parser->diag, span_location(parser->text, at),
              "the value so far is x; list others under scalars, tensors, per_column or per_row");
    return false;
}

static bool parse_operand(Parser *parser) {
    const unsigned char first = (unsigned char)*rest(parser);
    if (isdigit(first) || first == '.') {
        return parse_number(parser);
    }
    if (first && strchr(NAME_BYTES, first)) {
        return parse_name(parser);
    }
    if (accept(parser, "(")) {
        return parse_enclosed(parser, 0) && expect(parser, ")");
    }
    return fail(parser, parser->cursor, "expected a number, a name or '('");
}

static bool parse_sign(Parser *parser) {
    bool negative = false;
    while (*rest(parser) == '-' || *rest(parser) == '+') {
        negative ^= *rest(parser) == '-';
        advance(parser, 1);
    }
    if (!parse_operand(parser)) {
        return false;
    }
    if (*rest(parser) == '^' || strncmp(rest(parser), "**", 2) == 0) {
        return fail(parser, parser->cursor, "there are no powers: write x * x, or use exp and log");
    }
    return !negative || add_term(parser, (Term){.kind = TERM_FUNCTION,
                                                .function = function_find("-", 1),
                                                .arguments = {parser->count - 1}});
}

static const Function *accept_operator(Parser *parser, Binding binding) {
    for (size_t i = 0; i < function_count(); ++i) {
        if (function_get(i)->binding == binding && accept(parser, function_get(i)->name)) {
            return function_get(i);
        }
    }
    return NULL;
}

static bool parse_binary(Parser *parser, Binding binding) {
    if (binding == BINDING_SIGN) {
        return parse_sign(parser);
    }
    bool sound = parse_binary(parser, binding + 1);
    for (int count = 0; sound; ++count) {
        const size_t at = parser->cursor;
        Term term = {.kind = TERM_FUNCTION,
                     .function = accept_operator(parser, binding),
                     .arguments = {parser->count - 1}};
        if (!term.function) {
            return true;
        }
        if (binding == BINDING_COMPARISON && count > 0) {
            return fail(parser, at, "comparisons do not chain: write (a < x) * (x < b)");
        }
        sound = parse_binary(parser, binding + 1);
        term.arguments[1] = parser->count - 1;
        sound = sound && add_term(parser, term);
    }
    return false;
}

static bool parse_branches(Parser *parser, size_t at) {
    const Term condition = parser->terms[parser->count - 1];
    if (condition.kind != TERM_FUNCTION || condition.function->binding != BINDING_COMPARISON) {
        return fail(parser, at, "a comparison must stand before '?', as in x > 0 ? x : 0");
    }
    Term term = {
        .kind = TERM_FUNCTION, .function = function_find("?", 3), .arguments = {parser->count - 1}};
    for (int i = 1; i <= 2; ++i) {
        if (!parse_choice(parser) || (i == 1 && !expect(parser, ":"))) {
            return false;
        }
        term.arguments[i] = parser->count - 1;
    }
    return add_term(parser, term);
}

static bool parse_choice(Parser *parser) {
    if (parser->depth > EXPRESSION_MAX_DEPTH) {
        return fail(parser, parser->cursor, "this expression is nested more than %d deep",
                    EXPRESSION_MAX_DEPTH);
    }
    ++parser->depth;
    bool sound = parse_binary(parser, BINDING_COMPARISON);
    const size_t at = parser->cursor;
    sound = sound && (!accept(parser, "?") || parse_branches(parser, at));
    --parser->depth;
    return sound;
}

const Expression *expression_parse(Arena *arena, Phrase text, const char *const *variables,
                                   size_t variable_count, Diagnostics *diag) {
    Parser parser = {.arena = arena,
                     .diag = diag,
                     .text = text,
                     .variables = variables,
                     .variable_count = variable_count};
    advance(&parser, 0);
    if (!parse_choice(&parser)) {
        return NULL;
    }
    if (*rest(&parser)) {
        fail(&parser, parser.cursor, "%s",
             *rest(&parser) == ')' ? "this ')' closes nothing"
                                   : "expected one of + - * / < <= > >=, or the end");
        return NULL;
    }
    Expression *expression = ARENA_NEW(arena, Expression, 1);
    *expression = (Expression){.terms = parser.terms, .count = parser.count};
    return expression;
}

bool expression_uses(const Expression *expression, size_t variable) {
    for (size_t i = 0; i < expression->count; ++i) {
        const Term *term = &expression->terms[i];
        if (term->kind == TERM_VARIABLE && term->variable == variable) {
            return true;
        }
    }
    return false;
}
