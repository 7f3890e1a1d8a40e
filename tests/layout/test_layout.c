/* The algebra of layouts, against brute force over drawn ones. */
#include "base/random.h"
#include "layout/layout.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

enum { DRAWS = 3000, MOST_FACTORS = 5, MOST_POINTS = 1024 };

static int draw(uint64_t *seed, int count) {
    return (int)(random_at(1, ++*seed) % (uint64_t)count);
}

/* The factors of a space's extents. Each belongs to an axis, and the earlier ones are the lower. */
typedef struct Space {
    int count;
    Digit factors[MOST_FACTORS];
} Space;

static Space draw_space(uint64_t *seed) {
    Space space = {.count = 1 + draw(seed, MOST_FACTORS)};
    for (int i = 0; i < space.count; ++i) {
        space.factors[i] = (Digit){.size = 2 + draw(seed, 3), .axis = (Axis)draw(seed, AXES)};
    }
    return space;
}

static void shuffle(uint64_t *seed, int *order, int count) {
    for (int i = 0; i < count; ++i) {
        const int j = draw(seed, i + 1);
        order[i] = j < i ? order[j] : i;
        order[j] = i;
    }
}

/* Draws a layout from a space onto a new one, which then takes its place. One factor in
 * `broadcasts` gets a step of 0. */
static Layout draw_layout(uint64_t *seed, Space *space, int axes, int broadcasts) {
    int order[MOST_FACTORS];
    shuffle(seed, order, space->count);
    Space image = {0};
    Digit digits[MOST_FACTORS];
    int extents[AXES] = {1, 1, 1};
    for (int i = 0; i < space->count; ++i) {
        Digit *digit = &digits[order[i]];
        *digit = (Digit){space->factors[order[i]].size, (Axis)draw(seed, axes), 0};
        if (draw(seed, broadcasts) != 0) {
            digit->step = extents[digit->axis];
            extents[digit->axis] *= digit->size;
            image.factors[image.count++] = *digit;
        }
    }
    Layout layout = {0};
    for (int i = 0; i < space->count; ++i) {
        assert_true(digits_append(&layout.indices[space->factors[i].axis], digits[i]));
    }
    *space = image;
    return layout;
}

static Layout draw_matrix_layout(uint64_t *seed) {
    Space space = draw_space(seed);
    return draw_layout(seed, &space, 2, 6);
}

static int point_count(const Layout *layout) {
    return digits_size(&layout->element) * digits_size(&layout->lane) * digits_size(&layout->wave);
}

static Point point_of(const Layout *layout, int number) {
    Point point;
    for (int index = 0; index < AXES; ++index) {
        point.at[index] = number % digits_size(&layout->indices[index]);
        number /= digits_size(&layout->indices[index]);
    }
    return point;
}

static Point image_of(const Layout *layout, int number) {
    return layout_at(layout, point_of(layout, number));
}

static bool same(Point one, Point other) {
    return memcmp(one.at, other.at, sizeof one.at) == 0;
}

/* Returns the first of `count` holders from `first` on that has this image, or -1. */
static int find_holder(const Layout *layout, int first, int count, Point image) {
    for (int number = first; number < first + count; ++number) {
        if (same(image_of(layout, number), image)) {
            return number;
        }
    }
    return -1;
}

static void assert_same_spelling(const Layout *one, const Layout *other) {
    for (int index = 0; index < AXES; ++index) {
        const Digits *digits = &one->indices[index];
        assert_int_equal(digits->count, other->indices[index].count);
        assert_memory_equal(digits->digits, other->indices[index].digits,
                            (size_t)digits->count * sizeof(Digit));
    }
}

static Layout composed(const Layout *outer, const Layout *inner) {
    Layout result;
    assert_true(layout_compose(outer, inner, &result));
    return result;
}

