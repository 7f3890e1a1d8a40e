#include "search/tuned.h"

#include "plan/passes.h"
#include "search/search.h"

#include <string.h>

enum { SHORTLIST = 10, RANKED_FOR_EACH = 8, MOST_COMBINATIONS = 256 };

const char *tuned_problem(Arena *arena, const Operation *operation) {
    return keys_spell(arena, &operation->problem, 0, KEY_FIRST_KERNEL);
}

/* An unordered sum gives other bits each run, so only the config can ask for one. */
static bool agrees(const Spec *asked, const Spec *planned) {
    const Setting *reduction = &planned->keys[KEY_REDUCTION];
    bool same = asked->keys[KEY_REDUCTION].given || !reduction->given ||
                reduction->number != REDUCTION_UNORDERED;
    for (KeyId key = KEY_FIRST_KERNEL; same && key < KEY_FALLBACK; ++key) {
        const Setting *a = &asked->keys[key];
        const Setting *b = &planned->keys[key];
        same = !a->given || (b->given && a->number == b->number &&
                             memcmp(a->dims, b->dims, sizeof a->dims) == 0);
    }
    return same;
}

static Request request_for(const TunedShape *subject, const Spec *spec) {
    Request request = search_request(subject->target, subject->operation->problem, spec);
    request.order = subject->operation->order;
    return request;
}

const Plan *tuned_kernel(const TunedShape *subject, const Spec *keys) {
    const Operation *operation = subject->operation->operation;
    Spec spec = operation->problem;
    for (KeyId key = KEY_FIRST_KERNEL; key < KEY_FALLBACK; ++key) {
        spec.keys[key] = keys->keys[key];
    }
    const Request request = request_for(subject, &spec);
    size_t count = 0;
    const Plan **plans = portfolio_rank(subject->arena, &request, &subject->shape, 1, &count);
    for (size_t i = 0; count > 0 && i < operation->candidate_count; ++i) {
        const Spec asked = config_candidate(operation, i);
        const Spec planned = plan_keys(plans[0]);
        if (agrees(&asked, &planned)) {
            return plans[0];
        }
    }
    return NULL;
}

void tuned_add(Arena *arena, const Plan *plan, Candidates *candidates) {
    for (size_t i = 0; plan && i < candidates->count; ++i) {
        if (strcmp(candidates->plans[i]->entry.name, plan->entry.name) == 0) {
            return;
        }
    }
    if (plan) {
        ARENA_PUSH(arena, candidates->plans, candidates->count, plan);
    }
}

/* Plans that differ in less, such as their clusters, are each other's neighbours. */
static bool has_like(const Plan *const *plans, size_t count, const Plan *plan) {
    const ckrt_kernel *own = &plan->entry;
    for (size_t i = 0; i < count; ++i) {
        const ckrt_kernel *other = &plans[i]->entry;
        if (memcmp(other->tile, own->tile, sizeof own->tile) == 0 &&
            (other->grid == CKRT_GRID_SPLITK) == (own->grid == CKRT_GRID_SPLITK)) {
            return true;
        }
    }
    return false;
}

/* Every combination of the config's alternatives gets its share, up to a limit. */
void tuned_add_shortlist(const TunedShape *subject, Candidates *candidates) {
    const Operation *operation = subject->operation->operation;
    const size_t most = (SHORTLIST + operation->candidate_count - 1) / operation->candidate_count;
    const size_t step = (operation->candidate_count + MOST_COMBINATIONS - 1) / MOST_COMBINATIONS;
    for (size_t i = 0; i < operation->candidate_count; i += step) {
        const Spec spec = config_candidate(operation, i);
        const Request request = request_for(subject, &spec);
        size_t count = 0;
        const Plan **plans = portfolio_rank(subject->arena, &request, &subject->shape,
                                            most * RANKED_FOR_EACH, &count);
        for (size_t k = 0, taken = 0; k < count && taken < most; ++k) {
            if (!has_like(plans, k, plans[k])) {
                const Spec keys = plan_keys(plans[k]);
                tuned_add(subject->arena, tuned_kernel(subject, &keys), candidates);
                ++taken;
            }
        }
    }
}

typedef struct Neighbourhood {
    const TunedShape *subject;
    Spec keys;
    Candidates *candidates;
} Neighbourhood;

/* If the other keys cannot stay as they are, those that follow from the tile give way. */
static void try_setting(const Neighbourhood *near, KeyId key, Setting setting) {
    static const KeyId loose[] = {KEY_WAVES,  KEY_K_WAVES,     KEY_MMA,   KEY_SCHEDULER,
                                  KEY_STAGES, KEY_TRANSPOSE_C, KEY_STORE, KEY_VECTOR_C};
    Spec keys = near->keys;
    setting.given = true;
    if (key == KEY_GRID) {
        keys.keys[KEY_REDUCTION] = keys.keys[KEY_SPLIT_K] = (Setting){0};
    }
    keys.keys[key] = setting;
    const Plan *plan = tuned_kernel(near->subject, &keys);
    for (size_t i = 0; i < COUNT_OF(loose); ++i) {
        keys.keys[loose[i]] = loose[i] == key ? setting : (Setting){0};
    }
    tuned_add(near->subject->arena, plan ? plan : tuned_kernel(near->subject, &keys),
              near->candidates);
}

