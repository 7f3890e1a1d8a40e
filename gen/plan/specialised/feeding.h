/* What the lanes bring to wgmma: the scales that they share, and a first operand that is widened.
 * Each function adds nothing where a kernel has no such work. */
#ifndef PLAN_SPECIALISED_FEEDING_H
#define PLAN_SPECIALISED_FEEDING_H

#include "plan/plan.h"
#include "plan/specialised/site.h"

/* Some k-blocks of some atoms along N. */
typedef struct Stretch {
    int first_k_block, end_k_block, first_atom, end_atom;
} Stretch;

/* Counts the k-blocks that are committed together, where nothing is promoted. */
int feeding_chain_length(const Plan *plan);

/* Counts the registers that an MMA reads for as long as it runs. */
int feeding_registers(const Plan *plan);

/* The first takes up the group scales that the second has loaded. If they lay side by side, ptxas
 * would load first, and then wait to move what it had loaded. */
void feeding_take_up_groups(const Plan *plan, Schedule *loop);
void feeding_load_groups(const Plan *plan, Schedule *loop);

/* Does both for the shared block scales of the next K tile. ptxas counts all of a loop's loads
 * together, so that taking any up waits for the latest. Hence one operation serves both sides. */
void feeding_renew_blocks(const Plan *plan, Schedule *loop);

/* Gives a site a side's shared scales of one kind, unless it has them. Returns their position, or
 * -1. */
int feeding_share(const Plan *plan, Schedule *loop, ScaleOperandKind kind, int side,
                  const Site *site);

/* Fetches what a stretch's widening needs. */
void feeding_read(const Plan *plan, Schedule *loop, Stretch stretch);

/* Returns the registers that it fills. */
int feeding_widen(const Plan *plan, Schedule *loop, Stretch stretch);

#endif
