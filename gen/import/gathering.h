/* Gathers equal operations into sections, has the planner try each, and spells the config. */
#ifndef IMPORT_GATHERING_H
#define IMPORT_GATHERING_H

#include "import/extents.h"
#include "import/operation.h"
#include "import/result.h"

typedef struct Gathered {
    Imported operation;
    ShapeSet shapes;
    Extents counts; /* They are a layer's tokens, or else the groups or the batches. */
    int *layers;    /* So many of a model's layers have it; their numbers rise. */
    size_t layer_count;
} Gathered;

/* Starts with only its name. */
typedef struct Gathering {
    const char *name;
    size_t layer_count; /* of a model */
    Gathered **sections;
    size_t count;
    Map known;
} Gathering;

/* The section with this name and these keys. A value for `batches` only keeps it apart from
 * products that have no batch. */
Gathered *gathering_add(Arena *arena, Gathering *gathering, const Imported *operation);

void gathering_finish(Importer *importer, const Gathering *gathering, ImportResult *result);

#endif
