/* Picks the few kernels that an operation gets. */
#include "search/demands.h"
#include "search/fit.h"
#include "search/selection.h"

#include <math.h>
#include <string.h>

/* A kernel is weighed for every demand only if it comes so near the best for some landmark. */
static const double CONTENDING_LOSS = 1.12;
static const double REFUSED_PENALTY = 100; /* for a shape that is left to the fallback */

/* Up to these, every kernel of every kind's pool is weighed for every demand. */
enum { MOST_KINDS_AT_ONCE = 8, MOST_DEMANDS_AT_ONCE = 4096 /* times the kinds */ };

typedef struct KeptPool {
    Demand demand;
    Pool pool;
} KeptPool;

void pools_select(Pools *pools, const char *settings) {
    if (!pools->settings || strcmp(pools->settings, settings) != 0 ||
        pools->count > MOST_KINDS_AT_ONCE) {
        arena_free(&pools->arena);
        *pools = (Pools){0};
        pools->settings = arena_copy(&pools->arena, settings, strlen(settings));
    }
}

static Pool pool_of_kind(Arena *arena, const Request *asked, const Demand *kind) {
    Request request = *asked;
    memcpy(request.widest, kind->widest, sizeof request.widest);
    Pool pool = {0};
    pool_fill(arena, &request, &pool, NULL);
    return pool;
}

static Pool kept_pool(Pools *pools, const Request *request, const Demand *kind) {
    for (size_t i = 0; i < pools->count; ++i) {
        if (demands_alike(&pools->items[i].demand, kind)) {
            return pools->items[i].pool;
        }
    }
    const KeptPool kept = {*kind, pool_of_kind(&pools->arena, request, kind)};
    ARENA_PUSH(&pools->arena, pools->items, pools->count, kept);
    return kept.pool;
}

static bool suits(const Plan *plan, const Demand *demand) {
    for (int i = 0; i < 3; ++i) {
        if (plan->choices.vector[i] > demand->widest[i] ||
            demand->shape.extent[i] % plan->entry.multiple[i] != 0) {
            return false;
        }
    }
    return true;
}

/* This is dispatch's own estimate. */
static double cycles_of(const Plan *plan, const Demand *demand) {
    ckrt_size size = problem_size(plan->problem, demand->shape.extent);
    size.batch = demand->shape.batch;
    return ckrt_cycles(&plan->entry, &size, (uint32_t)plan->target->cus) *
           (suits(plan, demand) ? 1 : REFUSED_PENALTY);
}

/* The pool's last `supposed` plans are for such a demand, and serve no other. */
typedef struct Field {
    const Pool *pool;
    size_t supposed;
    double *penalties;
} Field;

static double field_cycles(const Field *field, size_t k, const Demand *demand) {
    const size_t count = field->pool->count;
    const bool aside = field->supposed < count && k >= count - field->supposed && !demand->supposed;
    return aside ? INFINITY : field->penalties[k] * cycles_of(field->pool->plans[k], demand);
}

static size_t *list_contenders(Arena *arena, const Field *field, const Demands *demands,
                               size_t *count) {
    const size_t kernels = field->pool->count;
    bool *contends = ARENA_NEW(arena, bool, kernels);
    double *cycles = ARENA_NEW(arena, double, kernels);
    for (const Demand *demand = demands->items; demand < demands->items + demands->count;
         ++demand) {
        double least = INFINITY;
        for (size_t k = 0; demand->landmark && k < kernels; ++k) {
            cycles[k] = field_cycles(field, k, demand);
            least = cycles[k] < least ? cycles[k] : least;
        }
        for (size_t k = 0; demand->landmark && k < kernels; ++k) {
            contends[k] |= cycles[k] <= CONTENDING_LOSS * least;
        }
    }
    size_t *contenders = NULL;
    *count = 0;
    for (size_t k = 0; k < kernels; ++k) {
        if (contends[k]) {
            ARENA_PUSH(arena, contenders, *count, k);
        }
    }
    return contenders;
}

