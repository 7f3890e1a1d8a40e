#include "core/history.h"

#include <stdlib.h>
#include <string.h>

/* A history that has this many unfinished uses forgets the older half. */
enum { MAX_USES = 2048 };

static size_t count_after(const sim_history *history, const sim_clock *clock) {
    size_t known = history->count;
    while (known && history->uses[known - 1].task.number >
                        clock->latest[history->uses[known - 1].task.slot]) {
        --known;
    }
    return history->count - known;
}

size_t sim_history_count_unordered(const sim_history *history, const sim_task *task) {
    return count_after(history, &task->after);
}

static bool make_room(sim_history *history, const sim_task *task) {
    const size_t unfinished = count_after(history, &task->finished);
    const size_t kept = unfinished < MAX_USES / 2 ? unfinished : MAX_USES / 2;
    if (kept) {
        memmove(history->uses, history->uses + history->count - kept, kept * sizeof(sim_use));
    }
    history->count = kept;
    if (2 * kept <= history->capacity && kept < history->capacity) {
        return true;
    }
    const size_t capacity = history->capacity ? 2 * history->capacity : 2;
    sim_use *grown = realloc(history->uses, capacity * sizeof *grown);
    if (grown) {
        history->uses = grown;
        history->capacity = capacity;
    }
    return grown != NULL;
}

bool sim_history_add(sim_history *history, const sim_task *task, const sim_use *use) {
    if (history->count == history->capacity && !make_room(history, task)) {
        return false;
    }
    history->uses[history->count++] = *use;
    return true;
}
