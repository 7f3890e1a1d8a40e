/* Swizzles, which keep the lanes that LDS serves together on different banks. */
#ifndef LAYOUT_SWIZZLE_H
#define LAYOUT_SWIZZLE_H

#include "layout/layout.h"

#include <stdint.h>

enum {
    CHUNK_BYTES = 16, /* This is the widest access, and the unit that a swizzle moves. */
    BANK_BYTES = 4,
    MAX_LANES = 64,
    MAX_SWIZZLE_TERMS = 3,
};

/* A byte's place in its row is XORed with row / lines % values * bytes. */
typedef struct SwizzleTerm {
    int lines, values, bytes;
} SwizzleTerm;

typedef struct Swizzle {
    int line_bytes;
    int count;
    SwizzleTerm terms[MAX_SWIZZLE_TERMS];
} Swizzle;

/* One instruction's access to LDS. */
typedef struct Access {
    Digits lane; /* It gives each lane's row, and its byte as the column. */
    int bytes;
    int wave_lanes, banks;
    /* These sets of lanes are served together, and only those can conflict. They hold for 16 bytes
     * a lane; a narrower access is served in the order of the lanes. */
    const uint64_t *groups;
    int group_count;
} Access;

/* An access, spelt out in the order in which LDS serves its lanes, `group_lanes` at a time. */
typedef struct Served {
    int count, group_lanes;
    int lanes[MAX_LANES], rows[MAX_LANES], places[MAX_LANES];
    int slot_bytes, slots; /* A slot is as many banks as one lane takes. */
} Served;

/* Returns where a byte of a row lies. */
int swizzle_place(const Swizzle *swizzle, int row, int byte);
/* Return the rows after which it repeats, and the bytes of a row among which it trades places. */
int swizzle_period(const Swizzle *swizzle);
int swizzle_span(const Swizzle *swizzle);

Served swizzle_serve(const Swizzle *swizzle, const Access *access);
/* Counts the cycles that one wave's access loses to bank conflicts. */
int swizzle_conflicts(const Swizzle *swizzle, const Access *access);

/* Adds terms for as long as they spare these accesses conflicts. The first weighs more. */
void swizzle_derive(Swizzle *swizzle, const Access *first, const Access *second);

#endif
