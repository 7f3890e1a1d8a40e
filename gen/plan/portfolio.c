/* Picks the few kernels that an operation gets. Each costs its users compile time and bytes, so one
 * is added only while it makes some shape clearly faster. */
#include "plan/passes.h"
#include "plan/search.h"

#include <math.h>
#include <string.h>

/* wgmma's tiles come in finer steps, and each suits fewer shapes. */
enum { MOST_KERNELS = 8, MOST_RING_KERNELS = 12, LAUNCH_CYCLES = 3000 };
static const double WORTHWHILE_GAIN = 1.04,
                    WORTHWHILE_RING_GAIN = 1.005; /* on the shape that gains most */
static const double REFUSED_PENALTY = 100;        /* for a shape that is left to the fallback */

/* A call that the kernels should serve well. */
typedef struct Demand {
    Shape shape;
    int widest[3]; /* the elements an access that each operand's alignment allows */
    bool gathers;
    bool supposed; /* no shape asks for it, so its kernels should serve no other */
} Demand;

typedef struct Demands {
    Demand *items;
    size_t count;
} Demands;

/* With dense matrices. Packed and compressed ones are padded. */
static Demand demand_for(const Request *request, const Shape *shape) {
    const Problem *problem = request->problem;
    Demand demand = {.shape = *shape};
    for (int operand = CKRT_A; operand <= CKRT_C; ++operand) {
        const bool input = operand != CKRT_C;
        const int inner = !input                             ? plan_inner(problem)
                          : plan_is_across(problem, operand) ? operand
                                                             : CKRT_K;
        const bool halved = inner == CKRT_N && problem->gated;
        const bool padded =
            input && (plan_is_packed(problem, operand) || plan_is_sparse(problem, operand));
        const int64_t line = padded ? 0 : shape->extent[inner] / (halved ? 2 : 1);
        demand.widest[operand] = max_int((int)low_bit(line | request->widest[operand]),
                                         least_vector(problem->types[operand]));
    }
    return demand;
}

static const Shape *largest_of(const Shape *shapes, size_t count) {
    const Shape *largest = shapes;
    for (const Shape *shape = shapes; shape < shapes + count; ++shape) {
        if ((double)shape->extent[CKRT_M] * (double)shape->extent[CKRT_N] >
            (double)largest->extent[CKRT_M] * (double)largest->extent[CKRT_N]) {
            largest = shape;
        }
    }
    return largest;
}

/* TMA refuses an index, and a C that is not aligned. Neither should cost a call all of its speed.
 */
static Demands list_demands(Arena *arena, const Request *request, const Shape *shapes,
                            size_t count) {
    const Setting *keys = request->spec->keys;
    const bool maps = request->target->tensor_maps && !keys[KEY_TILE].given;
    Demands demands = {0};
    for (size_t s = 0; s < count; ++s) {
        Demand demand = demand_for(request, &shapes[s]);
        if (request->guesses && keys[KEY_TILE].given) {
            memcpy(demand.widest, request->widest, sizeof demand.widest);
        }
        ARENA_PUSH(arena, demands.items, demands.count, demand);
        demand.gathers = true;
        if (maps && request->problem->grouped && !request->order) {
            ARENA_PUSH(arena, demands.items, demands.count, demand);
        }
    }
    if ((maps || (request->order && request->order->mma.family == FAMILY_WGMMA)) &&
        !keys[KEY_VECTOR_C].given) {
        Demand demand = demand_for(request, largest_of(shapes, count));
        demand.widest[CKRT_C] = 1;
        demand.supposed = true;
        ARENA_PUSH(arena, demands.items, demands.count, demand);
    }
    return demands;
}

static bool asks_alike(const Demand *one, const Demand *other) {
    return memcmp(one->widest, other->widest, sizeof one->widest) == 0 &&
           one->gathers == other->gathers;
}

typedef struct KeptPool {
    Demand demand;
    Pool pool;
} KeptPool;

void pools_turn_to(Pools *pools, const char *settings) {
    if (!pools->settings || strcmp(pools->settings, settings) != 0) {
        arena_free(&pools->arena);
        *pools = (Pools){0};
        pools->settings = arena_copy(&pools->arena, settings, strlen(settings));
    }
}

