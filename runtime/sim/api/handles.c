#include "api/state.h"

#include <stdlib.h>

typedef struct {
    sim_handle kind;
    const void *handle;
} entry;

static const char *const kind_names[] = {"module", "function", "stream",
                                         "event",  "graph",    "graph instance"};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static entry *entries;
static size_t count;

static size_t find(sim_handle kind, const void *handle) {
    size_t i = 0;
    while (i < count && (entries[i].handle != handle || entries[i].kind != kind)) {
        ++i;
    }
    return i;
}

static bool refuse(sim_handle kind, const void *handle) {
    return sim_fail(sim_api_error(), hipErrorInvalidHandle, "%p is not a live %s", handle,
                    kind_names[kind]);
}

bool sim_handle_add(sim_handle kind, const void *handle) {
    pthread_mutex_lock(&lock);
    bool listed = find(kind, handle) < count;
    entry *grown = listed ? NULL : realloc(entries, (count + 1) * sizeof *grown);
    if (grown) {
        entries = grown;
        entries[count++] = (entry){kind, handle};
        listed = true;
    }
    pthread_mutex_unlock(&lock);
    return listed || sim_fail_memory(sim_api_error());
}

bool sim_handle_check(sim_handle kind, const void *handle) {
    pthread_mutex_lock(&lock);
    const bool listed = find(kind, handle) < count;
    pthread_mutex_unlock(&lock);
    return listed || refuse(kind, handle);
}

bool sim_handle_remove(sim_handle kind, const void *handle) {
    pthread_mutex_lock(&lock);
    const size_t at = find(kind, handle);
    const bool listed = at < count;
    if (listed) {
        entries[at] = entries[--count];
    }
    pthread_mutex_unlock(&lock);
    return listed || refuse(kind, handle);
}

void *sim_handle_create(sim_handle kind, size_t bytes) {
    void *handle = calloc(1, bytes);
    if (handle ? sim_handle_add(kind, handle) : sim_fail_memory(sim_api_error())) {
        return handle;
    }
    free(handle);
    return NULL;
}
