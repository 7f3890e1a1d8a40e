/* The NumPy reader. Every element of an array that it accepts is read. */
#include "fuzz.h"

#include "device/npy.h"

static void read_elements(const NpyArray *array, int axis, int64_t position) {
    if (axis == array->rank) {
        npy_value(array, position);
        return;
    }
    for (int64_t i = 0; i < array->shape[axis]; ++i) {
        read_elements(array, axis + 1, position + i * array->strides[axis]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    NpyArray array;
    if (!npy_parse(&arena, data, size, &array)) {
        bool empty = false;
        for (int axis = 0; axis < array.rank; ++axis) {
            REQUIRE(array.shape[axis] >= 0);
            empty |= array.shape[axis] == 0;
        }
        npy_spell_shape(&arena, array.shape, array.rank);
        if (!empty) {
            read_elements(&array, 0, 0);
        }
    }
    arena_free(&arena);
    return 0;
}