static void the_example_in_the_header_holds(void **state) {
    (void)state;
    const Layout layout = {.element = {1, {{4, AXIS_ROW, 1}}},
                           .lane = {2, {{16, AXIS_COLUMN, 1}, {4, AXIS_ROW, 4}}},
                           .wave = {1, {{3, AXIS_COLUMN, 16}}}};
    const Layout expected = {.row = {2, {{4, AXIS_ELEMENT, 1}, {4, AXIS_LANE, 16}}},
                             .column = {2, {{16, AXIS_LANE, 1}, {3, AXIS_WAVE, 1}}}};
    assert_true(same(layout_at(&layout, (Point){.element = 2, .lane = 21, .wave = 1}),
                     (Point){.at = {6, 21, 0}}));
    Layout inverse;
    assert_true(layout_invert(&layout, &inverse));
    assert_same_spelling(&inverse, &expected);
}

static void composition_is_associative(void **state) {
    (void)state;
    uint64_t seed = 0;
    for (int i = 0; i < DRAWS; ++i) {
        Space space = draw_space(&seed);
        const Layout f = draw_layout(&seed, &space, AXES, 8);
        const Layout g = draw_layout(&seed, &space, AXES, 8);
        const Layout h = draw_layout(&seed, &space, AXES, 8);
        const Layout gf = composed(&g, &f);
        const Layout hg = composed(&h, &g);
        const Layout left = composed(&hg, &f);
        const Layout right = composed(&h, &gf);
        assert_same_spelling(&left, &right);
        assert_int_equal(point_count(&left), point_count(&f));
        for (int number = 0; number < point_count(&f); ++number) {
            assert_true(
                same(image_of(&left, number), layout_at(&h, layout_at(&g, image_of(&f, number)))));
        }
    }
}

/* Its digits may overlap, leave gaps, or cut across those of another layout. */
static Layout draw_any_layout(uint64_t *seed) {
    Layout layout = {0};
    for (int i = draw(seed, 3); i >= 0; --i) {
        const int size = 2 + draw(seed, 3);
        const Axis axis = (Axis)draw(seed, 2);
        const Digit digit = {size, axis, draw(seed, 5)};
        digits_append(&layout.indices[draw(seed, AXES)], digit);
    }
    return layout;
}

static void a_composition_is_right_or_refused(void **state) {
    (void)state;
    uint64_t seed = 1U << 20;
    int accepted = 0;
    for (int i = 0; i < 10 * DRAWS; ++i) {
        const Layout outer = draw_matrix_layout(&seed);
        const Layout inner = draw_any_layout(&seed);
        Layout result;
        if (!layout_compose(&outer, &inner, &result)) {
            continue;
        }
        ++accepted;
        assert_int_equal(point_count(&result), point_count(&inner));
        for (int number = 0; number < point_count(&inner); ++number) {
            const Point middle = image_of(&inner, number);
            assert_true(middle.element < digits_size(&outer.element));
            assert_true(middle.lane < digits_size(&outer.lane));
            assert_true(same(image_of(&result, number), layout_at(&outer, middle)));
        }
    }
    assert_in_range(accepted, DRAWS / 2, 9 * DRAWS);
}

static void check_inverse(const Layout *layout, const Layout *inverse) {
    for (int number = 0; number < point_count(inverse); ++number) {
        assert_true(same(layout_at(layout, image_of(inverse, number)), point_of(inverse, number)));
    }
    for (int number = 0; number < point_count(layout); ++number) {
        const Point image = image_of(layout, number);
        const int first = find_holder(layout, 0, number + 1, image);
        assert_true(same(layout_at(inverse, image), point_of(layout, first)));
    }
}

static void an_inverse_finds_the_first_holder(void **state) {
    (void)state;
    uint64_t seed = 2U << 20;
    int refused = 0;
    for (int i = 0; i < DRAWS / 4; ++i) {
        Space space = draw_space(&seed);
        const Layout covering = draw_layout(&seed, &space, AXES, 5);
        const Layout any = draw_any_layout(&seed);
        Layout inverse;
        assert_true(layout_invert(&covering, &inverse));
        check_inverse(&covering, &inverse);
        if (layout_invert(&any, &inverse)) {
            check_inverse(&any, &inverse);
        } else {
            ++refused;
        }
    }
    assert_in_range(refused, 100, DRAWS / 4 - 50);
}

