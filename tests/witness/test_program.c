/* A program built by hipcc runs unchanged, with cksim in place of libamdhip64. */
#include "support.h"

#include <stdlib.h>

#define SPOKEN \
    "a kernel, in a format that needs more than one packet: -2 | 2.50|  ff|1099511627776|z|100%\n"

static void runs_unchanged(void **state) {
    Fixture *fixture = *state;
    if (!*HIPCC) {
        print_message("no hipcc\n");
        skip();
    }
    fixture_run(fixture, 0, "'%s' -O2 --offload-arch=gfx908 --offload-arch=gfx90a '%s' -o user",
                HIPCC, witness_program(fixture, "user.hip"));
    /* An instrumented cksim needs its sanitiser's library to be loaded first. */
    const char *start =
        "LD_PRELOAD=$(ldd '" STAND_INS "/libamdhip64.so' | awk '/lib[at]san/ "
        "{ print $3 }') ASAN_OPTIONS=detect_leaks=0 LD_LIBRARY_PATH='" STAND_INS "'";
    assert_int_equal(unsetenv("CKSIM_ARCH"), 0);
    assert_string_equal(fixture_run(fixture, 0, "%s ./user", start),
                        "gfx908:sramecc+:xnack-\n" SPOKEN SPOKEN "right\n");
    assert_string_equal(fixture_run(fixture, 0, "CKSIM_ARCH=gfx90a %s ./user", start),
                        "gfx90a:sramecc+:xnack-\n" SPOKEN SPOKEN "right\n");

    const char *said = fixture_run(fixture, 1, "%s ./user overrun", start);
    assert_says(said, "cksim: hipErrorIllegalAddress: access out of bounds");
    assert_says(said, "hipDeviceSynchronize()");
    assert_says(fixture_run(fixture, 1, "%s ./user assert", start), "`threadIdx.x < limit' failed");
    assert_says(fixture_run(fixture, 1, "CKSIM_ARCH=gfx950 CKSIM_VERBOSE=1 %s ./user", start),
                "the code is for gfx908, gfx90a, but the device is gfx950");
    assert_says(fixture_run(fixture, 0, "'%s' inspect user --kernel '*transpose*'", CKGEN_PROGRAM),
                "LDS        544 bytes");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(runs_unchanged)};
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
