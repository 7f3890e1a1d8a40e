/* ckgen inspect, as a user runs it. */
#include "support.h"

#include <stdlib.h>
#include <string.h>

static const char *loops(Fixture *fixture, const char *arch, const char *flags) {
    return witness_compile(fixture, witness_program(fixture, "loops.hip"), arch,
                           arena_format(&fixture->arena, "-O2 %s", flags));
}

static int set_up(void **state) {
    return fixture_setup(state) || setenv("CKGEN", CKGEN_PROGRAM, 1);
}

static void counts_the_main_loop(void **state) {
    Fixture *fixture = *state;
    const char *said =
        fixture_run(fixture, 0, "$CKGEN inspect %s --json r.json", loops(fixture, "gfx942", ""));
    assert_says(said, "nested (gfx942)\n"
                      "  registers  100 vector, 16 accumulator, 47 scalar\n"
                      "  spills     0 vector, 0 scalar; 0 bytes of scratch a lane\n"
                      "  LDS        20000 bytes\n"
                      "  occupancy  3 x 256 threads a CU, or 3 waves a SIMD; limited by LDS\n");
    assert_says(said, "  main loop  19 instructions");
    assert_says(said, "         3   matrix\n"
                      "         2   LDS reads\n"
                      "         1   LDS writes\n"
                      "         2   global loads\n"
                      "         1   vector ALU\n"
                      "         1   accumulator moves\n"
                      "         1   scalar\n"
                      "         4   branches\n"
                      "         2   waits\n"
                      "         1   barriers\n"
                      "         1   no-ops and hints\n"
                      "        64   matrix cycles\n"
                      "      4.00   other instructions for each 16 matrix cycles\n"
                      "        48   matrix cycles, at least, from a global load to its wait\n");
    assert_says(said, "6 instructions, of which cksim cannot execute 1\n  main loop  none\n");
    assert_says(said, "scratch loads and stores");
    assert_says(said, "1 x 1024 threads a CU, or 4 waves a SIMD; limited by vector registers");
    assert_null(strstr(strstr(said, "spilling"), "spills     0"));

    const char *json = fixture_read(fixture, "r.json");
    assert_says(json, "\"format\": \"ckgen-inspect\",\n  \"version\": 1");
    assert_says(json, "\"others_per_16_matrix_cycles\": 4,");
    assert_says(json, "\"main_loop\": null");
}

static void counts_a_loop_of_rdna(void **state) {
    Fixture *fixture = *state;
    const char *said = fixture_run(fixture, 0, "$CKGEN inspect %s --kernel radeon --json r.json",
                                   loops(fixture, "gfx1201", ""));
    assert_says(said,
                "occupancy  7 x 128 threads a WGP, or 7 waves a SIMD; limited by vector registers");
    assert_says(said, "         2   matrix\n"
                      "         1   LDS reads\n"
                      "         1   global loads\n"
                      "         1   global stores and atomics\n"
                      "         1   vector ALU\n"
                      "         1   branches\n"
                      "         2   waits\n"
                      "         2   barriers\n"
                      "         1   no-ops and hints\n"
                      "        24   matrix cycles\n"
                      "      6.67   other instructions for each 16 matrix cycles\n"
                      "        24   matrix cycles, at least, from a global load to its wait\n"
                      "      5.00   other instructions for each matrix instruction\n");
    assert_null(strstr(said, "cannot execute"));
    assert_says(fixture_read(fixture, "r.json"), "\"others_per_matrix_instruction\": 5,");
}

static void reads_bundles_and_other_targets(void **state) {
    Fixture *fixture = *state;
    const char *path =
        loops(fixture, "gfx908", "--offload-arch=gfx1030 --gpu-bundle-output --offload-compress");
    const char *said = fixture_run(fixture, 0, "$CKGEN inspect %s", path);
    assert_says(said, "spilling (gfx908)");
    assert_says(strstr(said, "spilling (gfx1030)"), "occupancy  not known for gfx1030");
    said = fixture_run(fixture, 0, "$CKGEN inspect %s --arch gfx1030 --kernel 'spill*'", path);
    assert_says(said, "vector ALU");
    assert_null(strstr(said, "gfx908"));
    assert_says(fixture_run(fixture, 2, "$CKGEN inspect %s --kernel other", path),
                "leave none of the 2 kernels");
    fixture_run(fixture, 0, "head -c 2000 %s > cut.co", path);
    assert_says(fixture_run(fixture, 2, "$CKGEN inspect cut.co --json none.json"),
                "cut.co: the code object is truncated");
    fixture_run(fixture, 1, "test -e none.json");
}

static void refuses_what_is_no_code_object(void **state) {
    Fixture *fixture = *state;
    fixture_write(fixture, "empty.co", "");
    assert_says(fixture_run(fixture, 2, "$CKGEN inspect empty.co"),
                "neither an ELF code object nor");
    assert_says(fixture_run(fixture, 2, "$CKGEN inspect absent.co"), "cannot read absent.co");
    assert_says(fixture_run(fixture, 2, "$CKGEN inspect ."), "cannot read .");
    assert_says(fixture_run(fixture, 2, "$CKGEN inspect $CKGEN"), "not an AMDGPU code object");
    assert_says(fixture_run(fixture, 3, "CKGEN_SIM=./absent.so $CKGEN inspect empty.co"),
                "cannot load cksim");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_the_main_loop),
        cmocka_unit_test(counts_a_loop_of_rdna),
        cmocka_unit_test(reads_bundles_and_other_targets),
        cmocka_unit_test(refuses_what_is_no_code_object),
    };
    return cmocka_run_group_tests(tests, set_up, fixture_teardown);
}
