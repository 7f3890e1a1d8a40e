/* What the checks keep for a launch, a workgroup and a wave. */
#ifndef SIM_CHECK_STATE_H
#define SIM_CHECK_STATE_H

#include "check/costs.h"
#include "check/hazards.h"
#include "check/lds_races.h"
#include "check/ordering.h"
#include "check/races.h"
#include "check/rdna.h"
#include "check/stream_races.h"
#include "check/unwritten.h"
#include "check/waits.h"
#include "check/wave_races.h"
#include "exec/machine.h"

typedef struct sim_launch_checks {
    sim_stamps stamps;
    sim_launch_ordering ordering;
    sim_view *_Atomic *views; /* for each block of the launch's memory, once it is touched */
} sim_launch_checks;

typedef struct sim_group_checks {
    sim_lds_marks lds;
    sim_wave_log *waves;
    uint8_t *lds_differences; /* what the twins' LDS differs by, as XOR */
    sim_origin stored_origin; /* of the last difference that went to LDS or scratch */
    sim_bank_memo banks;
    uint64_t barriers;
    uint64_t counters[SIM_COUNTER_COUNT];
} sim_group_checks;

typedef struct sim_wave_checks {
    unsigned spaces;            /* a bit for each that the present instruction has touched */
    bool arrived;               /* at the next barrier, though it may not be waiting there yet */
    sim_tickets on_arrival;     /* as it did so */
    sim_tickets at_barrier;     /* as it arrived at the last that the workgroup passed */
    uint64_t invalidated_after; /* how many barriers had passed when it last invalidated its L0 */
    sim_rdna_hazards rdna_hazards;
    sim_hazards hazards;
    sim_waits waits;
    sim_ordering ordering;
    sim_unwritten unwritten;
    sim_lds_log lds[2]; /* by sim_queue */
} sim_wave_checks;

#endif
