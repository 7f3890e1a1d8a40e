/* Each term's error is what its arguments' errors can do to it, and then its own. */
#include "config/expression.h"

#include <float.h>
#include <math.h>

/* From here on, a number rounds to f32's infinity. */
#define F32_OVERFLOW 0x1.ffffffp127

double expression_round(double number, bool f64) {
    if (f64) {
        return number;
    }
    return fabs(number) >= F32_OVERFLOW ? copysign(INFINITY, number) : (float)number;
}

static double distance(double a, double b) {
    if (a == b || (isnan(a) && isnan(b))) {
        return 0;
    }
    return isfinite(a - b) ? fabs(a - b) : INFINITY;
}

/* A function that is monotonic in each argument is at its extremes in the corners of their box. */
static double spread_at_corners(const Function *function, const Estimate *arguments, double value) {
    double spread = 0;
    for (int corner = 0; corner < 1 << function->argument_count; ++corner) {
        double point[FUNCTION_MAX_ARGUMENTS] = {0};
        for (int i = 0; i < function->argument_count; ++i) {
            const Estimate argument = arguments[i];
            /* The reach is a little more than the error, since the corner is itself rounded. */
            const double reach =
                argument.error == 0 ? 0 : argument.error + fabs(argument.value) * DBL_EPSILON;
            point[i] = argument.value + (corner >> i & 1 ? reach : -reach);
        }
        spread = fmax(spread, distance(function->evaluate(point), value));
    }
    return spread;
}

static double inherited_error(const Function *function, const Estimate *arguments, double value) {
    double largest = 0;
    for (int i = 0; i < function->argument_count; ++i) {
        largest = fmax(largest, arguments[i].error);
    }
    if (largest == 0 || isinf(largest)) {
        return largest;
    }
    const Estimate last = arguments[function->argument_count - 1];
    if (function->divides && last.error > 0 && fabs(last.value) <= last.error) {
        return INFINITY;
    }
    return function->slope > 0 ? function->slope * largest
                               : spread_at_corners(function, arguments, value);
}

static double own_error(const Function *function, Estimate result, bool f64) {
    const double size = fabs(result.value) + result.error;
    if (function->accuracy == ACCURACY_FITTED) {
        return (f64 ? FITTED_ERROR_F64 : FITTED_ERROR_F32) * (1 + size);
    }
    if (function->accuracy == ACCURACY_EXACT) {
        return 0;
    }
    /* In f64, this evaluation rounds as much as the kernel does. */
    return f64 ? 2 * DBL_EPSILON * size + DBL_MIN : FLT_EPSILON * size + FLT_MIN;
}

static Estimate overflow(Estimate result, bool f64) {
    const double limit = f64 ? DBL_MAX : FLT_MAX;
    if (fabs(result.value) + result.error <= limit) {
        return result;
    }
    if (!f64 && fabs(result.value) - result.error >= F32_OVERFLOW) {
        return (Estimate){.value = copysign(INFINITY, result.value)};
    }
    return (Estimate){.value = result.value, .error = INFINITY};
}

/* A sum, product or quotient of two f32 numbers that gives a third is exact in f64 too. */
static bool is_exact(const Function *function, const Estimate *arguments, Estimate result) {
    bool exact = function->accuracy == ACCURACY_ROUNDED && result.error == 0 &&
                 expression_round(result.value, false) == result.value;
    for (int i = 0; i < function->argument_count && exact; ++i) {
        exact = expression_round(arguments[i].value, false) == arguments[i].value;
    }
    return exact;
}

static Estimate apply(const Function *function, const Estimate *arguments, bool f64) {
    if (function->binding == BINDING_CHOICE && arguments[0].error == 0) {
        return arguments[arguments[0].value != 0 ? 1 : 2];
    }
    double values[FUNCTION_MAX_ARGUMENTS] = {0};
    for (int i = 0; i < function->argument_count; ++i) {
        values[i] = arguments[i].value;
    }
    Estimate result = {.value = function->evaluate(values)};
    /* A compiler may fuse a product with the next sum, and then it need not overflow. */
    if (function->binding == BINDING_PRODUCT && !function->divides && isfinite(values[0]) &&
        isfinite(values[1]) && isinf(expression_round(result.value, f64))) {
        return (Estimate){.value = result.value, .error = INFINITY};
    }
    result.error = inherited_error(function, arguments, result.value);
    if (!isfinite(result.value)) {
        return (Estimate){.value = result.value, .error = isinf(result.error) ? INFINITY : 0};
    }
    if (!is_exact(function, arguments, result)) {
        result.error += own_error(function, result, f64);
    }
    return overflow(result, f64);
}

Estimate expression_evaluate(const Expression *expression, const Estimate *variables, bool f64) {
    Estimate results[EXPRESSION_MAX_TERMS];
    Estimate result = {0};
    for (size_t i = 0; i < expression->count; ++i) {
        const Term *term = &expression->terms[i];
        if (term->kind == TERM_NUMBER) {
            result = (Estimate){.value = expression_round(term->number, f64)};
        } else if (term->kind == TERM_VARIABLE) {
            result = variables[term->variable];
        } else {
            Estimate arguments[FUNCTION_MAX_ARGUMENTS] = {0};
            for (int a = 0; a < term->function->argument_count; ++a) {
                arguments[a] = results[term->arguments[a]];
            }
            result = apply(term->function, arguments, f64);
        }
        results[i] = result;
    }
    return result;
}
