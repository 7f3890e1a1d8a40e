/* Choosing what the user left on auto. */
#ifndef SEARCH_SEARCH_H
#define SEARCH_SEARCH_H

#include "problem/refusal.h"
#include "search/samples.h"

/* All that decides in which order a row of C is summed. */
typedef struct Order {
    Instruction mma;
    int tile_k, split_k;
} Order;

/* What is asked for. A key that `spec` gives is honoured or refused, never changed. */
typedef struct Request {
    const Target *target;
    const Problem *problem;
    const Spec *spec;
    int widest[3];                /* the elements an access that each operand's alignment allows */
    bool fallback;                /* as in Choices */
    Room room;                    /* likewise */
    bool alone;                   /* the keys should suit a workgroup that has its CU to itself */
    bool guesses;                 /* the config names no shapes */
    bool narrows;                 /* if nothing fits with `widest`, narrower accesses will do */
    bool specialised, multistage; /* only that loop will do */
    size_t most_kernels;          /* that portfolio_choose() may take */
    const Order *order;           /* that batch_invariant holds it to, or NULL */
    const Findings *findings;     /* of the operation, or NULL */
    bool substitutes;             /* search_tile() heeds those too, to replace a flawed kernel */
} Request;

/* The cheapest fitted plan with this tile and cluster. */
bool search_tile(const Request *request, const int tile[CKRT_DIMS], const int cluster[2],
                 Plan *best, Refusal *refusal);

typedef struct Pool {
    const Plan **plans;
    size_t count;
} Pool;

/* Adds a copy. */
void pool_add(Arena *arena, Pool *pool, const Plan *plan);

/* Adds the cheapest fitted plan for each tile and cluster worth trying, or for the given ones.
 * False if there is none. */
bool pool_fill(Arena *arena, const Request *request, Pool *pool, Refusal *refusal);

/* The pools that one spec has led to. Operations that differ only in their shapes share them. */
typedef struct Pools {
    Arena arena;
    const char *settings; /* the spec, spelt out */
    struct KeptPool *items;
    size_t count;
} Pools;

/* Forgets the pools unless they are few, and for these settings. */
void pools_select(Pools *pools, const char *settings);

/* A few fitted plans that between them serve every shape nearly as well as the whole pool would.
 * There are none after a refusal. */
Pool portfolio_choose(Arena *arena, Pools *pools, const Request *request,
                      const SampledCalls *samples, Refusal *refusal);

/* Lowers each shape's `least` to the cycles of the best kernel for it alone. */
void portfolio_least_cycles(Pools *pools, const Request *request, const Shape *shapes, size_t count,
                            double *least);

/* Up to `most` finished plans for a shape, the cheapest first. */
const Plan **portfolio_rank(Arena *arena, const Request *request, const Shape *shape, size_t most,
                            size_t *count);

/* The order in which the best kernel for the largest shape sums, among those that a fallback can
 * match if one is wanted. NULL after a refusal. */
const Order *portfolio_order(Arena *arena, const Request *request, const SampledCalls *samples,
                             bool with_fallback, Refusal *refusal);

/* Fits the kernel that takes every valid problem. Only an `order` can make it fail. */
bool portfolio_fallback(const Target *target, const Problem *problem, const Order *order,
                        const Findings *findings, Plan *plan);

/* A request for the widest accesses that the types allow. */
Request search_request(const Target *target, const Problem *problem, const Spec *spec);

#endif
