#include "chains.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>

static Estimate estimate(const char *expression, Estimate x) {
    Arena arena = {0};
    const char *op = arena_format(&arena, "[op.f]\nexpression = %s\n", expression);
    const Estimate result = epilogue_evaluate(sound_chain(&arena, "f", op)->steps, x, NULL, false);
    arena_free(&arena);
    return result;
}

static void test_values(void **state) {
    (void)state;
    static const struct {
        const char *expression;
        double x, value;
    } cases[] = {
        {"1 + x * 3", 2, 7},
        {"x - 2 - 3", 10, 5},
        {"x / 2 / 4", 16, 2},
        {"2 * -x - -+-1", 3, -7},
        {"(x + 1) * .5e1", 1, 10},
        {"x + 1 > 2 ? 5 : x <= 0 ? 6 : 7", 1, 7},
        {"(x < 3) + (x >= 2)", 2, 2},
        {"CLAMP(X, -1, Max(2, 3))", 9, 3},
        {"gelu(x)", 1, 0.8413447460685429},
        {"gelu(x)", -2, -0.04550026389635842},
        {"gelu_tanh(x)", 1, 0.8411919906082768},
        {"silu(x)", 1, 0.7310585786300049},
        {"sigmoid(x)", -1, 0.2689414213699951},
        {"gelu(x) + silu(x) + gelu_tanh(x) + relu(x) + sigmoid(x)", -INFINITY, 0},
        {"tanh(x) + erf(x) + sigmoid(x)", INFINITY, 3},
    };
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        const double value = estimate(cases[i].expression, (Estimate){.value = cases[i].x}).value;
        if (!(fabs(value - cases[i].value) < 1e-15)) {
            fail_msg("%s gave %.17g", cases[i].expression, value);
        }
    }
    static const char *const keep_nan[] = {"relu(x)", "min(x, 1)",      "max(1, x)",
                                           "gelu(x)", "clamp(x, 0, 1)", "silu(x)"};
    for (size_t i = 0; i < COUNT_OF(keep_nan); ++i) {
        assert_true(isnan(estimate(keep_nan[i], (Estimate){.value = NAN}).value));
    }
}

static void test_bounds(void **state) {
    (void)state;
    const Estimate rough = {.value = 2, .error = 0.01};
    assert_true(estimate("relu(x * 3 + 1) / 2", (Estimate){.value = 5}).error == 0);
    assert_true(estimate("x / 3", (Estimate){.value = 5}).error > 0);
    assert_float_equal(estimate("x * 100", rough).error, 1, 1e-3);
    assert_float_equal(estimate("x * x", rough).error, 0.0401, 1e-5);
    assert_true(estimate("relu(-x)", rough).error == 0);
    assert_true(estimate("x > 1 ? 5 : 9", rough).error == 0);
    assert_true(estimate("x > 2 ? 5 : 9", rough).error == 4);
    assert_true(estimate("x >= 2 ? 5 : 9", rough).error == 4);
    assert_true(isinf(estimate("1 / (x - 2.001)", rough).error));
    assert_true(isinf(estimate("sqrt(x - 2)", rough).error));
    assert_true(estimate("gelu(x)", (Estimate){.value = 1}).error < 2e-5);
    const Estimate overflowed = estimate("exp(x * 50) / 1e30", rough);
    assert_true(isinf(overflowed.value) && overflowed.error == 0);
}

static void test_inputs(void **state) {
    (void)state;
    Arena arena = {0};
    const Epilogue *chain =
        sound_chain(&arena, "add|Norm( 0.50 ) |\n add | save | add",
                    "[op.norm]\nexpr = (x - mean) * gain + add2 * w * k0\nconstants = k0\n"
                    "per_row = mean\nper_column = gain\ntensors = add2\nscalars = w\n");
    assert_string_equal(epilogue_text(&arena, chain), "add | norm(0.5) | add | save | add");
    static const StepInput inputs[] = {{"w", INPUT_SCALAR, false},
                                       {"gain", INPUT_COLUMNS, false},
                                       {"mean", INPUT_ROWS, false},
                                       {"add2", INPUT_MATRIX, false}};
    const Step *norm = &chain->steps[1];
    assert_int_equal(norm->input_count, COUNT_OF(inputs));
    for (size_t i = 0; i < COUNT_OF(inputs); ++i) {
        assert_string_equal(norm->inputs[i].name, inputs[i].name);
        assert_int_equal(norm->inputs[i].kind, inputs[i].kind);
    }
    assert_string_equal(chain->steps[2].inputs[0].name, "add3");
    assert_string_equal(chain->steps[4].inputs[0].name, "add4");
    const Estimate values[] = {{2, 0}, {3, 0}, {4, 0}, {5, 0}};
    assert_true(epilogue_evaluate(norm, (Estimate){10, 0}, values, false).value == 23);
    arena_free(&arena);
}

static void test_names_differ_with_the_arithmetic(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"bias | silu", ""},
        {"silu | bias", ""},
        {"gelu | tanh", ""},
        {"gelu_tanh", ""},
        {"clamp(0, 6)", ""},
        {"clamp(0, 6.000001)", ""},
        {"f", "[op.f]\nexpr = x + 1"},
        {"f", "[op.f]\nexpr = x + 2"},
        {"f", "[op.f]\nexpr = x + s\nscalars = s"},
        {"f", "[op.f]\nexpr = x + s\ntensors = s"},
    };
    Arena arena = {0};
    const char *names[COUNT_OF(cases)];
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        names[i] = epilogue_spell(&arena, sound_chain(&arena, cases[i][0], cases[i][1]));
        for (size_t j = 0; j < i; ++j) {
            assert_string_not_equal(names[i], names[j]);
        }
    }
    assert_string_equal(names[0], "bias_silu");
    arena_free(&arena);
}