static const Pool *pool_for(Pools *pools, const Request *asked, const Demand *demand) {
    for (size_t i = 0; i < pools->count; ++i) {
        if (asks_alike(&pools->items[i].demand, demand)) {
            return &pools->items[i].pool;
        }
    }
    KeptPool kept = {.demand = *demand};
    Request request = *asked;
    memcpy(request.widest, demand->widest, sizeof request.widest);
    request.gathers = demand->gathers;
    pool_fill(&pools->arena, &request, &kept.pool, NULL);
    ARENA_PUSH(&pools->arena, pools->items, pools->count, kept);
    return &pools->items[pools->count - 1].pool;
}

/* Kernels for each kind of demand, whose count it returns. The last `supposed` are for such a
 * demand. If the given keys suit none of those, the shapes give way, since they forbid nothing. */
static int gather(Arena *arena, Pools *pools, const Request *asked, const Demands *demands,
                  Pool *pool, size_t *supposed, Refusal *refusal) {
    int kinds = 0;
    for (const Demand *demand = demands->items; demand < demands->items + demands->count;
         ++demand) {
        const Demand *first = demands->items;
        while (!asks_alike(first, demand)) {
            ++first;
        }
        if (first == demand) {
            const Pool *found = pool_for(pools, asked, demand);
            for (size_t i = 0; i < found->count; ++i) {
                ARENA_PUSH(arena, pool->plans, pool->count, found->plans[i]);
            }
            *supposed += demand->supposed ? found->count : 0;
            ++kinds;
        }
    }
    if (pool->count == 0) {
        pool_fill(arena, asked, pool, refusal);
    }
    return kinds;
}

static bool suits(const Plan *plan, const Demand *demand) {
    for (int i = 0; i < 3; ++i) {
        if (plan->choices.vector[i] > demand->widest[i] ||
            demand->shape.extent[i] % plan->entry.multiple[i] != 0) {
            return false;
        }
    }
    return !demand->gathers || plan->loop != LOOP_RING;
}

/* Dispatch's own estimate. The launch is the same for all, and tells which differences matter. */
static double cycles_of(const Plan *plan, const Demand *demand) {
    const ckrt_size size = problem_size(plan->problem, demand->shape.extent);
    return (LAUNCH_CYCLES + ckrt_cycles(&plan->entry, &size, (uint32_t)plan->target->cus)) *
           (suits(plan, demand) ? 1 : REFUSED_PENALTY);
}

/* Times are logarithms, so that every shape counts alike. */
typedef struct Times {
    double *of; /* [kernel][shape] */
    size_t kernels, shapes;
    bool *chosen;
    double worthwhile;
} Times;

/* The time of a shape under the chosen kernels, leaving one of them out. */
static double best_time(const Times *times, size_t shape, size_t without) {
    double best = log(1e300);
    for (size_t k = 0; k < times->kernels; ++k) {
        if (times->chosen[k] && k != without) {
            best = fmin(best, times->of[k * times->shapes + shape]);
        }
    }
    return best;
}

/* Adds the kernel that gains most in all, among those that are worth having. */
static bool add_best(Times *times, double *now) {
    size_t best = times->kernels;
    double best_sum = 0;
    for (size_t k = 0; k < times->kernels; ++k) {
        double sum = 0;
        double most = 0;
        for (size_t s = 0; s < times->shapes; ++s) {
            const double gain = now[s] - times->of[k * times->shapes + s];
            sum += gain > 0 ? gain : 0;
            most = gain > most ? gain : most;
        }
        if (most > times->worthwhile && sum > best_sum) {
            best = k;
            best_sum = sum;
        }
    }
    if (best == times->kernels) {
        return false;
    }
    times->chosen[best] = true;
    for (size_t s = 0; s < times->shapes; ++s) {
        now[s] = fmin(now[s], times->of[best * times->shapes + s]);
    }
    return true;
}

/* An early pick is a compromise, which later ones may have made needless. */
static bool is_needless(const Times *times, size_t kernel) {
    for (size_t s = 0; s < times->shapes; ++s) {
        if (best_time(times, s, kernel) - times->of[kernel * times->shapes + s] >
            times->worthwhile / 2) {
            return false;
        }
    }
    return true;
}

