/* Why something cannot be planned. */
#ifndef PROBLEM_REFUSAL_H
#define PROBLEM_REFUSAL_H

#include "config/revise.h"

/* The planner's checks, in the order in which it makes them. */
typedef enum Hurdle {
    HURDLE_SUPPORT = 1,
    HURDLE_INSTRUCTION,
    HURDLE_STRATEGY,
    HURDLE_TILING,
    HURDLE_ACCESS,
    HURDLE_LDS,
    HURDLE_REGISTERS,
    HURDLE_FALLBACK,
} Hurdle;

enum { MAX_OFFERS = 6 };

/* Starts as {0}. Of several failed attempts it keeps the one that came closest, since that names
 * the real obstacle. */
typedef struct Refusal {
    double progress;
    KeyId key;
    /* The cause alone. It never says what would work, since nothing has tried that yet. */
    char text[256];
    /* Changes that might remove this cause, the best first. Advice plans each before it names it.
     */
    Change offers[MAX_OFFERS];
    size_t offer_count;
    bool takes_offers; /* the latest call of refuse() is the one that is kept */
} Refusal;

/* Both return false. `refusal` is NULL where the reason is not wanted. */
bool refuse(Refusal *refusal, Hurdle hurdle, KeyId key, const char *format, ...) PRINTF_LIKE(4, 5);
/* Refuses a need above a limit; `share` is the limit divided by the need. */
bool refuse_excess(Refusal *refusal, Hurdle hurdle, double share, KeyId key, const char *format,
                   ...) PRINTF_LIKE(5, 6);

/* Adds to the refusal just made. `value` must outlive it. Returns false. Kernel keys need no
 * offers: advice tries the neighbours of each. */
bool refusal_offer(Refusal *refusal, int word, const char *value);

#endif
