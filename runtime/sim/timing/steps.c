#include "timing/steps.h"

#include <stdlib.h>
#include <string.h>

bool sim_steps_reserve(sim_wave_steps *steps, size_t count) {
    if (count <= steps->capacity) {
        return true;
    }
    const size_t capacity = count + steps->capacity + 1024;
    sim_step *grown = realloc(steps->steps, capacity * sizeof *grown);
    if (!grown) {
        return false;
    }
    steps->steps = grown;
    steps->capacity = capacity;
    return true;
}

bool sim_steps_copy(sim_group_steps *to, const sim_group_steps *from, bool only_epilogue) {
    for (unsigned i = 0; i < SIM_MAX_WAVES; ++i) {
        const sim_wave_steps *own = &from->waves[i];
        size_t first = only_epilogue ? own->count : 0;
        while (first > 0 && own->steps[first - 1].kind != SIM_STEP_MATRIX) {
            --first;
        }
        const size_t count = own->count - first;
        if (!sim_steps_reserve(&to->waves[i], count)) {
            return false;
        }
        if (count > 0) {
            memcpy(to->waves[i].steps, own->steps + first, count * sizeof *own->steps);
        }
        to->waves[i].count = count;
    }
    return true;
}

size_t sim_steps_length(const sim_group_steps *steps) {
    size_t length = 0;
    for (unsigned i = 0; i < SIM_MAX_WAVES; ++i) {
        length += steps->waves[i].count;
    }
    return length;
}

void sim_steps_free(sim_group_steps *steps) {
    for (unsigned i = 0; i < SIM_MAX_WAVES; ++i) {
        free(steps->waves[i].steps);
    }
    *steps = (sim_group_steps){0};
}
