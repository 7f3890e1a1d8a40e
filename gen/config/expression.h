/* Arithmetic on one element, as an epilogue op states it: parsed, and evaluated with a bound on
 * what a kernel's own arithmetic may differ by. */
#ifndef CONFIG_EXPRESSION_H
#define CONFIG_EXPRESSION_H

#include "config/ini.h"

enum { EXPRESSION_MAX_TERMS = 256, EXPRESSION_MAX_DEPTH = 32, FUNCTION_MAX_ARGUMENTS = 3 };

/* How a kernel's result may differ from the true one. */
typedef enum Accuracy {
    ACCURACY_EXACT,
    ACCURACY_ROUNDED, /* It is off by a rounding or two. */
    ACCURACY_FITTED,  /* It is off by FITTED_ERROR x (1 + |result|). */
} Accuracy;

#define FITTED_ERROR_F32 1e-5
#define FITTED_ERROR_F64 4e-15

/* How tightly an operator holds its arguments. */
typedef enum Binding {
    BINDING_CHOICE,
    BINDING_COMPARISON,
    BINDING_SUM,
    BINDING_PRODUCT,
    BINDING_SIGN,
    BINDING_CALL,
} Binding;

/* An operator, or a function that templates/epilogue/functions.tpl defines. */
typedef struct Function {
    const char *name;
    int argument_count;
    Binding binding;
    double (*evaluate)(const double *arguments);
    Accuracy accuracy;
    /* The steepest that it gets; 0 where it only rises or only falls with each argument. */
    double slope;
    bool divides; /* It divides by its last argument. */
} Function;

size_t function_count(void);
const Function *function_get(size_t index);
/* NULL if there is none. An argument count of 0 matches any. */
const Function *function_find(const char *name, int argument_count);

typedef enum TermKind { TERM_NUMBER, TERM_VARIABLE, TERM_FUNCTION } TermKind;

typedef struct Term {
    TermKind kind;
    double number;
    size_t variable; /* an index into the names that the parser was given */
    const Function *function;
    size_t arguments[FUNCTION_MAX_ARGUMENTS]; /* earlier terms */
} Term;

/* Its value is the last term's. */
typedef struct Expression {
    const Term *terms;
    size_t count;
} Expression;

/* Stops at the first error, and then returns NULL. */
const Expression *expression_parse(Arena *arena, Phrase text, const char *const *variables,
                                   size_t variable_count, Diagnostics *diag);
bool expression_uses(const Expression *expression, size_t variable);

/* A kernel's result lies within `error` of `value`. An infinite error allows anything, NaN too. */
typedef struct Estimate {
    double value, error;
} Estimate;

/* For a kernel that works in f32, or in f64. The error stays 0 while every term is exact in f32. */
Estimate expression_evaluate(const Expression *expression, const Estimate *variables, bool f64);

/* A number as such a kernel holds it. */
double expression_round(double number, bool f64);

#endif
