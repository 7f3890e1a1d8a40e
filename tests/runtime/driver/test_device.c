/* Drivers are never unloaded, so these tests run in order: each loads one that outranks the last.
 */
#include "driver/device.h"
#include "fixture.h"

#include "base/files.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

static void assert_device(ckrt_api api, const char *path, int ordinal, const char *arch,
                          uint32_t cus) {
    ckrt_device device;
    assert_ok(ckrt_device_open(api, path, ordinal, &device));
    assert_string_equal(device.arch, arch);
    assert_string_equal(device.name, ordinal == 0 ? "Mock 0" : "Mock 1");
    assert_int_equal(device.cus, cus);
    assert_false(device.simulated);
    ckrt_device_close(&device);
}

static bool finds_rocm6(void) {
    ckrt_device device;
    assert_ok(ckrt_device_open(CKRT_API_HIP, NULL, 0, &device));
    assert_string_equal(device.name, "Mock 0");
    bool found = ckrt_device_symbol(&device, "hipGetDevicePropertiesR0600") != NULL;
    ckrt_device_close(&device);
    return found;
}

static void a_loaded_driver_beats_another_vendors(void **state) {
    Fixture *fixture = *state;
    assert_int_equal(files_make_folders(fixture_path(fixture, "rocm/lib")), 0);
    assert_int_equal(symlink(MOCK_ROCM5, fixture_path(fixture, "rocm/lib/libamdhip64.so.7")), 0);
    setenv("ROCM_PATH", fixture_path(fixture, "rocm"), 1);
    mock_load(MOCK_CUDA);
    assert_device(CKRT_API_ANY, NULL, 1, "sm_90a", 132);
}

static void finds_the_driver_under_rocm_path(void **state) {
    Fixture *fixture = *state;
    assert_int_equal(files_make_folders(fixture_path(fixture, "rocm/lib")), 0);
    assert_int_equal(symlink(MOCK_ROCM5, fixture_path(fixture, "rocm/lib/libamdhip64.so.5")), 0);
    setenv("ROCM_PATH", fixture_path(fixture, "rocm"), 1);
    assert_false(finds_rocm6());
}

static void a_loaded_driver_beats_one_that_is_only_installed(void **state) {
    Fixture *fixture = *state;
    assert_int_equal(files_make_folders(fixture_path(fixture, "rocm/lib")), 0);
    assert_int_equal(symlink(MOCK_ROCM5, fixture_path(fixture, "rocm/lib/libamdhip64.so.7")), 0);
    setenv("ROCM_PATH", fixture_path(fixture, "rocm"), 1);
    mock_load(MOCK_ROCM6);
    assert_true(finds_rocm6());
}

static void the_environment_beats_a_loaded_driver(void **state) {
    (void)state;
    setenv("CKRT_DRIVER", MOCK_ROCM5, 1);
    assert_false(finds_rocm6());
    assert_device(CKRT_API_ANY, MOCK_CUDA, 1, "sm_90a", 132);
}

static void a_linked_driver_is_found_under_any_name(void **state) {
    (void)state;
    assert_non_null(dlopen(MOCK_ROCM5, RTLD_NOW | RTLD_GLOBAL));
    assert_false(finds_rocm6());
}

static void describes_each_kind_of_device(void **state) {
    (void)state;
    assert_device(CKRT_API_ANY, MOCK_ROCM5, 0, "gfx90a", 104);
    assert_device(CKRT_API_HIP, MOCK_ROCM6, 1, "gfx942", 304);
    assert_device(CKRT_API_CUDA, MOCK_CUDA, 0, "sm_86", 84);
    assert_int_equal(mock_load(MOCK_CUDA).state->contexts, 0);
}

static void failures_say_what_was_tried(void **state) {
    ckrt_device device;
    const ckrt_status none = CKRT_NO_DEVICE;
    assert_refused(ckrt_device_open(CKRT_API_ANY, fixture_path(*state, "no.so"), 0, &device), none,
                   "no.so");
    assert_refused(ckrt_device_open(CKRT_API_ANY, "libm.so.6", 0, &device), none,
                   "is not a HIP or CUDA driver");
    assert_refused(ckrt_device_open(CKRT_API_CUDA, MOCK_ROCM6, 0, &device), none,
                   "is not a CUDA driver");
    assert_refused(ckrt_device_open(CKRT_API_ANY, NULL, 2, &device), none,
                   "there is no device 2 among its 2; CUDA (");
    assert_refused(ckrt_device_open(CKRT_API_ANY, NULL, -1, &device), CKRT_BAD_ARGUMENT,
                   "device is -1");
    ckrt_device_close(&device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_loaded_driver_beats_another_vendors),
        FIXTURE_TEST(finds_the_driver_under_rocm_path),
        FIXTURE_TEST(a_loaded_driver_beats_one_that_is_only_installed),
        FIXTURE_TEST(the_environment_beats_a_loaded_driver),
        FIXTURE_TEST(a_linked_driver_is_found_under_any_name),
        FIXTURE_TEST(describes_each_kind_of_device),
        FIXTURE_TEST(failures_say_what_was_tried),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
