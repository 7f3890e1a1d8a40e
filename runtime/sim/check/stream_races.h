/* Finds races between streams: two tasks at one byte, one writing, and neither ordered after the
 * other. Tasks run as they are submitted, so the later one looks in the histories of the earlier.
 */
#ifndef SIM_CHECK_STREAM_RACES_H
#define SIM_CHECK_STREAM_RACES_H

#include "check/footprint.h"
#include "exec/launch.h"

/* What a task found in a block when it first touched it. */
typedef struct sim_view sim_view;

/* Enters the launch in the block's history, the first time. NULL if the wave has faulted. */
const sim_view *sim_view_of(sim_wave *wave, sim_block *block);
sim_history *sim_view_history(const sim_view *view);
void sim_view_free(sim_view *view);

/* Before the data moves. False if the wave has faulted. */
bool sim_stream_races_check(sim_wave *wave, const sim_view *view, const sim_reach *reach);

/* Enters one end of a copy or a set in the block's history. False, with the report, for a race. */
bool sim_stream_races_check_rows(const sim_settings *settings, const sim_task *task,
                                 sim_block *block, const sim_use *use, sim_error *error);
/* Likewise for a task that frees the block, which meets every other use. */
bool sim_stream_races_check_free(const sim_settings *settings, const sim_task *task,
                                 sim_block *block, sim_error *error);

#endif