static void broadcasts_and_transposes_move_only_coordinates(void **state) {
    (void)state;
    uint64_t seed = 3U << 20;
    for (int i = 0; i < DRAWS; ++i) {
        const Layout layout = draw_matrix_layout(&seed);
        const Axis axis = (Axis)draw(&seed, 2);
        const Layout broadcast = layout_broadcast(layout, axis);
        const Layout transposed = layout_transposed(layout);
        for (int number = 0; number < point_count(&layout); ++number) {
            Point image = image_of(&layout, number);
            assert_true(
                same(image_of(&transposed, number), (Point){.at = {image.column, image.row, 0}}));
            image.at[axis] = 0;
            assert_true(same(image_of(&broadcast, number), image));
        }
    }
}

static void reordering_leaves_each_lane_its_elements(void **state) {
    (void)state;
    uint64_t seed = 4U << 20;
    for (int i = 0; i < DRAWS / 4; ++i) {
        const Layout layout = draw_matrix_layout(&seed);
        const Layout distinct = layout_distinct(layout);
        const Layout vectorized = layout_vectorized(layout);
        const int count = digits_size(&layout.element);
        const int kept = digits_size(&distinct.element);
        assert_int_equal(digits_size(&vectorized.element), count);
        assert_true(layout_vector(&vectorized) >= layout_vector(&layout));
        for (int number = 0; number < point_count(&layout); ++number) {
            const Point image = image_of(&layout, number);
            const int lane = number / count;
            assert_true(find_holder(&vectorized, lane * count, count, image) >= 0);
            const int own = find_holder(&distinct, lane * kept, kept, image);
            assert_true(own >= 0);
            assert_int_equal(find_holder(&distinct, own + 1, (lane + 1) * kept - own - 1, image),
                             -1);
        }
    }
}

static void compacting_permutes_the_columns(void **state) {
    (void)state;
    uint64_t seed = 5U << 20;
    for (int i = 0; i < DRAWS; ++i) {
        const Layout layout = draw_matrix_layout(&seed);
        const Layout compact = layout_compact_columns(layout);
        const int held = digits_size_along(&layout.element, AXIS_COLUMN);
        int forward[MOST_POINTS] = {0}; /* Each holds 1 + a column. */
        int backward[MOST_POINTS] = {0};
        for (int number = 0; number < point_count(&layout); ++number) {
            const Point from = image_of(&layout, number);
            const Point to = image_of(&compact, number);
            assert_int_equal(from.row, to.row);
            assert_true(!forward[from.column] || forward[from.column] == 1 + to.column);
            assert_true(!backward[to.column] || backward[to.column] == 1 + from.column);
            forward[from.column] = 1 + to.column;
            backward[to.column] = 1 + from.column;
            const int first = number - number % digits_size(&layout.element);
            assert_in_range(to.column - image_of(&compact, first).column, 0, held - 1);
        }
    }
}

static void a_full_index_takes_no_more_digits(void **state) {
    (void)state;
    Digits digits = {0};
    for (int i = 0; i < MAX_DIGITS; ++i) {
        assert_true(digits_append(&digits, (Digit){2, AXIS_ROW, 1}));
    }
    assert_false(digits_append(&digits, (Digit){2, AXIS_ROW, 1}));
    assert_int_equal(digits.count, MAX_DIGITS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_example_in_the_header_holds),
        cmocka_unit_test(composition_is_associative),
        cmocka_unit_test(a_composition_is_right_or_refused),
        cmocka_unit_test(an_inverse_finds_the_first_holder),
        cmocka_unit_test(broadcasts_and_transposes_move_only_coordinates),
        cmocka_unit_test(reordering_leaves_each_lane_its_elements),
        cmocka_unit_test(compacting_permutes_the_columns),
        cmocka_unit_test(a_full_index_takes_no_more_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
