/* Who has used a block of memory, and in what order.
 *
 * A task is a launch, a copy or a set. The tasks that use a block are dealt into histories, within
 * each of which every task is ordered after the one before. So a program whose streams never meet
 * in a block keeps one history for it. */
#ifndef SIM_CORE_HISTORY_H
#define SIM_CORE_HISTORY_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SIM_CLOCK_SLOTS = 64 };

/* A vector clock: for each stream's slot, the number of its latest task that lies before a point.
 */
typedef struct {
    uint64_t latest[SIM_CLOCK_SLOTS];
} sim_clock;

typedef struct {
    char text[64];
} sim_stream_name;

typedef struct {
    uint64_t number; /* from 1 on, over all streams */
    unsigned slot;
    sim_stream_name stream;
} sim_task_id;

typedef struct {
    sim_task_id id;
    sim_clock after;    /* the tasks that it is ordered after, and itself */
    sim_clock finished; /* those that the host has waited for, which no later task can meet */
} sim_task;

/* The stamps of one launch. They are never used again, so nothing has to be cleared. */
typedef struct {
    uint64_t first, count;
} sim_stamps;

typedef struct {
    uint64_t offset, pitch, width, height;
} sim_rows;

/* A launch leaves its stamps in the history's cells. A copy or a set has none, and lists its rows.
 */
typedef struct {
    sim_task_id task;
    char what[160]; /* "kernel NAME", "a copy" */
    sim_stamps stamps;
    sim_rows rows;
    bool writes_rows;
} sim_use;

typedef struct sim_history {
    struct sim_history *next;
    /* A cell for each granule, and two words for the block. check/races.h gives them meaning. */
    _Atomic uint64_t *reads, *writes;
    _Atomic uint64_t last_read, last_write;
    sim_use *uses; /* oldest first */
    size_t count, capacity;
} sim_history;

/* How many of the latest uses the task is not ordered after. */
size_t sim_history_count_unordered(const sim_history *history, const sim_task *task);
/* Adds a use by a task that is ordered after all of them. False where the host is out of memory. */
bool sim_history_add(sim_history *history, const sim_task *task, const sim_use *use);

#endif
