#include "device/fit.h"

#include "device/format.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef enum Misfit {
    MISFIT_NONE,
    MISFIT_INTEGER,
    MISFIT_POWER,
    MISFIT_SPECIAL,
    MISFIT_OVERFLOW,
    MISFIT_VANISHES,
    MISFIT_ROUNDED,
} Misfit;

/* Half of a value rounds to the same digits, and cannot saturate where the value is near the
 * type's largest. */
static bool overflows(const ElementType *type, double value) {
    const double largest = format_largest(type);
    return fabs(value) > largest && fabs(format_round(type, value / 2)) > largest / 2;
}

static Misfit find_misfit(const ElementType *type, FitRole role, double value) {
    const double held = format_round(type, value);
    if (held == value || (isnan(held) && isnan(value))) {
        return MISFIT_NONE;
    }
    if (!type->exponent_bits) {
        return MISFIT_INTEGER;
    }
    if (type->id == TYPE_E8M0) {
        return MISFIT_POWER;
    }
    if (!isfinite(value)) {
        return MISFIT_SPECIAL;
    }
    if (overflows(type, value)) {
        return MISFIT_OVERFLOW;
    }
    if (role == FIT_EXACT && value == floor(value) && fabs(value) <= 0x1p31) {
        return MISFIT_ROUNDED;
    }
    return role != FIT_ELEMENT && held == 0 ? MISFIT_VANISHES : MISFIT_NONE;
}

const char *fit_fault(Arena *arena, const ElementType *type, FitRole role, double value) {
    switch (find_misfit(type, role, value)) {
    case MISFIT_INTEGER:
        return arena_format(arena, "%s holds whole numbers from %.0f to %.0f", type->name,
                            -format_largest(type) - 1, format_largest(type));
    case MISFIT_POWER:
        return "an mx scale is a power of two, from 2^-127 to 2^127";
    case MISFIT_SPECIAL:
        return arena_format(arena, "%s has no %s", type->name, isnan(value) ? "NaN" : "infinity");
    case MISFIT_OVERFLOW:
        return arena_format(arena, "the largest %s is %g", type->name, format_largest(type));
    case MISFIT_VANISHES:
        return arena_format(arena, "%s would round it to 0", type->name);
    case MISFIT_ROUNDED:
        return arena_format(arena, "%s would round it to %.0f, and C holds exact integers",
                            type->name, format_round(type, value));
    default:
        return NULL;
    }
}

static const char *spell_index(Arena *arena, const NpyArray *array, int64_t position) {
    Text text = {0};
    for (int axis = 0; axis < array->rank; ++axis) {
        text_format(&text, "%s%" PRId64, axis ? ", " : "[",
                    position / array->strides[axis] % array->shape[axis]);
    }
    text_add(&text, array->rank ? "]" : "");
    return text_finish(&text, arena);
}

/* With too few digits, a value could look like one that fits. */
static const char *spell_value(Arena *arena, double value) {
    const char *brief = arena_format(arena, "%.15g", value);
    return strtod(brief, NULL) == value ? brief : arena_format(arena, "%.17g", value);
}

bool fit_check_array(Arena *arena, const char *path, const char *name, const NpyArray *array,
                     const ElementType *type, FitRole role, Diagnostics *diag) {
    uint64_t size = 1;
    for (int axis = 0; axis < array->rank; ++axis) {
        size *= (uint64_t)array->shape[axis];
    }
    int64_t first = 0;
    int64_t count = 0;
    for (int64_t position = (int64_t)size; position-- > 0;) {
        if (find_misfit(type, role, npy_value(array, position)) != MISFIT_NONE) {
            first = position;
            ++count;
        }
    }
    if (count == 0) {
        return true;
    }
    const double value = npy_value(array, first);
    diag_error(diag, NOWHERE, "%s: %s%s is %s, but %s%s", path, name,
               spell_index(arena, array, first), spell_value(arena, value),
               fit_fault(arena, type, role, value),
               count > 1 ? arena_format(arena, "; %" PRId64 " elements do not fit", count) : "");
    if (type->id == TYPE_I4 && value >= 8 && value <= 15) {
        diag_note(diag, NOWHERE,
                  "if the weights run from 0 to 15, subtract 8 from them and from any zero points");
    }
    return false;
}
