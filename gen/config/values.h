/* What one key lists. Ranges stay ranges, so that a huge matrix is counted and never built. */
#ifndef CONFIG_VALUES_H
#define CONFIG_VALUES_H

#include "config/epilogue_ops.h"
#include "config/keys.h"
#include "config/ranges.h"

typedef struct Values {
    int word;
    Location at; /* The key stands here. */
    bool sound;
    bool is_auto; /* It lists nothing but auto. */
    double count; /* It counts the alternatives, exactly below 2^53. */
    struct Run *runs;
    size_t run_count;
    ShapeRange *shapes; /* WORD_SHAPES has these, as one alternative. */
    size_t shape_count;
    Range *ranges; /* The counts after WORD_SHAPES have these, and make no alternatives. */
    size_t range_count;
} Values;

/* Reports every bad alternative. Never NULL. */
const Values *values_parse(Arena *arena, int word, const IniEntry *entry, const EpilogueOps *ops,
                           Diagnostics *diag);

Setting values_get(const Values *values, size_t index);

/* The parts of a list, which may end in a comma. */
Phrase *values_split(Arena *arena, Phrase list, size_t *count);

#endif
