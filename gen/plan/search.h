/* Choosing what the user left on auto. */
#ifndef PLAN_SEARCH_H
#define PLAN_SEARCH_H

#include "plan/library.h"
#include "plan/refusal.h"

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
    int widest[3];      /* the elements an access that each operand's alignment allows */
    bool fallback;      /* as in Choices */
    bool guesses;       /* the config names no shapes */
    bool gathers;       /* the kernel has to take an a_index */
    bool ring, staged;  /* only that loop will do */
    const Order *order; /* that batch_invariant holds it to, or NULL */
} Request;

/* The cheapest fitted plan with this tile and cluster. */
bool search_tile(const Request *request, const int tile[CKRT_DIMS], const int cluster[2],
                 Plan *best, Refusal *refusal);

typedef struct Pool {
    const Plan **plans;
    size_t count;
} Pool;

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

/* Forgets the pools unless they are for these settings. */
void pools_turn_to(Pools *pools, const char *settings);

/* A few finished plans that between them serve every shape nearly as well as the whole pool would.
 * Their count is 0 after a refusal. `shapes` must not be empty. */
const Plan **portfolio_choose(Arena *arena, Pools *pools, const Request *request,
                              const Shape *shapes, size_t shape_count, size_t *count,
                              Refusal *refusal);

/* Up to `most` finished plans for a shape, the cheapest first. */
const Plan **portfolio_rank(Arena *arena, const Request *request, const Shape *shape, size_t most,
                            size_t *count);

/* The order in which the best kernel for the largest shape sums. NULL after a refusal. */
const Order *portfolio_order(Arena *arena, const Request *request, const Shape *shapes,
                             size_t shape_count, Refusal *refusal);

/* The kernel that takes every valid problem. Only an `order` can make it NULL. */
const Plan *portfolio_fallback(Arena *arena, const Target *target, const Problem *problem,
                               const Order *order);

/* A request for the widest accesses that the types allow. */
Request search_request(const Target *target, const Problem *problem, const Spec *spec);

/* For a refused request, the nearest changes that work, in words; NULL if no one change does. */
const char *advice_for(Arena *arena, const Request *request, KeyId refused);

/* The shapes that steer the choice of an operation's kernels. Never none. */
Shape *shapes_to_steer(Arena *arena, const Operation *operation, size_t *count);

#endif
