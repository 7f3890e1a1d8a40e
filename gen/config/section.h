/* A [gemm.NAME], [moe.NAME] or [defaults] section, and the operations that it makes. */
#ifndef CONFIG_SECTION_H
#define CONFIG_SECTION_H

#include "config/operations.h"
#include "config/values.h"

typedef struct Section {
    const char *name;
    Location at;
    const Values *values[WORD_COUNT]; /* NULL where the key is absent */
    bool is_layer;
    bool malformed;
    bool inherits[WORD_COUNT]; /* the value, if any, is that of [defaults] */
    /* A complete section keeps what it was made from. */
    const struct Section *written, *defaults;
} Section;

static inline bool values_are_set(const Values *values) {
    return values && !values->is_auto;
}

/* What its header begins with. */
static inline const char *section_kind(const Section *section) {
    return section->is_layer ? "moe" : "gemm";
}

Section *section_read(Arena *arena, const IniSection *ini, const EpilogueOps *ops,
                      Diagnostics *diag);

/* Takes from `defaults`, which may be NULL, each key that the section leaves out. False if the
 * section cannot be expanded, for a reason that has been reported. */
bool section_complete(Arena *arena, Section *section, const Section *defaults, Diagnostics *diag);

/* These take a complete section. */
double section_operation_count(const Section *section);
double section_candidate_count(const Section *section);
/* Appends its operations to the config's, which must have room for them. */
void section_expand(Arena *arena, const Section *section, Config *config, Diagnostics *diag);

/* The word of a key, or -1. */
int section_find_word(const char *name);
void section_report_duplicate(const IniEntry *entry, Location first, Diagnostics *diag);

#endif
