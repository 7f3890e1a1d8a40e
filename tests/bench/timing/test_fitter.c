/* The fitter on lists whose right constants are known, and the check of the roofline. */
#include "../../sim/snippet.h"

#include <stdlib.h>
#include <string.h>

/* By the hash of their names, the first is fitted on and the second is held out. */
#define FITTED "first"
#define HELD_OUT "second"

/* An empty kernel on an MI355X. */
static const char *row(Fixture *fixture, const char *kernel, const char *label, const char *us) {
    return arena_format(
        &fixture->arena,
        "{\"arch\": \"gfx950\", \"cus\": 256, \"kernel\": \"%s\", \"code\": \"assembly\",\n"
        " \"label\": \"%s\", \"m\": 1, \"n\": 1, \"k\": 1, \"us\": %s, \"buffers\": [{\"bytes\": "
        "64}],\n"
        " \"launches\": [{\"object\": \"a\", \"symbol\": \"k0\", \"lds_bytes\": 0,\n"
        "  \"groups\": [1, 1, 1], \"threads\": [64, 1, 1], \"arguments\": \"%032d\",\n"
        "  \"pointers\": [{\"at\": 0, \"buffer\": 0, \"offset\": 0}]}]}",
        kernel, label, us, 0);
}

/* Twenty rows of the fitted kernel, and one of the other. */
static void write_list(Fixture *fixture, const char *label, const char *fitted_us,
                       const char *held_out_us) {
    Snippets snippets = {.arch = "gfx950"};
    snippets_add(&snippets, "");
    snippets_load(&snippets, fixture);
    snippets_free(&snippets);
    Text text = {0};
    text_add(&text, "{\"format\": \"cksim-timed\", \"version\": 1,\n"
                    "\"objects\": {\"a\": {\"path\": \"snippets.co\"}}, \"timed\": [\n");
    for (unsigned i = 0; i < 20; ++i) {
        text_format(&text, "%s,\n", row(fixture, FITTED, label, fitted_us));
    }
    text_format(&text, "%s,\n%s]}\n", row(fixture, "failed", label, "null"),
                row(fixture, HELD_OUT, label, held_out_us));
    fixture_write(fixture, "list.json", text_finish(&text, &fixture->arena));
}

static double constant_of(Fixture *fixture, const char *device, const char *name) {
    const char *entry = strstr(fixture_read(fixture, "fitted.c"), device);
    assert_non_null(entry);
    return strtod(strstr(entry, name) + strlen(name), NULL);
}

static void a_fit_finds_a_slower_launch_and_ignores_what_is_held_out(void **state) {
    Fixture *fixture = *state;
    write_list(fixture, "measured by this test", "4", "4");
    assert_says(fixture_run(fixture, 1, BENCH_TIMING " list.json"), "MISSES the target");
    fixture_run(fixture, 0, BENCH_TIMING " --afresh --cache traces --fit fitted.c list.json");
    const double launch = constant_of(fixture, "MI355X", "launch_ns = ");
    assert_in_range(launch, 2500, 3900);
    assert_int_equal(constant_of(fixture, "MI300X", "launch_ns = "), 1570);

    write_list(fixture, "measured by this test", "4", "8");
    fixture_run(fixture, 0, "for file in traces/*; do echo damaged > $file; done");
    fixture_run(fixture, 1, BENCH_TIMING " --afresh --cache traces --fit fitted.c list.json");
    assert_int_equal(constant_of(fixture, "MI355X", "launch_ns = "), launch);
    assert_in_range(100 * constant_of(fixture, "MI355X", "bias = {"), 48, 51);
}

static void modelled_times_are_compared_but_never_fitted(void **state) {
    Fixture *fixture = *state;
    write_list(fixture, "modelled by cksim", "4", "4");
    assert_says(fixture_run(fixture, 0, BENCH_TIMING " list.json"), "MI355X  modelled  all");
    assert_says(fixture_run(fixture, 2, BENCH_TIMING " --fit never.c list.json"), "nothing to fit");
    fixture_run(fixture, 1, "test -e never.c");
}

