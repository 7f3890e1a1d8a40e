/* The values that a config can spell, but that no kernel implements. */
#include "plan/passes.h"

#define ONE(value) (UINT64_C(1) << (value))

typedef struct Support {
    const char *words; /* NULL: every value is supported */
    uint64_t numbers;  /* one bit for each supported Setting.number */
} Support;

static const Support supports[KEY_COUNT] = {
    [KEY_SCHEDULER] = {"default, intrawave", ONE(SCHEDULER_DEFAULT) | ONE(SCHEDULER_INTRAWAVE)},
    [KEY_GRID] = {"tiled, persistent", ONE(GRID_TILED) | ONE(GRID_PERSISTENT)},
    [KEY_SPLIT_K] = {"1", ONE(1)},
    [KEY_REDUCTION] = {"none", 0},
};

const char *plan_supported_values(KeyId key) {
    return supports[key].words;
}

bool plan_check_support(const Spec *spec, KeyId first, KeyId end, Refusal *refusal) {
    for (KeyId key = first; key < end; ++key) {
        const Setting *setting = &spec->keys[key];
        const Support *support = &supports[key];
        if (!setting->given || !support->words ||
            (setting->number < 64 && (support->numbers & ONE(setting->number)))) {
            continue;
        }
        if (support->numbers == 0) {
            return refuse(refusal, HURDLE_SUPPORT, key, "this version of ckgen does not support %s",
                          key_name(key));
        }
        Arena arena = {0};
        refuse(refusal, HURDLE_SUPPORT, key,
               "this version of ckgen does not support %s = %s; it takes %s", key_name(key),
               key_spell(&arena, key, setting), support->words);
        arena_free(&arena);
        return false;
    }
    return true;
}
