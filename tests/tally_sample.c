/* A case of each outcome, for test_tally.py. With an argument, one of them fails. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

static void takes_no_argument(void **state) {
    assert_null(*state);
}

static void needs_a_device(void **state) {
    (void)state;
    print_message("skipped: there is none\n");
    skip();
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(needs_a_device),
        cmocka_unit_test(takes_no_argument),
        cmocka_unit_test_prestate(takes_no_argument, argc > 1 ? argv[1] : NULL),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
