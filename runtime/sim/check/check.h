/* What the executor tells the checks. A bool is false where a wave has faulted. */
#ifndef SIM_CHECK_CHECK_H
#define SIM_CHECK_CHECK_H

#include "check/unwritten.h"
#include "exec/machine.h"

/* These two are false where the host is out of memory. Freeing is safe after that too. */
bool sim_check_launch_create(sim_launch *launch, sim_memory *memory);
bool sim_check_group_create(sim_group *group);
void sim_check_launch_free(sim_launch *launch);
/* Also adds the group's counts to the launch's. */
void sim_check_group_free(sim_group *group);

/* After the waves are set up, and before their registers get values. */
void sim_check_group_start(sim_group *group);

/* Executes wave->inst, with the checks around it. `in_code` is what it was resolved from. */
void sim_check_execute(sim_wave *wave, const sim_inst *in_code);

/* Before data moves. */
bool sim_check_global(sim_wave *wave, sim_block *block, const sim_transfer *transfer);
bool sim_check_local(sim_wave *wave, const sim_transfer *transfer, const sim_footprint *where);

/* When every wave has arrived or ended. */
bool sim_check_barrier(sim_group *group);

#endif
