/* Picks the few kernels that an operation gets. Each costs its users compile time and bytes, so one
 * is added only while it makes some shape clearly faster. */
#include "plan/passes.h"
#include "plan/search.h"

#include <math.h>
#include <string.h>

enum { MOST_KERNELS = 8, LAUNCH_CYCLES = 3000 };
static const double WORTHWHILE_GAIN = 1.06; /* on the shape that gains most */
static const double REFUSED_PENALTY = 100;  /* for a shape that is left to the fallback */

/* What a dense matrix of this shape allows. */
static void widest_for(const Problem *problem, const Shape *shape, int widest[3]) {
    for (int operand = CKRT_A; operand <= CKRT_C; ++operand) {
        const int64_t chunk = CHUNK_BYTES / type_bytes(problem->types[operand]);
        widest[operand] = (int)low_bit(shape->extent[problem->operands[operand].inner] | chunk);
    }
}

/* Kernels for each alignment among the shapes. If the given keys suit none of those, the shapes
 * give way, since they forbid nothing. */
static Pool gather(Arena *arena, const Request *asked, const Shape *shapes, size_t shape_count,
                   Refusal *refusal) {
    Pool pool = {0};
    Request *seen = NULL;
    size_t seen_count = 0;
    for (size_t s = 0; s < shape_count; ++s) {
        Request request = *asked;
        widest_for(request.problem, &shapes[s], request.widest);
        size_t i = 0;
        while (i < seen_count &&
               memcmp(seen[i].widest, request.widest, sizeof request.widest) != 0) {
            ++i;
        }
        if (i == seen_count) {
            ARENA_PUSH(arena, seen, seen_count, request);
            search_tiles(arena, &request, &pool, NULL);
        }
    }
    if (pool.count == 0) {
        search_tiles(arena, asked, &pool, refusal);
    }
    return pool;
}

static bool suits(const Plan *plan, const Shape *shape) {
    int widest[3];
    widest_for(plan->problem, shape, widest);
    for (int i = 0; i < 3; ++i) {
        if (plan->choices.vector[i] > widest[i] ||
            shape->extent[i] % plan->entry.multiple[i] != 0) {
            return false;
        }
    }
    return true;
}

/* Dispatch's own estimate, with two things that are the same for every kernel: the launch, and the
 * time that the operands take to cross the memory bus. They tell which differences matter. */
static double cycles_of(const Plan *plan, const Shape *shape) {
    double bytes = 0;
    for (uint32_t i = 0; i < plan->problem->operand_count; ++i) {
        const ckrt_operand *operand = &plan->problem->operands[i];
        bytes += (double)shape->extent[operand->outer] * (double)shape->extent[operand->inner] *
                 operand->element_bits / 8;
    }
    const ckrt_size size = problem_size(plan->problem, shape->extent);
    const double own = ckrt_cycles(&plan->entry, &size, (uint32_t)plan->target->cus);
    const double bus = bytes / plan->target->dram_bytes_per_cycle;
    return (LAUNCH_CYCLES + fmax(own, bus) + 0.1 * fmin(own, bus)) *
           (suits(plan, shape) ? 1 : REFUSED_PENALTY);
}

/* Times are logarithms, so that every shape counts alike. */
typedef struct Times {
    double *of; /* [kernel][shape] */
    size_t kernels, shapes;
    bool *chosen;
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
        if (most > log(WORTHWHILE_GAIN) && sum > best_sum) {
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
            log(WORTHWHILE_GAIN) / 2) {
            return false;
        }
    }
    return true;
}

static void pick(Arena *arena, Times *times) {
    double *now = ARENA_NEW(arena, double, times->shapes);
    for (size_t s = 0; s < times->shapes; ++s) {
        now[s] = best_time(times, s, times->kernels);
    }
    for (int picked = 0; picked < MOST_KERNELS && add_best(times, now); ++picked) {
    }
    for (size_t k = 0; k < times->kernels; ++k) {
        times->chosen[k] = times->chosen[k] && !is_needless(times, k);
    }
}

const Plan **portfolio_choose(Arena *arena, const Request *request, const Shape *shapes,
                              size_t shape_count, size_t *count, Refusal *refusal) {
    Arena scratch = {0};
    const Pool pool = gather(&scratch, request, shapes, shape_count, refusal);
    Times times = {
        .of = ARENA_NEW(&scratch, double, pool.count *shape_count),
        .kernels = pool.count,
        .shapes = shape_count,
        .chosen = ARENA_NEW(&scratch, bool, pool.count),
    };
    for (size_t i = 0; i < pool.count * shape_count; ++i) {
        times.of[i] = log(cycles_of(&pool.plans[i / shape_count], &shapes[i % shape_count]));
    }
    pick(&scratch, &times);

    const Plan **plans = NULL;
    *count = 0;
    for (size_t k = 0; k < pool.count; ++k) {
        if (times.chosen[k]) {
            ARENA_PUSH(arena, plans, *count, plan_finish(arena, &pool.plans[k]));
        }
    }
    arena_free(&scratch);
    return plans;
}

/* Element by element, a thread has many loads in flight, so the tile is modest. */
const Plan *portfolio_fallback(Arena *arena, const Target *target, const Problem *problem) {
    enum { THREADS = 256 };
    Spec spec = {0};
    spec.keys[KEY_WAVES] = (Setting){.given = true, .dims = {2, THREADS / 2 / target->wave_lanes}};
    const Request request = {
        .target = target, .problem = problem, .spec = &spec, .widest = {1, 1, 1}, .fallback = true};
    const int tile[] = {64, 64, 64 / type_bytes(problem->fed[CKRT_A])};
    Plan plan;
    return search_tile(&request, tile, (const int[]){1, 1}, &plan, NULL) ? plan_finish(arena, &plan)
                                                                         : NULL;
}
