/* The calls that an operation's kernels should serve well, sorted into kinds by their alignment. */
#ifndef SEARCH_DEMANDS_H
#define SEARCH_DEMANDS_H

#include "search/search.h"

typedef struct Demand {
    Shape shape;
    int widest[3]; /* the elements an access that each operand's alignment allows */
    double weight; /* as in SampledCall */
    bool landmark; /* likewise */
    bool supposed; /* no shape asks for it, so its kernels should serve no other */
} Demand;

typedef struct Demands {
    Demand *items;
    size_t count;
} Demands;

/* With dense matrices. Packed and compressed ones are padded. */
Demand demand_for(const Request *request, const Shape *shape);
/* For the shape with the largest C. */
Demand demand_for_largest(const Request *request, const SampledCalls *samples);

/* Whether two demands are of one kind: the same kernels are worth weighing for both. */
bool demands_alike(const Demand *one, const Demand *other);

/* One or two for each shape. Of very many shapes it keeps a sample, which has some of each kind. */
Demands demands_list(Arena *arena, const Request *request, const SampledCalls *samples);

/* The first demand of each kind. */
Demands demands_kinds(Arena *arena, const Demands *demands);
Demands demands_of_kind(Arena *arena, const Demands *demands, const Demand *kind);

#endif
