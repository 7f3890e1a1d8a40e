#include "base/random.h"
#include "device/format.h"
#include "support.h"

#include <math.h>
#include <string.h>

static const TypeId narrow_types[] = {TYPE_TF32, TYPE_F16,     TYPE_BF16, TYPE_I8,
                                      TYPE_I4,   TYPE_FP4,     TYPE_E4M3, TYPE_E4M3FNUZ,
                                      TYPE_E5M2, TYPE_E5M2FNUZ};

/* Between the codes of neighbouring values. */
static uint64_t code_step(const ElementType *type) {
    return type->id == TYPE_TF32 ? 1 << 13 : 1;
}

static bool same(double a, double b) {
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

/* From the formats' specifications. */
static void landmarks_have_their_codes(void **state) {
    (void)state;
    static const struct {
        TypeId type;
        uint64_t code;
        double value;
    } landmarks[] = {
        {TYPE_F64, 0xc004000000000000, -2.5},
        {TYPE_F32, 1, 0x1p-149},
        {TYPE_TF32, 0x3f802000, 1 + 0x1p-10},
        {TYPE_F16, 0x7bff, 65504},
        {TYPE_F16, 1, 0x1p-24},
        {TYPE_F16, 0xfc00, -INFINITY},
        {TYPE_F16, 0x7e00, NAN},
        {TYPE_BF16, 0x3f80, 1},
        {TYPE_BF16, 0x8000, -0.0},
        {TYPE_BF16, 0x7fc0, NAN},
        {TYPE_E4M3, 0x7e, 448},
        {TYPE_E4M3, 1, 0x1p-9},
        {TYPE_E4M3, 0x7f, NAN},
        {TYPE_E4M3FNUZ, 0x7f, 240},
        {TYPE_E4M3FNUZ, 1, 0x1p-10},
        {TYPE_E4M3FNUZ, 0x80, NAN},
        {TYPE_E5M2, 0x7b, 57344},
        {TYPE_E5M2, 0x7c, INFINITY},
        {TYPE_E5M2FNUZ, 0x7f, 57344},
        {TYPE_E5M2FNUZ, 1, 0x1p-17},
        {TYPE_FP4, 1, 0.5},
        {TYPE_FP4, 15, -6},
        {TYPE_I4, 8, -8},
        {TYPE_I8, 0xff, -1},
        {TYPE_I32, 0x80000000, -0x1p31},
    };
    for (size_t i = 0; i < COUNT_OF(landmarks); ++i) {
        const ElementType *type = type_get(landmarks[i].type);
        assert_true(same(format_decode(type, landmarks[i].code), landmarks[i].value));
        assert_int_equal(format_encode(type, landmarks[i].value), landmarks[i].code);
    }
}

static void every_code_survives_a_round_trip(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(narrow_types); ++i) {
        const ElementType *type = type_get(narrow_types[i]);
        for (uint64_t code = 0; code >> type->bits == 0; code += code_step(type)) {
            const double value = format_decode(type, code);
            assert_true(isnan(value) ? isnan(format_round(type, value))
                                     : format_encode(type, value) == code);
            unsigned char array[8] = {0};
            double loaded;
            format_put(type, array, 1, code);
            format_load(type, array, 1, 1, &loaded);
            assert_true(same(loaded, value));
            assert_int_equal(format_get(type, array, 0), 0);
        }
    }
}

static void every_midpoint_goes_to_the_even_neighbour(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(narrow_types); ++i) {
        const ElementType *type = type_get(narrow_types[i]);
        const uint64_t step = code_step(type);
        for (uint64_t code = 0; format_decode(type, code) < format_largest(type); code += step) {
            const double low = format_decode(type, code);
            const double high = format_decode(type, code + step);
            for (int sign = -1; sign <= 1; sign += 2) {
                const double middle = sign * (low + high) / 2;
                assert_true(format_round(type, middle) == sign * (code / step % 2 ? high : low));
                assert_true(format_round(type, nextafter(middle, 0)) == sign * low);
                assert_true(format_round(type, nextafter(middle, 2 * middle)) == sign * high);
            }
        }
    }
}

static void wide_floats_overflow_and_the_rest_saturate(void **state) {
    (void)state;
    assert_true(format_round(type_get(TYPE_F16), 65519.9) == 65504);
    assert_true(format_round(type_get(TYPE_F16), -65520) == -INFINITY);
    assert_true(format_round(type_get(TYPE_BF16), 1e300) == INFINITY);
    assert_true(format_round(type_get(TYPE_E4M3), INFINITY) == 448);
    assert_true(format_round(type_get(TYPE_E5M2), -1e9) == -57344);
    assert_true(format_round(type_get(TYPE_FP4), 7) == 6);
    assert_true(format_round(type_get(TYPE_I8), -300) == -128);
    assert_true(format_round(type_get(TYPE_I32), 1e300) == INT32_MAX);
    assert_int_equal(format_encode(type_get(TYPE_I8), NAN), 0);
    assert_int_equal(format_encode(type_get(TYPE_E4M3FNUZ), -1e-300), 0);
}

static void f32_agrees_with_the_host(void **state) {
    (void)state;
    const ElementType *type = type_get(TYPE_F32);
    for (int64_t i = 0; i < 200000; ++i) {
        const double value =
            ldexp((double)(int64_t)random_at(1, (uint64_t)i), (int)random_below(2, i, 280) - 220);
        const float rounded = (float)value;
        uint32_t code;
        double loaded;
        memcpy(&code, &rounded, sizeof code);
        format_load(type, &code, 0, 1, &loaded);
        assert_int_equal(format_encode(type, value), code);
        assert_true(format_decode(type, code) == rounded && loaded == rounded);
    }
}

static void a_run_of_nibbles_leaves_its_neighbours(void **state) {
    (void)state;
    static const uint64_t codes[] = {1, 2, 3, 4, 5};
    for (int first = 0; first < 3; ++first) {
        for (int count = 0; count <= (int)COUNT_OF(codes); ++count) {
            unsigned char bytes[] = {0xff, 0xff, 0xff, 0xff};
            format_store(type_get(TYPE_I4), bytes, first, count, codes);
            for (int i = 0; i < 2 * (int)sizeof bytes; ++i) {
                const bool inside = i >= first && i < first + count;
                assert_int_equal(bytes[i / 2] >> i % 2 * 4 & 15, inside ? codes[i - first] : 15);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(landmarks_have_their_codes),
        cmocka_unit_test(every_code_survives_a_round_trip),
        cmocka_unit_test(every_midpoint_goes_to_the_even_neighbour),
        cmocka_unit_test(wide_floats_overflow_and_the_rest_saturate),
        cmocka_unit_test(f32_agrees_with_the_host),
        cmocka_unit_test(a_run_of_nibbles_leaves_its_neighbours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
