#include "base/random.h"
#include "device/npy.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>

typedef struct File {
    const char *bytes;
    size_t size;
} File;

static File make_file(Arena *arena, int version, const char *header, const void *data,
                      size_t size) {
    const char length[4] = {(char)strlen(header)};
    Text text = {0};
    text_format(&text, "\x93NUMPY%c%c", version, 0);
    text_append(&text, length, version == 1 ? 2 : 4);
    text_add(&text, header);
    text_append(&text, data, size);
    const size_t total = text.size;
    return (File){text_finish(&text, arena), total};
}

static const char *header_of(Arena *arena, const char *descr, const char *order,
                             const char *shape) {
    return arena_format(arena, "{'descr': %s, 'fortran_order': %s, 'shape': %s, }  \n", descr,
                        order, shape);
}

static void reads_every_real_dtype(void **state) {
    Arena *arena = &((Fixture *)*state)->arena;
    const union {
        long double value;
        char bytes[16];
    } wide = {.value = -2.5L};
    const struct {
        const char *descr, *bytes;
        size_t size;
        double value;
    } items[] = {
        {"'|b1'", "\2", 1, 1},
        {"'|i1'", "\xfe", 1, -2},
        {"'|u1'", "\xfe", 1, 254},
        {"'<i2'", "\xfe\xff", 2, -2},
        {"'>i2'", "\xfe\xff", 2, -257},
        {"'>u4'", "\x80\0\0\1", 4, 0x1p31 + 1},
        {"'<i8'", "\0\0\0\0\0\0\0\x80", 8, -0x1p63},
        {"'<u8'", "\0\0\0\0\0\0\0\x80", 8, 0x1p63},
        {"'<f2'", "\0\xc1", 2, -2.5},
        {"'>f4'", "\xc0\x20\0\0", 4, -2.5},
        {"\"=f8\"", "\0\0\0\0\0\0\4\xc0", 8, -2.5},
        {"'<f16'", wide.bytes, 16, -2.5},
    };
    for (size_t i = 0; i < COUNT_OF(items); ++i) {
        const File file =
            make_file(arena, 1 + (int)i % 3, header_of(arena, items[i].descr, "False", "(1,)"),
                      items[i].bytes, items[i].size);
        NpyArray array;
        assert_null(npy_parse(arena, file.bytes, file.size, &array));
        assert_true(npy_value(&array, 0) == items[i].value);
    }
}

static void reads_both_orders(void **state) {
    Arena *arena = &((Fixture *)*state)->arena;
    for (int fortran = 0; fortran <= 1; ++fortran) {
        const File file =
            make_file(arena, 1, header_of(arena, "'|i1'", fortran ? "True" : "False", "(2L, 3L)"),
                      fortran ? "\1\4\2\5\3\6" : "\1\2\3\4\5\6", 6);
        NpyArray array;
        assert_null(npy_parse(arena, file.bytes, file.size, &array));
        assert_string_equal(npy_spell_shape(arena, array.shape, array.rank), "(2, 3)");
        for (int64_t i = 0; i < 6; ++i) {
            assert_true(npy_value(&array, i / 3 * array.strides[0] + i % 3 * array.strides[1]) ==
                        (double)i + 1);
        }
    }
}

static void says_what_is_wrong(void **state) {
    Arena *arena = &((Fixture *)*state)->arena;
    const struct {
        File file;
        const char *fault;
    } files[] = {
        {{"", 0}, "not a NumPy"},
        {{"PK\3\4", 4}, ".npz"},
        {{"\x93NUMPY\1\0\xff\0{", 11}, "ends inside its header"},
        {make_file(arena, 4, "{}", "", 0), "version 4"},
        {make_file(arena, 1, "{'descr': '<f4', 'shape': ()}", "1234", 4), "malformed"},
        {make_file(arena, 1, header_of(arena, "'<c8'", "False", "()"), "", 0), "dtype '<c8'"},
        {make_file(arena, 1, header_of(arena, "'|O'", "False", "()"), "", 0), "dtype '|O'"},
        {make_file(arena, 1, header_of(arena, "[('x', '<f4')]", "False", "()"), "", 0), "records"},
        {make_file(arena, 1, header_of(arena, "'<f4'", "False", "(-1,)"), "", 0), "malformed"},
        {make_file(arena, 1, header_of(arena, "'<f4'", "False", "(2, 3)"), "1234", 4),
         "(2, 3) needs 24 bytes of data, but it has 4"},
        {make_file(arena, 1, header_of(arena, "'<f4'", "False", "(4294967296, 4294967296)"), "", 0),
         "too large"},
    };
    for (size_t i = 0; i < COUNT_OF(files); ++i) {
        NpyArray array;
        assert_says(npy_parse(arena, files[i].file.bytes, files[i].file.size, &array),
                    files[i].fault);
    }
}

/* Each copy is exactly as long as it claims, so that a sanitiser sees any read past it. */
static void damaged_files_stay_in_bounds(void **state) {
    Arena *arena = &((Fixture *)*state)->arena;
    const File file =
        make_file(arena, 2, header_of(arena, "'<i2'", "True", "(2, 2)"), "12345678", 8);
    int accepted = 0;
    for (int64_t i = 0; i < 20000; ++i) {
        const size_t size = i % 2 ? file.size : 1 + (size_t)random_below(1, i, (int64_t)file.size);
        char *bytes = malloc(size);
        assert_non_null(bytes);
        memcpy(bytes, file.bytes, size);
        bytes[random_below(2, i, (int64_t)size)] = (char)random_below(3, i, 128);
        NpyArray array;
        if (!npy_parse(arena, bytes, size, &array)) {
            int64_t count = array.item_bytes;
            for (int axis = 0; axis < array.rank; ++axis) {
                count *= array.shape[axis];
            }
            assert_ptr_equal(array.data + count, bytes + size);
            ++accepted;
        }
        free(bytes);
    }
    assert_in_range(accepted, 100, 10000);
}

static void writes_the_header_that_numpy_does(void **state) {
    Arena *arena = &((Fixture *)*state)->arena;
    Text text = {0};
    npy_write_header(arena, type_get(TYPE_F32), (const int64_t[]){3, 5}, 2, &text);
    assert_int_equal(text.size, 128);
    assert_memory_equal(text.bytes, "\x93NUMPY\1\0v\0", 10);
    assert_string_equal(
        text_string(&text) + 10,
        arena_format(arena, "%-117s\n",
                     "{'descr': '<f4', 'fortran_order': False, 'shape': (3, 5), }"));
    text_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_real_dtype),
        cmocka_unit_test(reads_both_orders),
        cmocka_unit_test(says_what_is_wrong),
        cmocka_unit_test(damaged_files_stay_in_bounds),
        cmocka_unit_test(writes_the_header_that_numpy_does),
    };
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
