/* Our declarations against CUDA's own headers. A wrong type stops this file from compiling. */
#include "driver/backend.h"
#include "fixture.h"
#include "jit/rtc_api.h"

#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define SAME_CALL(Result, name, parameters) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(&name), Result(*) parameters), #name);
#define SAME_RTC_CALL(Result, member, hip, cuda, parameters) SAME_CALL(Result, cuda, parameters)
/* NOLINTEND(bugprone-macro-parentheses) */

CKRT_CUDA_CALLS(SAME_CALL)
CKRT_RTC_CALLS(SAME_RTC_CALL, nvrtcProgram, const char *const *)
CKRT_PTX_CALLS(SAME_RTC_CALL, nvrtcProgram)

#define SAME_PLACE(Ours, ours, Theirs, theirs)                           \
    _Static_assert(sizeof(Ours) == sizeof(Theirs) &&                     \
                       offsetof(Ours, ours) == offsetof(Theirs, theirs), \
                   #ours);

SAME_PLACE(ckrt_cuda_attribute, value, CUlaunchAttribute,
           value.programmaticStreamSerializationAllowed)
SAME_PLACE(ckrt_cuda_launch, block, CUlaunchConfig, blockDimX)
SAME_PLACE(ckrt_cuda_launch, lds_bytes, CUlaunchConfig, sharedMemBytes)
SAME_PLACE(ckrt_cuda_launch, stream, CUlaunchConfig, hStream)
SAME_PLACE(ckrt_cuda_launch, attributes, CUlaunchConfig, attrs)
SAME_PLACE(ckrt_cuda_launch, attribute_count, CUlaunchConfig, numAttrs)

static void constants_match(void **state) {
    (void)state;
#define SAME_CONSTANT(name, value) assert_int_equal(name, value);
    CKRT_CUDA_CONSTANTS(SAME_CONSTANT)
    assert_true(CUDA_SUCCESS == 0 && NVRTC_SUCCESS == 0);
    assert_int_equal(sizeof(CUtensorMap), CKRT_TENSOR_MAP_BYTES);
}

/* cuda.h renames a call to NAME_v2 with a macro, and the driver still exports the old one. */
static void no_call_has_a_newer_version(void **state) {
    (void)state;
#define SPELL(name) #name
#define NOT_RENAMED(Result, name, parameters) assert_string_equal(#name, SPELL(name));
    CKRT_CUDA_CALLS(NOT_RENAMED)
}

/* The toolkit's stub exports all that the driver does, and fails every call. */
static void the_stub_driver_has_every_call(void **state) {
    (void)state;
    if (dlopen(CUDA_STUB, RTLD_LAZY) == NULL) {
        print_message("skipped: %s\n", dlerror());
        skip();
    }
    ckrt_device device;
    assert_refused(ckrt_device_open(CKRT_API_ANY, CUDA_STUB, 0, &device), CKRT_NO_DEVICE,
                   "cuInit failed with error 34");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_match),
        cmocka_unit_test(no_call_has_a_newer_version),
        cmocka_unit_test(the_stub_driver_has_every_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