static void expect_error(const char *chain, const char *ops, const char *message) {
    Arena arena = {0};
    char *said = NULL;
    size_t size = 0;
    Diagnostics diag = {.stream = open_memstream(&said, &size)};
    read_chain(&arena, chain, ops, &diag);
    fclose(diag.stream);
    if (diag.errors != 1 || !strstr(said, message)) {
        fail_msg("wanted one error, with \"%s\", but got:\n%s", message, said);
    }
    free(said);
    arena_free(&arena);
}

static void test_mistakes_in_a_chain(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"bias | gleu", ":6:19: error: unknown op 'gleu'; did you mean 'gelu'?"},
        {"softmax", "the ops are alpha, beta,"},
        {"bias relu", ":6:17: error: expected '|'"},
        {"bias || relu", ":6:18: error: expected an op"},
        {"clamp", "clamp takes 2 constants: clamp(low, high)"},
        {"clamp(1, 2", ":6:22: error: expected ')'"},
        {"clamp(1, 2) x", "expected '|'"},
        {"clamp(1, nan)", ":6:21: error: expected a number"},
        {"clamp(1, 1e999)", "expected a number"},
        {"clamp(6, -6)", ":6:21: error: clamp's high is less than its low"},
        {"alpha(2)", "the call gives 'alpha'"},
        {"beta | swiglu", ":6:12: error: beta must come after swiglu"},
        {"swiglu | swiglu", "only one gated op, and swiglu is one"},
        {"quantize_block | relu", "must be the last"},
        {"add|add|add|add|add|add|add|add|add|add|add|add|add|add|add|add|add", "at most 16 ops"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        expect_error(cases[i][0], "", cases[i][1]);
    }
}

static void test_mistakes_in_an_op(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"expr = x +", ":8:11: error: expected a number, a name or '('"},
        {"expr = (x", ":8:10: error: expected ')'"},
        {"expr = x)", ":8:9: error: this ')' closes nothing"},
        {"expr = x; system(1)", ":8:9: error: expected one of"},
        {"expr = x */ 2", ":8:11: error: expected a number"},
        {"expr = 2x", ":8:8: error: expected a number"},
        {"expr = x * 1e999", "too large"},
        {"expr = x ** 2", "no powers"},
        {"expr = tahn(x)", ":8:8: error: unknown function 'tahn'; did you mean 'tanh'?"},
        {"expr = normal_tail(x)", "unknown function"},
        {"expr = min(x)", "min takes 2 arguments, not 1"},
        {"expr = abs(x, x, x, x, x)", "abs takes 1 argument, not 5"},
        {"expr = x * relu", "relu is a function"},
        {"expr = x * gian\nscalars = gain", ":8:12: error: unknown name 'gian'; did you mean"},
        {"expr = x ? 1 : 2", "a comparison must stand before"},
        {"expr = x > 0 ? 1", "expected ':'"},
        {"expr = 0 < x < 1", "do not chain"},
        {"expr = 1", "does not use x"},
        {"expr = x\nscalars = s", ":9:11: error: the expression does not use 's'"},
        {"expr = x * s\nscalars = s\ntensors = s", ":10:11: error: 's' is listed twice"},
        {"expr = x * k\nscalars = k", "reserved for the call's own fields"},
        {"expr = x * new\nscalars = new", "reserved in C or C++"},
        {"expr = x\nscalars = exp", "'exp' is a function"},
        {"expr = x\nscalars = p,q,r,s,t,u,v,w,z", "at most 8 inputs"},
        {"expr = g\ngated = g", "gated takes two names"},
        {"expr = g\ngated = g, u", ":9:12: error: the expression does not use 'u'"},
        {"expr = g * x\ngated = g, u", "unknown name 'x'"},
        {"expr = g * g\ngated = g, g", "'g' is listed twice"},
        {"expr = g * u * y\ngated = g, u\nscalars = y", "'y' is the value so far"},
        {"expr = x\nscalar = s", "did you mean 'scalars'?"},
        {"expr = x\nexpression = x", "set twice"},
        {"scalars = s", "has no expression"},
        {"expr = x\n[op.f]\nexpr = x", "already a section [op.f]"},
        {"expr = x\n[op.none]\nexpr = x", "'none' is built in"},
        {"expr = x\n[op]", "an op needs a name"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        expect_error("f", arena_format(&arena, "[op.f]\n%s\n", cases[i][0]), cases[i][1]);
    }
    arena_free(&arena);
}

static void test_limits(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"(", "nested more than 32 deep"},
        {"abs(", "nested more than 32 deep"},
        {"x<0?", "nested more than 32 deep"},
        {"x+", "more than 256 terms"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        Text op = {0};
        text_add(&op, "[op.f]\nexpr = ");
        for (int n = 0; n < 100000; ++n) {
            text_add(&op, cases[i][0]);
        }
        expect_error("f", text_string(&op), cases[i][1]);
        text_free(&op);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_values),
        cmocka_unit_test(test_bounds),
        cmocka_unit_test(test_inputs),
        cmocka_unit_test(test_names_differ_with_the_arithmetic),
        cmocka_unit_test(test_mistakes_in_a_chain),
        cmocka_unit_test(test_mistakes_in_an_op),
        cmocka_unit_test(test_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
