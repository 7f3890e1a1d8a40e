/* How much of a launch is run, and how much of its result is compared. */
#ifndef VERIFY_SAMPLE_H
#define VERIFY_SAMPLE_H

#include "device/operands.h"
#include "verify/data.h"

/* Some rows of the problem and some columns of C, in one batch or group. */
typedef struct Region {
    int64_t plane;
    int64_t first[2], count[2];
} Region;

/* The elements where some such rows cross some columns. */
typedef struct Lattice {
    int64_t plane;
    Indices along[2];
} Lattice;

typedef struct Selection {
    uint64_t *workgroups;
    size_t count;
} Selection;

typedef struct Sample {
    bool partial;         /* only these workgroups run: */
    Selection main, sums; /* of the kernel, and of its NAME_sum */
    Region *touched;      /* by those that run, if the sample is partial */
    size_t touched_count;
    Region *written;
    size_t written_count;
    Lattice *lattices; /* that are compared; they lie in what is written */
    size_t lattice_count;
    double share; /* of the result that they hold */
} Sample;

/* The whole launch. If comparing all of C takes more than `budget` multiplications, a seeded
 * lattice is compared that crosses every tile. */
Sample sample_lattice(Arena *arena, const Plan *plan, const Data *data, double budget);

/* As many tiles as can be simulated in the time of `budget` multiplications: all of them, or else
 * corners, edges and a seeded few, with every workgroup that feeds them. False if the launch leaves
 * part of a chosen one undone. */
bool sample_tiles(Arena *arena, const Plan *plan, const ckrt_geometry *geometry, const Data *data,
                  double budget, Sample *sample);

/* In such multiplications, of simulating one tile. */
double sample_tile_cost(const Plan *plan, int64_t depth);

/* What a sample's workgroups touch of an operand. */
Live sample_live(Arena *arena, const Sample *sample, const Data *data, uint32_t operand);

/* The columns of an operand that a region reaches. Before a gate, they may lie in two halves. */
int region_columns(const Data *data, uint32_t operand, const Region *region, int64_t first[2],
                   int64_t *count);

#endif
