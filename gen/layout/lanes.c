#include "layout/lanes.h"

void digits_append(Digits *digits, Digit digit) {
    if (digit.size == 1) {
        return;
    }
    if (digits->count > 0) {
        Digit *last = &digits->digits[digits->count - 1];
        if (digit.row_step == last->row_step * last->size &&
            digit.column_step == last->column_step * last->size) {
            last->size *= digit.size;
            return;
        }
    }
    digits->digits[digits->count++] = digit;
}

int digits_size(const Digits *digits) {
    int size = 1;
    for (int i = 0; i < digits->count; ++i) {
        size *= digits->digits[i].size;
    }
    return size;
}

static void advance(Position *position, const Digits *digits, int index) {
    for (int i = 0; i < digits->count; ++i) {
        const Digit *digit = &digits->digits[i];
        position->row += index % digit->size * digit->row_step;
        position->column += index % digit->size * digit->column_step;
        index /= digit->size;
    }
}

Position lane_map_at(const LaneMap *map, int lane, int element) {
    Position position = {0};
    advance(&position, &map->lane, lane);
    advance(&position, &map->element, element);
    return position;
}

static void transpose(Digits *digits) {
    for (int i = 0; i < digits->count; ++i) {
        const Digit digit = digits->digits[i];
        digits->digits[i] = (Digit){digit.size, digit.column_step, digit.row_step};
    }
}

LaneMap lane_map_transposed(LaneMap map) {
    transpose(&map.lane);
    transpose(&map.element);
    return map;
}

int lane_map_run(const LaneMap *map) {
    const Digit *lowest = &map->element.digits[0];
    return map->element.count > 0 && lowest->column_step == 1 ? lowest->size : 1;
}
