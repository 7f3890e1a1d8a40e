/* Many sizes in few words. A range takes the place of a long list, and holds all of its sizes. */
#ifndef IMPORT_EXTENTS_H
#define IMPORT_EXTENTS_H

#include "base/map.h"
#include "base/text.h"
#include "config/ranges.h"

enum { EXTENTS_MOST_LISTED = 3, SHAPES_MOST_LISTED = 200 };

/* Starts as {0}. */
typedef struct Extents {
    Range hull; /* It is the least range that holds them all. */
    int64_t listed[EXTENTS_MOST_LISTED];
    size_t count; /* Past EXTENTS_MOST_LISTED, only `hull` counts. */
} Extents;

/* Starts as {0}. */
typedef struct ShapeSet {
    struct ShapeEntry **entries; /* one for each N and K */
    size_t count;
    Map known;
} ShapeSet;

static inline Range extent_of(int64_t size) {
    return (Range){size, size, 1};
}

void extents_add(Extents *extents, Range range);
void shapes_add(Arena *arena, ShapeSet *shapes, Range m, int64_t n, int64_t k);

/* Each adds a key's line, unless the set is empty. */
void extents_spell(Arena *arena, Text *out, int word, const Extents *extents);
void shapes_spell(Arena *arena, Text *out, const ShapeSet *shapes);

#endif
