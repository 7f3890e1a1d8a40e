/* The other values that a kernel key could take. */
#ifndef SEARCH_NEIGHBOURS_H
#define SEARCH_NEIGHBOURS_H

#include "config/keys.h"

typedef struct Neighbour {
    Setting setting;
    double distance;
    size_t number; /* It orders those that are equally near. */
} Neighbour;

/* The nearest to `asked` come first, and it is not among them. */
const Neighbour *neighbours_of(Arena *arena, KeyId key, const Setting *asked, size_t *count);

#endif
