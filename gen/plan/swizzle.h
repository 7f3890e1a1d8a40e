/* Swizzles, which keep the lanes that LDS serves together on different banks. */
#ifndef PLAN_SWIZZLE_H
#define PLAN_SWIZZLE_H

#include "plan/plan.h"

enum {
    TMA_NARROWEST_PANEL_BYTES = 32, /* the widths of the swizzles that TMA and wgmma know */
    TMA_WIDEST_PANEL_BYTES = 128,
    TMA_PANEL_ALIGN_BYTES = 1024, /* where they start afresh */
};

/* One instruction's access to LDS: the line (row) and the byte (column) of each lane. */
typedef struct Access {
    Digits lane;
    int bytes;
    bool writes;
} Access;

/* Where a byte of a line lies. */
int swizzle_place(const Swizzle *swizzle, int line, int byte);
/* The lines after which it repeats, and the bytes of a line among which it trades places. */
int swizzle_period(const Swizzle *swizzle);
int swizzle_span(const Swizzle *swizzle);

/* The cycles that one wave's access loses to bank conflicts. */
int swizzle_conflicts(const Target *target, const Swizzle *swizzle, const Access *access);

/* What the staged loop does to a side's part of LDS. */
Access swizzle_read_of(const Side *side);
Access swizzle_write_of(const Plan *plan, const Side *side);

/* The one that TMA and wgmma apply to lines of 32, 64 or 128 bytes. */
Swizzle swizzle_of_tma(int line_bytes);

#endif
