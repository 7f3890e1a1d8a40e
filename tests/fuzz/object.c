/* The three readers of code objects: ckrt's, ckgen's and cksim's. */
#include "fuzz.h"

#include "build/resources.h"
#include "object/module.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ckrt_object object = {0};
    if (ckrt_object_take(&object, data, size) == CKRT_OK) {
        Resources resources;
        REQUIRE(object.size <= size);
        build_read_resources(CKRT_API_HIP, &object, &resources);
    }
    ckrt_object_free(&object);

    sim_memory memory = {.lock = PTHREAD_MUTEX_INITIALIZER};
    sim_error error = {0};
    sim_module *module = sim_module_load(&memory, data, size, NULL, &error);
    REQUIRE(module || error.text[0]);
    if (module) {
        sim_module_free(module);
    }
    free((void *)memory.list.blocks);
    return 0;
}