/* Copies the chosen plans to the arena. */
static Pool choose(Arena *arena, const Request *request, const Pool *pool, size_t supposed,
                   const Demands *demands, size_t most) {
    Arena scratch = {0};
    const Field field = {pool, supposed, ARENA_NEW(&scratch, double, pool->count)};
    for (size_t k = 0; k < pool->count; ++k) {
        field.penalties[k] = findings_penalty(request->findings, pool->plans[k]);
    }
    size_t count = 0;
    const size_t *contenders = list_contenders(&scratch, &field, demands, &count);
    double *cycles = ARENA_NEW(&scratch, double, count * demands->count);
    double *weights = ARENA_NEW(&scratch, double, demands->count);
    for (size_t d = 0; d < demands->count; ++d) {
        weights[d] = demands->items[d].weight;
    }
    for (size_t i = 0; i < count; ++i) {
        for (size_t d = 0; d < demands->count; ++d) {
            cycles[i * demands->count + d] =
                field_cycles(&field, contenders[i], &demands->items[d]);
        }
    }
    const bool *marks =
        selection_choose(&scratch, &(Contest){count, demands->count, cycles, weights}, most);
    Pool chosen = {0};
    for (size_t i = 0; i < count; ++i) {
        if (marks[i]) {
            pool_add(arena, &chosen, pool->plans[contenders[i]]);
        }
    }
    arena_free(&scratch);
    return chosen;
}

/* A tile that the user names is one kernel, for each alignment. */
static size_t most_for(const Request *request, size_t kinds) {
    return request->spec->keys[KEY_TILE].given && kinds < request->most_kernels
               ? kinds
               : request->most_kernels;
}

/* What one kind's demands would choose if there were no others. */
static Pool shortlist(Arena *arena, const Request *request, const Demands *demands,
                      const Demand *kind) {
    Arena scratch = {0};
    const Pool pool = pool_of_kind(&scratch, request, kind);
    const Demands own = demands_of_kind(&scratch, demands, kind);
    const Pool chosen = choose(arena, request, &pool, 0, &own, most_for(request, 1));
    arena_free(&scratch);
    return chosen;
}

/* A pool takes megabytes, so with many kinds only each one's shortlist is kept. If the given keys
 * suit no kind, the shapes give way, since they forbid nothing. */
Pool portfolio_choose(Arena *arena, Pools *pools, const Request *request,
                      const SampledCalls *samples, Refusal *refusal) {
    Arena scratch = {0};
    const Demands demands = demands_list(&scratch, request, samples);
    const Demands kinds = demands_kinds(&scratch, &demands);
    const bool at_once =
        kinds.count <= MOST_KINDS_AT_ONCE && kinds.count * demands.count <= MOST_DEMANDS_AT_ONCE;
    Pool pool = {0};
    size_t supposed = 0;
    for (const Demand *kind = kinds.items; kind < kinds.items + kinds.count; ++kind) {
        const Pool found = at_once ? kept_pool(pools, request, kind)
                                   : shortlist(&scratch, request, &demands, kind);
        for (size_t i = 0; i < found.count; ++i) {
            ARENA_PUSH(&scratch, pool.plans, pool.count, found.plans[i]);
        }
        supposed += kind->supposed ? found.count : 0;
    }
    if (pool.count == 0) {
        pool_fill(&scratch, request, &pool, refusal);
    }
    const Pool chosen =
        choose(arena, request, &pool, supposed, &demands, most_for(request, kinds.count));
    arena_free(&scratch);
    return chosen;
}

const Plan **portfolio_rank(Arena *arena, const Request *request, const Shape *shape, size_t most,
                            size_t *count) {
    Arena scratch = {0};
    Demand demand = demand_for(request, shape);
    Pool pool = {0};
    Request asked = *request;
    memcpy(asked.widest, demand.widest, sizeof asked.widest);
    pool_fill(&scratch, &asked, &pool, NULL);
    double *cycles = ARENA_NEW(&scratch, double, pool.count);
    for (size_t k = 0; k < pool.count; ++k) {
        cycles[k] = cycles_of(pool.plans[k], &demand);
    }
    const Plan **plans = NULL;
    for (*count = 0; *count < most && *count < pool.count;) {
        size_t best = 0;
        for (size_t k = 1; k < pool.count; ++k) {
            best = cycles[k] < cycles[best] ? k : best;
        }
        cycles[best] = INFINITY;
        ARENA_PUSH(arena, plans, *count, plan_finish(arena, pool.plans[best]));
    }
    arena_free(&scratch);
    return plans;
}

void portfolio_least_cycles(Pools *pools, const Request *request, const Shape *shapes, size_t count,
                            double *least) {
    for (size_t s = 0; s < count; ++s) {
        const Demand demand = demand_for(request, &shapes[s]);
        const Pool pool = kept_pool(pools, request, &demand);
        for (size_t k = 0; k < pool.count; ++k) {
            const double cycles = cycles_of(pool.plans[k], &demand);
            if (cycles < least[s] && !findings_fault(request->findings, pool.plans[k])) {
                least[s] = cycles;
            }
        }
    }
}

static Order order_of(const Plan *plan) {
    return (Order){plan->choices.mma, plan->choices.tile[CKRT_K], plan->choices.split_k};
}

