/* A layout says which element of a matrix each wave, lane and register holds.
 *
 * It maps three indices to up to three coordinates. Each index is written in mixed radix, and each
 * of its digits moves along one axis. Take the 16x16 accumulators of an MFMA, in three waves that
 * stand side by side:
 *
 *     element: {4, AXIS_ROW, 1}                         row    = element + lane / 16 * 4
 *     lane:    {16, AXIS_COLUMN, 1}, {4, AXIS_ROW, 4}   column = lane % 16 + wave * 16
 *     wave:    {3, AXIS_COLUMN, 16}
 *
 * Element 2 of lane 21 in wave 1 is thus at row 6 and column 21. The inverse is a layout too, from
 * the matrix to the hardware:
 *
 *     row:     {4, AXIS_ELEMENT, 1}, {4, AXIS_LANE, 16}   element = row % 4
 *     column:  {16, AXIS_LANE, 1}, {3, AXIS_WAVE, 1}      lane    = row / 4 * 16 + column % 16
 *
 * A vector with a value for each row is broadcast along the columns, whose digits get a step of 0:
 * sixteen lanes then hold the same value. If the layout V says where such a vector was loaded, the
 * composition of V's inverse with that broadcast says from which lane and register each accumulator
 * gets its value.
 *
 * The idea is that of Triton's LinearLayout, but a digit may have any size. */
#ifndef LAYOUT_LAYOUT_H
#define LAYOUT_LAYOUT_H

#include <stdbool.h>

enum { AXES = 3, MAX_DIGITS = 6 };

/* The axes of the hardware, and those of a matrix. */
typedef enum Axis {
    AXIS_ELEMENT = 0, /* It counts from the lowest bits of a lane's first register. */
    AXIS_LANE = 1,
    AXIS_WAVE = 2,
    AXIS_ROW = 0,
    AXIS_COLUMN = 1,
} Axis;

typedef union Point {
    int at[AXES];
    struct {
        int element, lane, wave;
    };
    struct {
        int row, column;
    };
} Point;

/* A digit takes `size` values, which lie `step` apart along an axis. A step of 0 broadcasts. */
typedef struct Digit {
    int size;
    Axis axis;
    int step;
} Digit;

/* The digits of one index, the lowest first. With none, the index is always 0. */
typedef struct Digits {
    int count;
    Digit digits[MAX_DIGITS];
} Digits;

typedef union Layout {
    Digits indices[AXES];
    struct {
        Digits element, lane, wave;
    };
    struct {
        Digits row, column;
    };
} Layout;

/* Adds a highest digit. One of size 1 is dropped, and one that continues the last is merged with
 * it, so that a map has only one spelling. Returns false if there is no room. */
static inline bool digits_append(Digits *digits, Digit digit) {
    if (digit.size == 1) {
        return true;
    }
    digit.axis = digit.step == 0 ? AXIS_ROW : digit.axis;
    if (digits->count > 0) {
        Digit *last = &digits->digits[digits->count - 1];
        if (digit.axis == last->axis && digit.step == last->step * last->size) {
            last->size *= digit.size;
            return true;
        }
    }
    if (digits->count == MAX_DIGITS) {
        return false;
    }
    digits->digits[digits->count++] = digit;
    return true;
}

/* Appends the digits by which `from` maps the `size` first multiples of `step`. Returns false if
 * those are beyond its end, or cut across its digits. */
bool digits_append_slice(Digits *digits, const Digits *from, int step, int size);

/* Counts the values that the index takes. */
static inline int digits_size(const Digits *digits) {
    int size = 1;
    for (int i = 0; i < digits->count; ++i) {
        size *= digits->digits[i].size;
    }
    return size;
}

/* Counts the different coordinates along an axis that the index gives. */
int digits_size_along(const Digits *digits, Axis axis);

/* Returns how far the index reaches along an axis: the largest size times step, or 1. */
int digits_span(const Digits *digits, Axis axis);

/* Multiplies the steps along an axis by a fraction, which must leave them whole. */
void digits_scale(Digits *digits, Axis axis, int numerator, int denominator);

Point layout_at(const Layout *layout, Point point);

/* Makes the layout that maps x to outer(inner(x)). Returns false if digits cannot express that, as
 * when `inner` counts in threes what `outer` counts in twos. */
bool layout_compose(const Layout *outer, const Layout *inner, Layout *result);

/* Makes the layout that finds the first holder of each element. Returns false unless the digits
 * that do not broadcast fill a rectangle exactly once. */
bool layout_invert(const Layout *layout, Layout *result);

/* Gives each holder the element at coordinate 0 of an axis, in place of its own. */
Layout layout_broadcast(Layout layout, Axis axis);

/* Leaves out the elements that a lane holds more than once. */
Layout layout_distinct(Layout layout);

Layout layout_transposed(Layout layout);

/* Permutes the columns, so that those of a lane are neighbours, and then those of a wave. */
Layout layout_compact_columns(Layout layout);

/* Reorders a lane's elements: first a vector, then the other rows, and then the other columns. */
Layout layout_vectorized(Layout layout);

/* Counts the first elements of a lane that are neighbours in a row. */
static inline int layout_vector(const Layout *layout) {
    const Digit *lowest = &layout->element.digits[0];
    const bool adjacent =
        layout->element.count > 0 && lowest->axis == AXIS_COLUMN && lowest->step == 1;
    return adjacent ? lowest->size : 1;
}

#endif
