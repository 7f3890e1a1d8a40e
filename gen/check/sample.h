/* How much of a launch is run, and how much of its result is compared. */
#ifndef CHECK_SAMPLE_H
#define CHECK_SAMPLE_H

#include "check/data.h"

/* Rows or columns, in rising order. */
typedef struct Indices {
    int64_t *items;
    int64_t count;
} Indices;

/* The elements of C where some rows cross some columns. */
typedef struct Lattice {
    Indices along[2]; /* M and N */
} Lattice;

typedef struct Sample {
    /* NULL where the whole launch runs. Otherwise each lattice is one of the tiles that run. */
    uint64_t *workgroups;
    size_t workgroup_count;
    Indices live[2]; /* the rows and the columns that the running workgroups touch */
    Lattice *lattices;
    size_t lattice_count;
    double share; /* of C's elements that are compared */
} Sample;

/* The whole launch. If comparing all of C takes more than `budget` multiplications, a seeded
 * lattice is compared that crosses every tile. */
Sample sample_lattice(Arena *arena, const Plan *plan, const Shape *shape, const Data *data,
                      double budget);

/* As many tiles as can be simulated in the time of `budget` multiplications: all of them, or else
 * corners, edges and a seeded few. False if the launch leaves out one that was chosen. */
bool sample_tiles(Arena *arena, const Plan *plan, const Shape *shape, const Data *data,
                  double budget, uint32_t cus, Sample *sample);

#endif
