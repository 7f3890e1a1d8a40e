/* One operation that a reader has found, as the values of our keys. */
#ifndef IMPORT_OPERATION_H
#define IMPORT_OPERATION_H

#include "config/keys.h"
#include "import/importer.h"

typedef struct ImportedInput {
    const char *type;
    Scale scale;
    const char *scale_type; /* NULL stands for f32, or for the e8m0 of MX. */
    int64_t rows, k;        /* A block has both, and a group only `k`. */
    bool zeros;
} ImportedInput;

typedef struct Imported {
    Location at;
    const char *name; /* With NULL, it is named after its keys. */
    const char *comment;
    bool is_layer;
    const char *keys[WORD_COUNT];
} Imported;

/* Whether a type has at least 16 bits. */
bool imported_is_wide(const char *type);

/* Sets the keys of the types and the scales. `c_type` is left out where it goes without saying. */
void imported_set_inputs(Importer *importer, Imported *operation, const ImportedInput *a,
                         const ImportedInput *b, const char *c_type);

void imported_set_count(Arena *arena, Imported *operation, int word, int64_t count);

/* Adds an op, unless it is NULL, to `epilogue` or to `activation`. */
void imported_add_op(Arena *arena, Imported *operation, int word, const char *op);

/* The operation's own name, or one such as "fp8_block_bias". */
const char *imported_name(Arena *arena, const Imported *operation);

/* Adds the [op.NAME] sections of the ops that `sections` uses, and that are not built in. */
void imported_spell_ops(Text *out, const char *sections);

#endif