static void a_bad_list_is_refused_with_its_place(void **state) {
    static const char *const faults[][2] = {
        {"s/\"version\": 1/\"version\": 2/", "bad.json:1:"},
        {"s/snippets.co/absent.co/", "cannot read"},
        {"s/snippets.co/cut.co/", "cksim cannot run this row"},
        {"3s/gfx950/gfx951/", "bad.json:3:10: error: cksim simulates"},
        {"4s/\"us\": 4/\"us\": -4/", "a time must be above 0"},
        {"5s/k0/k9/", "cksim cannot run this row"},
        {"6s/\"000/\"0g0/", "pairs of hexadecimal digits"},
        {"6s/1, 1, 1/1, 1/", "must have three numbers"},
        {"7s/\"at\": 0/\"at\": 9/", "a whole number from 0 to 8"},
        {"7s/\"buffer\": 0/\"buffer\": 1/", "a whole number from 0 to 0"},
        {"3s/\"cus\": 256,//", "\"cus\" must be there"},
    };
    Fixture *fixture = *state;
    write_list(fixture, "measured by this test", "4", "4");
    fixture_run(fixture, 0, "head -c 1000 snippets.co > cut.co");
    for (size_t i = 0; i < COUNT_OF(faults); ++i) {
        assert_says(fixture_run(fixture, 2, "sed '%s' list.json > bad.json; %s bad.json",
                                faults[i][0], BENCH_TIMING),
                    faults[i][1]);
    }
}

static void the_roofline_forbids_what_no_device_could_do(void **state) {
    static const struct {
        const char *rows, *says;
        int status;
    } files[] = {
#define PRODUCTS "arch,cus,kind,m,n,k,us\n"
#define LAYERS "arch,cus,kind,hidden,intermediate,experts,top_k,tokens,us\n"
        /* 1610 and 2400 TFLOP/s, and then 4.2 and 6 TB/s. */
        {PRODUCTS "gfx950,256,bf16,8192,8192,8192,683\n", "allows 1 of 1", 0},
        {PRODUCTS "gfx950,256,bf16,8192,8192,8192,458\n", "FORBIDDEN", 1},
        {LAYERS "gfx942,304,fp8-block,4096,2048,40,8,64,240\n", "allows 1 of 1", 0},
        {LAYERS "gfx942,304,fp8-block,4096,2048,40,8,64,168\n", "FORBIDDEN", 1},
        {PRODUCTS "gfx950,256,fp9,1,1,1,1\n", "records.csv:2:1: error: the column `kind`", 2},
        {PRODUCTS "gfx950,256,bf16,1,1\n", "in the column `k`", 2},
        {PRODUCTS, "it has no row", 2},
    };
    Fixture *fixture = *state;
    for (size_t i = 0; i < COUNT_OF(files); ++i) {
        fixture_write(fixture, "records.csv", files[i].rows);
        assert_says(fixture_run(fixture, files[i].status, BENCH_RECORDS " --roofline records.csv"),
                    files[i].says);
    }
}

static void our_ratio_is_printed_with_the_bias_of_its_band(void **state) {
    Fixture *fixture = *state;
    fixture_write(fixture, "records.csv",
                  PRODUCTS "gfx950,256,bf16,16,64,64,1000\ngfx950,256,bf16,2048,64,64,0.01\n");
    const char *said = fixture_run(fixture, 0, BENCH_RECORDS " records.csv");
    assert_says(said, "%  ahead\n  2048x64x64");
    assert_says(said, "%  behind\n  M to 128");
    const double ours = strtod(strstr(said, "1000.00") + strlen("1000.00"), NULL);
    fixture_write(fixture, "records.csv",
                  arena_format(&fixture->arena, PRODUCTS "gfx950,256,bf16,16,64,64,%g\n", ours));
    assert_says(fixture_run(fixture, 0, BENCH_RECORDS " records.csv"), "%  level");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fit_finds_a_slower_launch_and_ignores_what_is_held_out),
        cmocka_unit_test(modelled_times_are_compared_but_never_fitted),
        cmocka_unit_test(a_bad_list_is_refused_with_its_place),
        cmocka_unit_test(the_roofline_forbids_what_no_device_could_do),
        cmocka_unit_test(our_ratio_is_printed_with_the_bias_of_its_band),
    };
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
