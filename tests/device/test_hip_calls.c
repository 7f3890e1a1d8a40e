#include "device/driver.h"
#include "same_call.h"
#include "support.h"

#include <hip/hip_runtime_api.h>

static void the_rows_match_the_header(void **state) {
    (void)state;
#define CHECK(name, optional, hip, cuda, parameters) SAME_CALL(hip, int, parameters)
    DRIVER_CALLS(CHECK)
    assert_int_equal(DRIVER_OUT_OF_MEMORY, hipErrorOutOfMemory);
    assert_int_equal(DRIVER_NOT_READY, hipErrorNotReady);
    assert_int_equal(DRIVER_CAPTURE_RELAXED, hipStreamCaptureModeRelaxed);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_rows_match_the_header)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
