/* Why something cannot be planned. */
#ifndef PLAN_REFUSAL_H
#define PLAN_REFUSAL_H

#include "config/keys.h"

/* The planner's checks, in the order in which it makes them. */
typedef enum Hurdle {
    HURDLE_SUPPORT = 1,
    HURDLE_INSTRUCTION,
    HURDLE_STRATEGY,
    HURDLE_TILING,
    HURDLE_ACCESS,
    HURDLE_LDS,
    HURDLE_REGISTERS,
} Hurdle;

/* Starts as {0}. Of several failed attempts it keeps the one that came closest, since that names
 * the real obstacle. */
typedef struct Refusal {
    double progress;
    KeyId key;
    char text[256];
} Refusal;

/* Both return false. `refusal` is NULL where the reason is not wanted. */
bool refuse(Refusal *refusal, Hurdle hurdle, KeyId key, const char *format, ...) PRINTF_LIKE(4, 5);
/* For a need above a limit: `share` is the limit divided by the need. */
bool refuse_excess(Refusal *refusal, Hurdle hurdle, double share, KeyId key, const char *format,
                   ...) PRINTF_LIKE(5, 6);

#endif