static bool has_fallback(const Plan *plan) {
    const Order order = order_of(plan);
    Plan general;
    return portfolio_fallback(plan->target, plan->problem, &order, NULL, &general);
}

const Order *portfolio_order(Arena *arena, const Request *request, const SampledCalls *samples,
                             bool with_fallback, Refusal *refusal) {
    const Demand demand = demand_for_largest(request, samples);
    Arena scratch = {0};
    Pool pool = {0};
    Refusal own = {0};
    pool_fill(&scratch, request, &pool, &own);
    const Plan *best = NULL;
    double least = INFINITY;
    for (size_t i = 0; i < pool.count; ++i) {
        const double cycles = cycles_of(pool.plans[i], &demand);
        if (cycles < least && (!with_fallback || has_fallback(pool.plans[i]))) {
            least = cycles;
            best = pool.plans[i];
        }
    }
    Order *order = best ? ARENA_NEW(arena, Order, 1) : NULL;
    if (order) {
        *order = order_of(best);
    } else if (pool.count > 0) {
        const Order first = order_of(pool.plans[0]);
        refuse(refusal, HURDLE_FALLBACK, KEY_TILE,
               "with batch_invariant, the fallback must sum as the other kernels do, and on %s "
               "none fits that takes K tiles of %d with %s",
               request->target->name, first.tile_k, first.mma.name);
        refusal_offer(refusal, KEY_FALLBACK, "no");
    } else if (refusal) {
        *refusal = own;
    }
    arena_free(&scratch);
    return order;
}

/* The first of these tiles that fits and has no flaw, or else the least flawed. A `tile_k` of 0
 * takes the least K that does. */
static bool fit_first(const Request *request, const int (*sides)[2], size_t count, int tile_k,
                      Plan *plan) {
    enum { LEAST_ROW_BYTES = 64, MOST_ROW_BYTES = 256 };
    const ElementType *const *mma_types = request->problem->mma_types;
    const int bits = max_int(slot_bits(mma_types[CKRT_A]), slot_bits(mma_types[CKRT_B]));
    double least = INFINITY;
    for (size_t i = 0; i < count; ++i) {
        for (int row_bytes = LEAST_ROW_BYTES; row_bytes <= MOST_ROW_BYTES && least > 1;
             row_bytes *= 2) {
            const int tile[] = {sides[i][0], sides[i][1], tile_k ? tile_k : row_bytes * 8 / bits};
            Plan trial = {0};
            const double penalty = search_tile(request, tile, (const int[]){1, 1}, &trial, NULL)
                                       ? findings_penalty(request->findings, &trial)
                                       : INFINITY;
            if (penalty < least) {
                least = penalty;
                *plan = trial;
            }
        }
    }
    return least < INFINITY;
}

/* Element by element, a thread has many loads in flight, so the tile is modest. */
bool portfolio_fallback(const Target *target, const Problem *problem, const Order *order,
                        const Findings *findings, Plan *plan) {
    static const int sides[][2] = {{64, 64},  {32, 64},  {32, 32},  {16, 32},  {16, 16}, {64, 128},
                                   {64, 256}, {32, 128}, {32, 256}, {16, 128}, {16, 256}};
    static const int smallest[][2] = {{16, 16}, {16, 32}, {16, 64}, {16, 128}, {16, 256}};
    Spec spec = {0};
    Request request = {.target = target,
                       .problem = problem,
                       .spec = &spec,
                       .fallback = true,
                       .order = order,
                       .findings = findings};
    for (int operand = CKRT_A; operand <= CKRT_C; ++operand) {
        const ElementType *type = problem->types[operand];
        request.widest[operand] = operand != CKRT_C && (plan_is_packed(problem, operand) ||
                                                        plan_is_sparse(problem, operand))
                                      ? chunk_elements(type)
                                      : least_vector(type);
    }
    const bool bound = order && order->mma.family != FAMILY_WGMMA;
    if (bound) {
        spec.keys[KEY_MMA] =
            (Setting){.given = true, .dims = {order->mma.m, order->mma.n, order->mma.k}};
        spec.keys[KEY_SPLIT_K] = (Setting){.given = order->split_k > 0, .number = order->split_k};
    }
    if (fit_first(&request, sides, COUNT_OF(sides), bound ? order->tile_k : 0, plan)) {
        return true;
    }
    /* One that spills is slow but right. With an order, another order is the better way out. */
    request.room = ROOM_NONE;
    return !order && fit_first(&request, smallest, COUNT_OF(smallest), 0, plan);
}
