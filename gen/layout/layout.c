#include "layout/layout.h"

static bool moves(const Digit *digit, Axis axis) {
    return digit->axis == axis && digit->step != 0 && digit->size > 1;
}

bool digits_append_slice(Digits *digits, const Digits *from, int step, int size) {
    if (step == 0) {
        return digits_append(digits, (Digit){size, AXIS_ROW, 0});
    }
    /* `step` counts in units of the present digit, and `size` is what is still to be covered. */
    for (int i = 0; i < from->count && size > 1; ++i) {
        const Digit *digit = &from->digits[i];
        if (step * size <= digit->size) {
            return digits_append(digits, (Digit){size, digit->axis, digit->step * step});
        }
        if (step % digit->size == 0) {
            step /= digit->size;
            continue;
        }
        const int taken = digit->size / step;
        if (taken * step != digit->size || size % taken != 0 ||
            !digits_append(digits, (Digit){taken, digit->axis, digit->step * step})) {
            return false;
        }
        size /= taken;
        step = 1;
    }
    return size == 1;
}

int digits_size_along(const Digits *digits, Axis axis) {
    int size = 1;
    for (int i = 0; i < digits->count; ++i) {
        size *= moves(&digits->digits[i], axis) ? digits->digits[i].size : 1;
    }
    return size;
}

int digits_span(const Digits *digits, Axis axis) {
    int span = 1;
    for (int i = 0; i < digits->count; ++i) {
        const Digit *digit = &digits->digits[i];
        if (moves(digit, axis) && digit->size * digit->step > span) {
            span = digit->size * digit->step;
        }
    }
    return span;
}

void digits_scale(Digits *digits, Axis axis, int numerator, int denominator) {
    for (int i = 0; i < digits->count; ++i) {
        Digit *digit = &digits->digits[i];
        if (digit->axis == axis) {
            digit->step = digit->step * numerator / denominator;
        }
    }
}

Point layout_at(const Layout *layout, Point point) {
    Point image = {0};
    for (int index = 0; index < AXES; ++index) {
        const Digits *digits = &layout->indices[index];
        for (int i = 0; i < digits->count; ++i) {
            const Digit *digit = &digits->digits[i];
            image.at[digit->axis] += point.at[index] % digit->size * digit->step;
            point.at[index] /= digit->size;
        }
    }
    return image;
}

/* Whether the sum of two digits along one axis may carry from one into the other. */
static bool may_carry(const Layout *layout) {
    const Digit *seen[AXES * MAX_DIGITS];
    int count = 0;
    for (int index = 0; index < AXES; ++index) {
        for (int i = 0; i < layout->indices[index].count; ++i) {
            const Digit *digit = &layout->indices[index].digits[i];
            for (int j = 0; j < count; ++j) {
                if (seen[j]->axis == digit->axis && seen[j]->step < digit->step * digit->size &&
                    digit->step < seen[j]->step * seen[j]->size) {
                    return true;
                }
            }
            seen[count++] = digit;
        }
    }
    return false;
}

bool layout_compose(const Layout *outer, const Layout *inner, Layout *result) {
    Layout composed = {0};
    for (int index = 0; index < AXES; ++index) {
        for (int i = 0; i < inner->indices[index].count; ++i) {
            const Digit *digit = &inner->indices[index].digits[i];
            if (!digits_append_slice(&composed.indices[index], &outer->indices[digit->axis],
                                     digit->step, digit->size)) {
                return false;
            }
        }
    }
    const bool exact = !may_carry(inner);
    *result = composed;
    return exact;
}

/* Finds the digit that has this step along an axis, and returns its inverse, or one of size 1. */
static Digit invert_digit(const Layout *layout, Axis axis, int step) {
    for (int index = 0; index < AXES; ++index) {
        int place = 1;
        for (int i = 0; i < layout->indices[index].count; ++i) {
            const Digit *digit = &layout->indices[index].digits[i];
            if (moves(digit, axis) && digit->step == step) {
                return (Digit){digit->size, (Axis)index, place};
            }
            place *= digit->size;
        }
    }
    return (Digit){.size = 1};
}

bool layout_invert(const Layout *layout, Layout *result) {
    Layout inverse = {0};
    for (Axis axis = 0; axis < (Axis)AXES; ++axis) {
        int extent = 1;
        for (int index = 0; index < AXES; ++index) {
            extent *= digits_size_along(&layout->indices[index], axis);
        }
        for (int covered = 1; covered < extent;) {
            const Digit digit = invert_digit(layout, axis, covered);
            if (digit.size == 1 || !digits_append(&inverse.indices[axis], digit)) {
                return false;
            }
            covered *= digit.size;
        }
    }
    *result = inverse;
    return true;
}

/* Appends the digits afresh, which merges those that have come to continue each other. */
static void merge(Digits *digits) {
    const int count = digits->count;
    digits->count = 0;
    for (int i = 0; i < count; ++i) {
        digits_append(digits, digits->digits[i]);
    }
}

Layout layout_broadcast(Layout layout, Axis axis) {
    for (int index = 0; index < AXES; ++index) {
        digits_scale(&layout.indices[index], axis, 0, 1);
        merge(&layout.indices[index]);
    }
    return layout;
}

Layout layout_distinct(Layout layout) {
    for (int i = 0; i < layout.element.count; ++i) {
        Digit *digit = &layout.element.digits[i];
        digit->size = digit->step == 0 ? 1 : digit->size;
    }
    merge(&layout.element);
    return layout;
}

Layout layout_transposed(Layout layout) {
    for (int index = 0; index < AXES; ++index) {
        for (int i = 0; i < layout.indices[index].count; ++i) {
            Digit *digit = &layout.indices[index].digits[i];
            digit->axis = moves(digit, AXIS_ROW) ? AXIS_COLUMN : AXIS_ROW;
        }
    }
    return layout;
}

Layout layout_compact_columns(Layout layout) {
    int step = 1;
    for (int index = 0; index < AXES; ++index) {
        for (int i = 0; i < layout.indices[index].count; ++i) {
            Digit *digit = &layout.indices[index].digits[i];
            if (moves(digit, AXIS_COLUMN)) {
                digit->step = step;
                step *= digit->size;
            }
        }
        merge(&layout.indices[index]);
    }
    return layout;
}

Layout layout_vectorized(Layout layout) {
    const Digits old = layout.element;
    int vector = 1;
    for (int i = 0; i < old.count; ++i) {
        const Digit *digit = &old.digits[i];
        vector *= digit->axis == AXIS_COLUMN && digit->step == vector ? digit->size : 1;
    }
    layout.element.count = 0;
    digits_append(&layout.element, (Digit){vector, AXIS_COLUMN, 1});
    for (Axis axis = AXIS_ROW; axis <= AXIS_COLUMN; ++axis) {
        for (int i = 0; i < old.count; ++i) {
            const Digit *digit = &old.digits[i];
            if (digit->axis == axis && (axis == AXIS_ROW || digit->step >= vector)) {
                digits_append(&layout.element, *digit);
            }
        }
    }
    return layout;
}
