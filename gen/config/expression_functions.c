/* The operators and functions of expressions, each with its value in f64. */
#include "config/expression.h"

#include <math.h>
#include <string.h>

#define SQRT_HALF 0.70710678118654752
#define SQRT_8_OVER_PI 1.5957691216057308

static double logistic(double x) {
    return 1 / (1 + exp(-x));
}

/* A gate that has closed gives 0, even for an infinite x. */
static double gated(double x, double gate) {
    return gate == 0 ? 0 : x * gate;
}

static double larger(double a, double b) {
    return a < b || isnan(b) ? b : a;
}

static double smaller(double a, double b) {
    return a > b || isnan(b) ? b : a;
}

#define VALUE(name, value)                           \
    static double value_of_##name(const double *a) { \
        return value;                                \
    }

VALUE(choice, a[0] > 0.5 ? a[1] : a[2])
VALUE(less, a[0] < a[1])
VALUE(at_most, a[0] <= a[1])
VALUE(greater, a[0] > a[1])
VALUE(at_least, a[0] >= a[1])
VALUE(sum, a[0] + a[1])
VALUE(difference, a[0] - a[1])
VALUE(product, a[0] * a[1])
VALUE(quotient, a[0] / a[1])
VALUE(negative, -a[0])
VALUE(abs, fabs(a[0]))
VALUE(min, smaller(a[0], a[1]))
VALUE(max, larger(a[0], a[1]))
VALUE(clamp, smaller(larger(a[0], a[1]), a[2]))
VALUE(relu, larger(a[0], 0))
VALUE(sqrt, sqrt(a[0]))
VALUE(exp2, exp2(a[0]))
VALUE(exp, exp(a[0]))
VALUE(log, log(a[0]))
VALUE(sigmoid, logistic(a[0]))
VALUE(tanh, tanh(a[0]))
VALUE(erf, erf(a[0]))
VALUE(silu, gated(a[0], logistic(a[0])))
VALUE(gelu, gated(a[0], erfc(-a[0] * SQRT_HALF) / 2))
VALUE(gelu_tanh, gated(a[0], logistic(SQRT_8_OVER_PI *a[0] * (1 + 0.044715 * a[0] * a[0]))))

#define OPERATOR(token, count, level, value) \
    .name = (token), .argument_count = (count), .binding = (level), .evaluate = value_of_##value
#define CALL(function, count) OPERATOR(#function, count, BINDING_CALL, function)
#define ROUNDED .accuracy = ACCURACY_ROUNDED
#define FITTED .accuracy = ACCURACY_FITTED

/* A longer token stands before one that begins it. */
static const Function functions[] = {
    {OPERATOR("?", 3, BINDING_CHOICE, choice)},
    {OPERATOR("<=", 2, BINDING_COMPARISON, at_most)},
    {OPERATOR(">=", 2, BINDING_COMPARISON, at_least)},
    {OPERATOR("<", 2, BINDING_COMPARISON, less)},
    {OPERATOR(">", 2, BINDING_COMPARISON, greater)},
    {OPERATOR("+", 2, BINDING_SUM, sum), ROUNDED},
    {OPERATOR("-", 2, BINDING_SUM, difference), ROUNDED},
    {OPERATOR("*", 2, BINDING_PRODUCT, product), ROUNDED},
    {OPERATOR("/", 2, BINDING_PRODUCT, quotient), ROUNDED, .divides = true},
    {OPERATOR("-", 1, BINDING_SIGN, negative)},
    {CALL(abs, 1), .slope = 1},
    {CALL(min, 2)},
    {CALL(max, 2)},
    {CALL(clamp, 3)},
    {CALL(relu, 1)},
    {OPERATOR("descale", 2, BINDING_CALL, quotient), ROUNDED, .divides = true},
    {CALL(sqrt, 1), FITTED},
    {CALL(exp2, 1), FITTED},
    {CALL(exp, 1), FITTED},
    {CALL(log, 1), FITTED},
    {CALL(sigmoid, 1), FITTED},
    {CALL(tanh, 1), FITTED},
    {CALL(erf, 1), FITTED},
    {CALL(silu, 1), FITTED, .slope = 1.1},
    {CALL(gelu, 1), FITTED, .slope = 1.13},
    {CALL(gelu_tanh, 1), FITTED, .slope = 1.13},
};

size_t function_count(void) {
    return COUNT_OF(functions);
}

const Function *function_get(size_t index) {
    return &functions[index];
}

const Function *function_find(const char *name, int argument_count) {
    for (const Function *row = functions; row < functions + COUNT_OF(functions); ++row) {
        if (strcmp(row->name, name) == 0 &&
            (argument_count == 0 || argument_count == row->argument_count)) {
            return row;
        }
    }
    return NULL;
}
