/* Where the elements of a matrix sit in a wave's registers. */
#ifndef LAYOUT_LANES_H
#define LAYOUT_LANES_H

enum { MAX_DIGITS = 4 };

/* One digit of an index: it takes `size` values, and each moves this far in the matrix. */
typedef struct Digit {
    int size;
    int row_step;
    int column_step;
} Digit;

/* An index in mixed radix, lowest digit first. */
typedef struct Digits {
    int count;
    Digit digits[MAX_DIGITS];
} Digits;

/* An element's position is the sum of what its lane and its place in that lane contribute. */
typedef struct LaneMap {
    Digits lane;
    Digits element;
} LaneMap;

typedef struct Position {
    int row, column;
} Position;

/* Adds a highest digit. One of size 1 is dropped, and one that continues the last is merged. */
void digits_append(Digits *digits, Digit digit);
/* How many values the index takes. */
int digits_size(const Digits *digits);

Position lane_map_at(const LaneMap *map, int lane, int element);
LaneMap lane_map_transposed(LaneMap map);
/* How many neighbouring elements of a lane are neighbours in a row. */
int lane_map_run(const LaneMap *map);

#endif
