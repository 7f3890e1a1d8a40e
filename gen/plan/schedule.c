/* Spreads the staged loop's memory instructions evenly among its matrix instructions. */
#include "plan/passes.h"

void plan_schedule(Plan *plan) {
    const Tiling *tiling = &plan->tiling;
    const int atoms = tiling->atoms[CKRT_M] * tiling->atoms[CKRT_N];
    const int reads = tiling->atoms[CKRT_M] + tiling->atoms[CKRT_N];
    const int pieces = plan->memory.copies[CKRT_A].pieces + plan->memory.copies[CKRT_B].pieces;
    const int early_atoms = atoms / 2;
    const int piece_gap = early_atoms * tiling->parts / pieces;
    plan->schedule = (Schedule){
        .early_atoms = early_atoms,
        .advance_gap = atoms * tiling->parts / reads,
        .write_gap = piece_gap / 2,
        .fetch_gap = piece_gap - piece_gap / 2,
        .turn_gap = (atoms - early_atoms) * tiling->parts / reads,
    };
}
