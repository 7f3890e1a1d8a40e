/* cksim's counters and modelled times, as they reach the reports of ckgen's commands. */
#include "snippet.h"

#include <stdlib.h>
#include <string.h>

static const char *report_of(Fixture *fixture, const char *command, const char *shape) {
    find_clang(fixture, "gfx942");
    fixture_write(
        fixture, "one.ini",
        "[library]\nname = one\narch = gfx942\n[gemm.product]\ntype = bf16\nfallback = no\n"
        "tile = 64x64x64\nmma = 16x16x16\ngrid = tiled\n");
    fixture_run(fixture, 0, "'%s' %s one.ini --device sim --shape %s --json %s", CKGEN_PROGRAM,
                command, shape, command);
    return fixture_read(fixture, command);
}

static double figure(const char *report, const char *key) {
    assert_says(report, key);
    return strtod(strstr(report, key) + strlen(key), NULL);
}

static void verify_counts_two_passes(void **state) {
    const char *report = report_of(*state, "verify", "128x192x256");
    assert_int_equal(figure(report, "\"workgroups\":"), 2 * 2 * 3);
    assert_int_equal(figure(report, "\"matrix_instructions\":"), 2 * 8 * 12 * 16);
    assert_int_equal(figure(report, "\"global_bytes_read_distinct\":"), 2 * (128 + 192) * 512);
    assert_int_equal(figure(report, "\"global_bytes_read\":"), 2 * (3 * 128 + 2 * 192) * 512);
    assert_int_equal(figure(report, "\"global_bytes_written\":"), 2 * 128 * 192 * 2);
}

/* No kernel passes the device's peak, and this one has a tenth of it at least. */
static void bench_models_a_time(void **state) {
    const char *report = report_of(*state, "bench", "2048x2048x2048");
    const double peak_us = 2.0 * 2048 * 2048 * 2048 / 1307e6;
    assert_says(report, "\"modelled\": true");
    assert_in_range(figure(report, "\"us\":"), peak_us, 10 * peak_us);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(verify_counts_two_passes),
        cmocka_unit_test(bench_models_a_time),
    };
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
