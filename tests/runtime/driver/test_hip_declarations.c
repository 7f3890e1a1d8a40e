/* Our declarations against HIP's own headers. A wrong type stops this file from compiling. */
#include "driver/hip_api.h"
#include "fixture.h"
#include "jit/rtc_api.h"

#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define SAME_CALL(Result, name, parameters) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(&name), Result(*) parameters), #name);
#define SAME_RTC_CALL(Result, member, hip, cuda, parameters) SAME_CALL(Result, hip, parameters)
/* NOLINTEND(bugprone-macro-parentheses) */

CKRT_HIP_CALLS(SAME_CALL)
SAME_CALL(unsigned, hipGetDeviceProperties, (hipDeviceProp_t *, int))

/* Releases differ in whether a list of strings is const, which a call cannot tell. */
typedef __typeof__(_Generic(&hiprtcCompileProgram,
                       unsigned (*)(hiprtcProgram, int, const char **): (const char **)0,
                       default: (const char *const *)0)) Strings;
CKRT_RTC_CALLS(SAME_RTC_CALL, hiprtcProgram, Strings)

static void constants_match(void **state) {
    (void)state;
    assert_true(hipSuccess == 0 && HIPRTC_SUCCESS == 0);
    assert_int_equal((uintptr_t)HIP_LAUNCH_PARAM_BUFFER_POINTER, CKRT_HIP_PARAM_BUFFER);
    assert_int_equal((uintptr_t)HIP_LAUNCH_PARAM_BUFFER_SIZE, CKRT_HIP_PARAM_SIZE);
    assert_int_equal((uintptr_t)HIP_LAUNCH_PARAM_END, CKRT_HIP_PARAM_END);
}

static void properties_match(void **state) {
    (void)state;
    const bool new_layout = HIP_VERSION_MAJOR >= 6;
    assert_true(sizeof(hipDeviceProp_t) <= CKRT_HIP_PROPERTIES_BYTES);
    assert_int_equal(offsetof(hipDeviceProp_t, name), 0);
    assert_int_equal(offsetof(hipDeviceProp_t, multiProcessorCount),
                     new_layout ? CKRT_HIP6_CUS_OFFSET : CKRT_HIP5_CUS_OFFSET);
    assert_int_equal(offsetof(hipDeviceProp_t, gcnArchName),
                     new_layout ? CKRT_HIP6_ARCH_OFFSET : CKRT_HIP5_ARCH_OFFSET);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_match),
        cmocka_unit_test(properties_match),
    };
    print_message("HIP %d.%d\n", HIP_VERSION_MAJOR, HIP_VERSION_MINOR);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
