#include "search/demands.h"

#include "plan/passes.h"

#include <stdlib.h>
#include <string.h>

/* Two dozen kernels are chosen no better from more shapes than these, and each costs an estimate of
 * every kernel in the pool. */
enum { MOST_DEMANDS = 2048, LEAST_OF_A_KIND = 8 };
static const double SUPPOSED_WEIGHT = 1.0 / 64;

Demand demand_for(const Request *request, const Shape *shape) {
    const Problem *problem = request->problem;
    Demand demand = {.shape = *shape, .weight = 1, .landmark = true};
    for (int operand = CKRT_A; operand <= CKRT_C; ++operand) {
        const bool input = operand != CKRT_C;
        const int inner = !input                               ? plan_inner(problem)
                          : plan_is_mn_major(problem, operand) ? operand
                                                               : CKRT_K;
        const bool halved =
            inner == CKRT_N && (input ? problem_halves(problem) > 1 : problem->gated);
        const bool padded =
            input && (plan_is_packed(problem, operand) || plan_is_sparse(problem, operand) ||
                      plan_is_reordered(problem, operand));
        const bool free = plan_takes_any_alignment(request->target, problem, operand) && !halved &&
                          shape->extent[inner] >= request->widest[operand];
        const int64_t line = padded || free ? 0 : shape->extent[inner] / (halved ? 2 : 1);
        demand.widest[operand] = max_int((int)low_bit(line | request->widest[operand]),
                                         least_vector(problem->types[operand]));
    }
    return demand;
}

static double area_of(const SampledCall *sample) {
    return (double)sample->shape.extent[CKRT_M] * (double)sample->shape.extent[CKRT_N];
}

Demand demand_for_largest(const Request *request, const SampledCalls *samples) {
    const SampledCall *largest = samples->items;
    for (const SampledCall *sample = largest; sample < samples->items + samples->count; ++sample) {
        largest = area_of(sample) > area_of(largest) ? sample : largest;
    }
    return demand_for(request, &largest->shape);
}

bool demands_alike(const Demand *one, const Demand *other) {
    return memcmp(one->widest, other->widest, sizeof one->widest) == 0;
}

Demands demands_kinds(Arena *arena, const Demands *demands) {
    Demands kinds = {0};
    for (size_t i = 0; i < demands->count; ++i) {
        size_t kind = 0;
        while (kind < kinds.count && !demands_alike(&kinds.items[kind], &demands->items[i])) {
            ++kind;
        }
        if (kind == kinds.count) {
            ARENA_PUSH(arena, kinds.items, kinds.count, demands->items[i]);
        }
    }
    return kinds;
}

Demands demands_of_kind(Arena *arena, const Demands *demands, const Demand *kind) {
    Demands alike = {0};
    for (size_t i = 0; i < demands->count; ++i) {
        if (demands_alike(&demands->items[i], kind)) {
            ARENA_PUSH(arena, alike.items, alike.count, demands->items[i]);
        }
    }
    return alike;
}

/* An order with no pattern, so that a sample cannot fall in step with the ranges. */
static uint64_t scrambled(const Demand *demand) {
    uint64_t hash = (uint64_t)demand->shape.batch << 41;
    for (int d = CKRT_M; d < CKRT_DIMS; ++d) {
        hash = (hash ^ (uint64_t)demand->shape.extent[d]) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 29;
    }
    return hash;
}

static int compare_demands(const void *left, const void *right) {
    const Demand *one = left;
    const Demand *other = right;
    for (int i = 0; i < 3; ++i) {
        if (one->widest[i] != other->widest[i]) {
            return other->widest[i] - one->widest[i];
        }
    }
    return (scrambled(one) > scrambled(other)) - (scrambled(one) < scrambled(other));
}

/* Drops repeats, and then gives each kind its share. */
static void thin(Demands *demands) {
    Demand *items = demands->items;
    qsort(items, demands->count, sizeof *items, compare_demands);
    size_t count = 1;
    for (size_t i = 1; i < demands->count; ++i) {
        if (compare_demands(&items[count - 1], &items[i]) != 0) {
            items[count++] = items[i];
        }
    }
    demands->count = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && demands_alike(&items[first], &items[end])) {
            ++end;
        }
        const size_t share = LEAST_OF_A_KIND + (end - first) * MOST_DEMANDS / count;
        const size_t kept = share < end - first ? share : end - first;
        memmove(&items[demands->count], &items[first], kept * sizeof *items);
        for (size_t i = 0; i < kept; ++i) {
            items[demands->count + i].landmark |= i < LEAST_OF_A_KIND;
        }
        demands->count += kept;
    }
}

/* TMA refuses a C that is not aligned, which should not cost a call all of its speed. */
Demands demands_list(Arena *arena, const Request *request, const SampledCalls *samples) {
    const Setting *keys = request->spec->keys;
    const bool maps = request->target->tensor_maps && !keys[KEY_TILE].given;
    Demands demands = {ARENA_NEW(arena, Demand, samples->count + 1), 0};
    for (const SampledCall *sample = samples->items; sample < samples->items + samples->count;
         ++sample) {
        if (sample->guessed_batch && keys[KEY_TILE].given) {
            continue;
        }
        Demand demand = demand_for(request, &sample->shape);
        demand.weight = sample->weight;
        demand.landmark = sample->landmark;
        if (request->guesses && keys[KEY_TILE].given) {
            memcpy(demand.widest, request->widest, sizeof demand.widest);
        }
        demands.items[demands.count++] = demand;
    }
    if (demands.count > MOST_DEMANDS) {
        thin(&demands);
    }
    if ((maps || (request->order && request->order->mma.family == FAMILY_WGMMA)) &&
        !keys[KEY_VECTOR_C].given) {
        Demand demand = demand_for_largest(request, samples);
        demand.widest[CKRT_C] = least_vector(request->problem->types[CKRT_C]);
        demand.supposed = true;
        demand.weight = SUPPOSED_WEIGHT;
        demands.items[demands.count++] = demand;
    }
    return demands;
}
