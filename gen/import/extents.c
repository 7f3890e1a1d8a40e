#include "import/extents.h"

#include "base/whole.h"
#include "config/keys.h"
#include "import/spell.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct ShapeEntry {
    Extents m;
    Range n, k;
} ShapeEntry;

static int64_t step_of(Range range) {
    return range.first == range.last ? 0 : range.step;
}

static Range hull_of(Range a, Range b) {
    const int64_t step =
        common_divisor(common_divisor(step_of(a), step_of(b)), imaxabs(a.first - b.first));
    return (Range){least(a.first, b.first), greatest(a.last, b.last), greatest(step, 1)};
}

void extents_add(Extents *extents, Range range) {
    extents->hull = extents->count ? hull_of(extents->hull, range) : range;
    if (step_of(range) || extents->count > EXTENTS_MOST_LISTED) {
        extents->count = EXTENTS_MOST_LISTED + 1;
        return;
    }
    for (size_t i = 0; i < extents->count; ++i) {
        if (extents->listed[i] == range.first) {
            return;
        }
    }
    size_t place = extents->count++;
    if (place < EXTENTS_MOST_LISTED) {
        for (; place > 0 && extents->listed[place - 1] > range.first; --place) {
            extents->listed[place] = extents->listed[place - 1];
        }
        extents->listed[place] = range.first;
    }
}

/* The entry under that pair of numbers, which grows to hold `n` and `k`. */
static ShapeEntry *entry_for(Arena *arena, ShapeSet *shapes, int64_t first, int64_t second, Range n,
                             Range k) {
    const char *key = arena_format(arena, "%" PRId64 "x%" PRId64, first, second);
    ShapeEntry *entry = (ShapeEntry *)map_get(&shapes->known, key);
    if (!entry) {
        entry = ARENA_NEW(arena, ShapeEntry, 1);
        *entry = (ShapeEntry){.n = n, .k = k};
        map_add(&shapes->known, arena, key, entry);
        ARENA_PUSH(arena, shapes->entries, shapes->count, entry);
    }
    entry->n = hull_of(entry->n, n);
    entry->k = hull_of(entry->k, k);
    return entry;
}

void shapes_add(Arena *arena, ShapeSet *shapes, Range m, int64_t n, int64_t k) {
    extents_add(&entry_for(arena, shapes, n, k, extent_of(n), extent_of(k))->m, m);
}

static int64_t magnitude(int64_t size) {
    return size < 4 ? 0 : 1 + magnitude(size / 4);
}

/* Joins the entries whose N and K lie between the same powers of four. */
static ShapeSet coarsen(Arena *arena, const ShapeSet *shapes) {
    ShapeSet coarse = {0};
    for (size_t i = 0; i < shapes->count; ++i) {
        const ShapeEntry *fine = shapes->entries[i];
        ShapeEntry *entry = entry_for(arena, &coarse, magnitude(fine->n.first),
                                      magnitude(fine->k.first), fine->n, fine->k);
        extents_add(&entry->m, fine->m.hull);
    }
    return coarse;
}

static size_t count_items(const Extents *extents) {
    return extents->count > EXTENTS_MOST_LISTED ? 1 : extents->count;
}

static const char *spell_range(Arena *arena, Range range) {
    const char *ends = step_of(range)
                           ? arena_format(arena, "%" PRId64 "..%" PRId64, range.first, range.last)
                           : arena_format(arena, "%" PRId64, range.first);
    return step_of(range) > 1 ? arena_format(arena, "%s step %" PRId64, ends, range.step) : ends;
}

static const char *item_of(Arena *arena, const Extents *extents, size_t index) {
    return spell_range(arena, extents->count > EXTENTS_MOST_LISTED
                                  ? extents->hull
                                  : extent_of(extents->listed[index]));
}

void extents_spell(Arena *arena, Text *out, int word, const Extents *extents) {
    for (size_t i = 0; i < count_items(extents); ++i) {
        spell_item(out, word, item_of(arena, extents, i), i, count_items(extents));
    }
}

static int compare_entries(const void *left, const void *right) {
    const ShapeEntry *a = *(ShapeEntry *const *)left;
    const ShapeEntry *b = *(ShapeEntry *const *)right;
    const int64_t difference =
        a->n.first != b->n.first ? a->n.first - b->n.first : a->k.first - b->k.first;
    return (difference > 0) - (difference < 0);
}

void shapes_spell(Arena *arena, Text *out, const ShapeSet *shapes) {
    const ShapeSet set = shapes->count > SHAPES_MOST_LISTED ? coarsen(arena, shapes) : *shapes;
    if (set.count > 1) {
        qsort((void *)set.entries, set.count, sizeof(ShapeEntry *), compare_entries);
    }
    size_t count = 0;
    for (size_t e = 0; e < set.count; ++e) {
        count += count_items(&set.entries[e]->m);
    }
    for (size_t e = 0, index = 0; e < set.count; ++e) {
        const ShapeEntry *entry = set.entries[e];
        for (size_t i = 0; i < count_items(&entry->m); ++i) {
            const char *item =
                arena_format(arena, "%s x %s x %s", item_of(arena, &entry->m, i),
                             spell_range(arena, entry->n), spell_range(arena, entry->k));
            spell_item(out, WORD_SHAPES, item, index++, count);
        }
    }
}