static void pick(Arena *arena, Times *times, int most) {
    double *now = ARENA_NEW(arena, double, times->shapes);
    for (size_t s = 0; s < times->shapes; ++s) {
        now[s] = best_time(times, s, times->kernels);
    }
    for (int picked = 0; picked < most && add_best(times, now); ++picked) {
    }
    for (size_t k = 0; k < times->kernels; ++k) {
        times->chosen[k] = times->chosen[k] && !is_needless(times, k);
    }
}

const Plan **portfolio_choose(Arena *arena, Pools *pools, const Request *request,
                              const Shape *shapes, size_t shape_count, size_t *count,
                              Refusal *refusal) {
    Arena scratch = {0};
    const Demands demands = list_demands(&scratch, request, shapes, shape_count);
    Pool pool = {0};
    size_t supposed = 0;
    const int kinds = gather(&scratch, pools, request, &demands, &pool, &supposed, refusal);
    const bool rings = pool.count > 0 && pool.plans[0]->loop == LOOP_RING;
    Times times = {
        .of = ARENA_NEW(&scratch, double, pool.count *demands.count),
        .kernels = pool.count,
        .shapes = demands.count,
        .chosen = ARENA_NEW(&scratch, bool, pool.count),
        .worthwhile = log(rings ? WORTHWHILE_RING_GAIN : WORTHWHILE_GAIN),
    };
    for (size_t i = 0; i < pool.count * demands.count; ++i) {
        const size_t k = i / demands.count;
        const Demand *demand = &demands.items[i % demands.count];
        const bool aside = supposed < pool.count && k >= pool.count - supposed && !demand->supposed;
        times.of[i] = aside ? INFINITY : log(cycles_of(pool.plans[k], demand));
    }
    /* A tile that the user names is one kernel, for each alignment. */
    pick(&scratch, &times,
         kinds - 1 +
             (request->spec->keys[KEY_TILE].given ? 1
              : rings                             ? MOST_RING_KERNELS
                                                  : MOST_KERNELS));

    const Plan **plans = NULL;
    *count = 0;
    for (size_t k = 0; k < pool.count; ++k) {
        if (times.chosen[k]) {
            ARENA_PUSH(arena, plans, *count, plan_finish(arena, pool.plans[k]));
        }
    }
    arena_free(&scratch);
    return plans;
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

const Order *portfolio_order(Arena *arena, const Request *request, const Shape *shapes,
                             size_t shape_count, Refusal *refusal) {
    Request asked = *request;
    asked.gathers = request->problem->grouped; /* one order has to serve calls with an index too */
    const Demand demand = demand_for(request, largest_of(shapes, shape_count));
    Arena scratch = {0};
    Pool pool = {0};
    pool_fill(&scratch, &asked, &pool, refusal);
    Order *order = pool.count ? ARENA_NEW(arena, Order, 1) : NULL;
    double least = INFINITY;
    for (size_t i = 0; i < pool.count; ++i) {
        const Choices *choices = &pool.plans[i]->choices;
        const double cycles = cycles_of(pool.plans[i], &demand);
        if (cycles < least) {
            least = cycles;
            *order = (Order){choices->mma, choices->tile[CKRT_K], choices->split_k};
        }
    }
    arena_free(&scratch);
    return order;
}

/* Element by element, a thread has many loads in flight, so the tile is modest. */
const Plan *portfolio_fallback(Arena *arena, const Target *target, const Problem *problem,
                               const Order *order) {
    static const int sides[][2] = {{64, 64},  {32, 64},  {32, 32},  {16, 32},  {16, 16}, {64, 128},
                                   {64, 256}, {32, 128}, {32, 256}, {16, 128}, {16, 256}};
    enum { LEAST_ROW_BYTES = 64, MOST_ROW_BYTES = 256 };
    Spec spec = {0};
    Request request = {
        .target = target, .problem = problem, .spec = &spec, .fallback = true, .order = order};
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
    const int bits = max_int(problem->fed[CKRT_A]->bits, problem->fed[CKRT_B]->bits);
    for (size_t i = 0; i < COUNT_OF(sides); ++i) {
        for (int row_bytes = LEAST_ROW_BYTES; row_bytes <= MOST_ROW_BYTES; row_bytes *= 2) {
            const int tile[] = {sides[i][0], sides[i][1],
                                bound ? order->tile_k : row_bytes * 8 / bits};
            Plan plan;
            if (search_tile(&request, tile, (const int[]){1, 1}, &plan, NULL)) {
                return plan_finish(arena, &plan);
            }
        }
    }
    return NULL;
}
