/* Times one shape: our kernels and the peer, each with its result checked. */
#ifndef CHECK_RACE_H
#define CHECK_RACE_H

#include "check/peer.h"
#include "check/rig.h"

typedef struct Timing {
    uint32_t kernel;
    double us;         /* the median; 0 where it was not timed */
    double spread;     /* between the quartiles, as a share of the median */
    const char *fault; /* why it was not timed, or is wrong */
} Timing;

typedef struct Race {
    /* The caller sets these, and each timing's kernel. */
    uint32_t operation;
    Shape shape;
    uint32_t picked; /* by dispatch */
    Timing *ours;
    size_t our_count;

    Timing peer; /* its `kernel` is the fastest one's place in the heuristic's list */
} Race;

/* How long a race lasts, and how much memory it turns over. */
typedef struct RaceLimits {
    double seconds;
    double rotated_bytes; /* well past the largest cache */
    double replay_us;     /* at least, to hide the cost of starting a graph */
} RaceLimits;

/* `peer` may be NULL. STATUS_WRONG if one of ours has a fault; STATUS_NO_TOOL has been reported. */
Status race_run(const RigRequest *request, Rig *rig, Peer *peer, RaceLimits limits, Race *race);

/* With each operand moved once. */
double race_bytes(const Problem *problem, const Shape *shape);
double race_flops(const Shape *shape);

#endif
