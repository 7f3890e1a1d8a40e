/* The arena, the growing string and the map. */
#include "base/map.h"
#include "heard.h"

static void allocations_are_zeroed_aligned_and_apart(void **state) {
    enum { COUNT = 300 };
    unsigned char *blocks[COUNT];
    size_t sizes[COUNT];
    uint64_t seed = 1;
    Arena *arena = &(Arena){0};
    (void)state;
    for (int round = 0; round < 2; ++round) {
        for (size_t i = 0; i < COUNT; ++i) {
            sizes[i] = i == 7 ? (size_t)3 << 20 : 1 + pick_below(&seed, 5000);
            blocks[i] = arena_alloc(arena, sizes[i], 1);
            assert_int_equal((uintptr_t)blocks[i] % _Alignof(max_align_t), 0);
            assert_int_equal(blocks[i][0] | blocks[i][sizes[i] - 1], 0);
            memset(blocks[i], (int)(i % 255 + 1), sizes[i]);
        }
        for (size_t i = 0; i < COUNT; ++i) {
            assert_int_equal(blocks[i][0], i % 255 + 1);
            assert_int_equal(blocks[i][sizes[i] - 1], i % 255 + 1);
        }
        arena_reset(arena);
    }
    arena_free(arena);
}

static void a_growing_array_keeps_its_items(void **state) {
    size_t *items = NULL;
    size_t count = 0;
    for (size_t i = 0; i < 5000; ++i) {
        ARENA_PUSH(arena_of(state), items, count, 3 * i);
    }
    for (size_t i = 0; i < count; ++i) {
        assert_int_equal(items[i], 3 * i);
    }
}

static void formatting_is_right_at_every_length(void **state) {
    Arena *arena = arena_of(state);
    for (size_t size = 0; size < 600; ++size) {
        const char *wanted = repeated(arena, "x", size + 1);
        assert_string_equal(arena_format(arena, "x%s", wanted + 1), wanted);
        Text text = {0};
        text_add_char(&text, 'x');
        text_format(&text, "%s", wanted + 1);
        assert_int_equal(text.size, size + 1);
        assert_string_equal(text_finish(&text, arena), wanted);
        assert_string_equal(text_string(&text), "");
    }
}

static void a_map_keeps_the_first_value_of_each_key(void **state) {
    enum { COUNT = 3000 };
    static const char values[COUNT];
    Arena *arena = arena_of(state);
    Map map = {0};
    assert_null(map_get(&map, "0"));
    for (int i = 0; i < COUNT; ++i) {
        assert_null(map_add(&map, arena, arena_format(arena, "%d", i), &values[i]));
    }
    for (int i = 0; i < COUNT; ++i) {
        assert_ptr_equal(map_add(&map, arena, arena_format(arena, "%d", i), "other"), &values[i]);
        assert_ptr_equal(map_get(&map, arena_format(arena, "%d", i)), &values[i]);
        assert_null(map_get(&map, arena_format(arena, "%d ", i)));
    }
    assert_int_equal(map.count, COUNT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(allocations_are_zeroed_aligned_and_apart),
        FIXTURE_TEST(a_growing_array_keeps_its_items),
        FIXTURE_TEST(formatting_is_right_at_every_length),
        FIXTURE_TEST(a_map_keeps_the_first_value_of_each_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
