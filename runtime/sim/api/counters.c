/* Each thread's counts since it last took them. */
#include "api/state.h"

#define NAME(name, text) text,
static const char *const counter_names[] = {SIM_COUNTERS(NAME)};
static _Thread_local uint64_t counts[SIM_COUNTER_COUNT];

uint64_t *sim_api_counters(void) {
    return counts;
}

size_t cksim_take_counters(const char **names, uint64_t *values, size_t capacity) {
    const size_t count = capacity < SIM_COUNTER_COUNT ? capacity : SIM_COUNTER_COUNT;
    for (size_t i = 0; i < count; ++i) {
        names[i] = counter_names[i];
        values[i] = counts[i];
    }
    memset(counts, 0, sizeof counts);
    return count;
}
