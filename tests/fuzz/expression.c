/* The expression reader. What it accepts is evaluated, and spelt as a kernel would have it. */
#include "fuzz.h"

#include "emit/kernel/epilogue.h"

#include <math.h>

/* Whatever lies within an input's error gives a value within the result's. */
static void check_bound(const Step *step, double x, bool f64) {
    const Estimate inputs[] = {{.value = 3}, {.value = -0.25}};
    const Estimate rough = epilogue_evaluate(step, (Estimate){x, 0x1p-8}, inputs, f64);
    const Estimate near = epilogue_evaluate(step, (Estimate){x + 0x1p-9, 0}, inputs, f64);
    REQUIRE(rough.error >= 0 && near.error >= 0);
    if (isfinite(rough.error) && isfinite(near.error)) {
        REQUIRE(near.value == rough.value || (isnan(near.value) && isnan(rough.value)) ||
                fabs(near.value - rough.value) <= rough.error + near.error);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const names[] = {"x", "gain", "y"};
    static const double points[] = {0, -0x1p-10, 1, -3, 100};
    FuzzInput input;
    fuzz_begin(&input, data, size);
    const Phrase text = {.text = input.source.text, .at = {.source = &input.source}};
    const Step step = {
        .name = "op",
        .inputs = {{.name = names[1]}, {.name = names[2]}},
        .input_count = 2,
        .expression = expression_parse(&input.arena, text, names, COUNT_OF(names), &input.diag)};
    REQUIRE(input.diag.errors == !step.expression);
    for (int f64 = 0; f64 <= 1 && step.expression; ++f64) {
        for (size_t i = 0; i < COUNT_OF(points); ++i) {
            check_bound(&step, points[i], f64);
        }
        const Problem problem = {.epilogue = {.steps = &step, .count = 1},
                                 .real = type_get(f64 ? TYPE_F64 : TYPE_F32)};
        emit_epilogue_steps(&input.arena, value_record(&input.arena), &problem);
    }
    fuzz_end(&input);
    return 0;
}