static void try_dims(const Neighbourhood *near, KeyId key, int m, int n, int k) {
    if (m > 0 && n > 0) {
        try_setting(near, key, (Setting){.dims = {m, n, k}});
    }
}

static void try_words(const Neighbourhood *near, KeyId key) {
    const KeyInfo *info = key_info((int)key);
    for (int64_t value = 0; near->keys.keys[key].given &&
                            (info->form == FORM_YES_NO ? value < 2 : info->choices[value] != NULL);
         ++value) {
        if (value != near->keys.keys[key].number) {
            try_setting(near, key, (Setting){.number = value});
        }
    }
}

/* A slightly other side may fill the device better. */
static void try_specialised_variants(const Neighbourhood *near, const int tile[CKRT_DIMS]) {
    static const int clusters[][2] = {{1, 1}, {2, 1}, {1, 2}, {2, 2}, {3, 1},
                                      {1, 3}, {4, 1}, {1, 4}, {4, 2}};
    enum { FINE = 16 };
    for (size_t i = 0; i < COUNT_OF(clusters); ++i) {
        try_dims(near, KEY_CLUSTER, clusters[i][CKRT_M], clusters[i][CKRT_N], 0);
    }
    for (int step = -FINE; step <= FINE; step += 2 * FINE) {
        try_dims(near, KEY_TILE, tile[CKRT_M] + step, tile[CKRT_N], tile[CKRT_K]);
        try_dims(near, KEY_TILE, tile[CKRT_M], tile[CKRT_N] + step, tile[CKRT_K]);
    }
}

void tuned_add_neighbours(const TunedShape *subject, const Plan *plan, Candidates *candidates) {
    static const KeyId worded[] = {KEY_SCHEDULER, KEY_STORE,     KEY_TRANSPOSE_C,
                                   KEY_GRID,      KEY_REDUCTION, KEY_RASTER};
    const Neighbourhood near = {subject, plan_keys(plan), candidates};
    const Choices *choices = &plan->choices;
    const int *tile = choices->tile;
    const int *waves = choices->waves;
    for (size_t i = 0; i < COUNT_OF(worded); ++i) {
        try_words(&near, worded[i]);
    }
    for (int stages = max_int(choices->stages - 1, 1); stages <= choices->stages + 1; ++stages) {
        try_setting(&near, KEY_STAGES, (Setting){.number = stages});
    }
    for (int dim = 0; dim < CKRT_DIMS; ++dim) {
        int other[CKRT_DIMS] = {tile[CKRT_M], tile[CKRT_N], tile[CKRT_K]};
        other[dim] = max_int(tile[dim] / 2, 1);
        try_dims(&near, KEY_TILE, other[CKRT_M], other[CKRT_N], other[CKRT_K]);
        other[dim] = tile[dim] * 2;
        if (tile[dim] < subject->shape.extent[dim]) {
            try_dims(&near, KEY_TILE, other[CKRT_M], other[CKRT_N], other[CKRT_K]);
        }
    }
    try_dims(&near, KEY_WAVES, waves[CKRT_N], waves[CKRT_M], 0);
    try_dims(&near, KEY_WAVES, waves[CKRT_M], waves[CKRT_N] * 2, 0);
    try_dims(&near, KEY_WAVES, waves[CKRT_M], waves[CKRT_N] / 2, 0);
    for (int k_waves = max_int(choices->k_waves / 2, 1); k_waves <= 2 * choices->k_waves;
         k_waves *= 2) {
        try_setting(&near, KEY_K_WAVES, (Setting){.number = k_waves});
    }
    if (plan_is_packed(plan->problem, CKRT_B)) {
        try_setting(&near, KEY_PACKED_ROUTE, (Setting){.number = !choices->packed_in_lds});
    }
    if (plan->loop == LOOP_SPECIALISED) {
        try_specialised_variants(&near, tile);
    }
    if (instruction_is_amds(&choices->mma)) {
        const int side = choices->mma.m == 16 ? 32 : 16;
        try_dims(&near, KEY_MMA, side, side, choices->mma.k * choices->mma.m / side);
    }
}

ckrt_pick tuned_pick(const TuningRow *row, const Choices *kernel, const ckrt_pick *before) {
    const int64_t side = (int64_t)kernel->tile[CKRT_M] * kernel->cluster[CKRT_M];
    const int64_t m = row->extent[CKRT_M];
    ckrt_pick pick = {.first_m = row->first_m ? row->first_m : (m - 1) / side * side + 1,
                      .last_m = m,
                      .n = row->extent[CKRT_N],
                      .k = row->extent[CKRT_K],
                      .batch = row->batch,
                      .cus = (uint32_t)row->cus,
                      .splits = (uint32_t)row->splits};
    if (before && before->cus == pick.cus && before->batch == pick.batch && before->n == pick.n &&
        before->k == pick.k && before->last_m >= pick.first_m) {
        pick.first_m = before->last_m + 1;
    }
    return pick;
}
