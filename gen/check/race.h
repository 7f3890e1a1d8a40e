/* Times one case: our kernels and the peers, each with its result checked. */
#ifndef CHECK_RACE_H
#define CHECK_RACE_H

#include "check/peer.h"
#include "check/rig.h"

typedef struct Timing {
    uint32_t kernel; /* of a peer, the fastest one's place in its list */
    uint32_t splits; /* 1 but for split-K */
    bool picked;     /* by dispatch */
    double cycles;   /* modelled */
    size_t workspace_bytes;
    double us;          /* the median; 0 where it was not timed */
    double spread;      /* between the quartiles, as a share of the median */
    double matrix_busy; /* the share of the main loop, where cksim modelled the time */
    const char *fault;  /* why it was not timed, or is wrong */
} Timing;

typedef struct Race {
    /* The caller sets these, and each timing up to its `us`. */
    uint32_t operation;
    Case test;
    Timing *ours;
    size_t our_count;
    const OperationPlan *stand_ins[PEER_KINDS]; /* NULL for a peer that stays out */

    Timing peers[PEER_KINDS];
} Race;

/* How long a race lasts, and how much memory it turns over. */
typedef struct RaceLimits {
    double seconds;
    double rotated_bytes; /* well past the largest cache */
    double replay_us;     /* at least, to hide the cost of starting a graph */
} RaceLimits;

/* STATUS_WRONG if one of ours has a fault; STATUS_NO_TOOL has been reported. */
Status race_run(const RigRequest *request, Rig *rig, Peer *peers, RaceLimits limits, Race *race);

/* The same for our kernels alone, with times from cksim's model. */
Status race_model(const RigRequest *request, Rig *rig, Race *race);

#endif
