#include "problem/refusal.h"

PRINTF_LIKE(4, 0)
static void record(Refusal *refusal, double progress, KeyId key, const char *format,
                   va_list arguments) {
    if (!refusal) {
        return;
    }
    refusal->takes_offers = progress > refusal->progress;
    if (refusal->takes_offers) {
        refusal->offer_count = 0;
        refusal->progress = progress;
        refusal->key = key;
        vsnprintf(refusal->text, sizeof refusal->text, format, arguments);
    }
}

bool refuse(Refusal *refusal, Hurdle hurdle, KeyId key, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record(refusal, hurdle, key, format, arguments);
    va_end(arguments);
    return false;
}

bool refuse_excess(Refusal *refusal, Hurdle hurdle, double share, KeyId key, const char *format,
                   ...) {
    va_list arguments;
    va_start(arguments, format);
    record(refusal, hurdle + share, key, format, arguments);
    va_end(arguments);
    return false;
}

bool refusal_offer(Refusal *refusal, int word, const char *value) {
    if (refusal && refusal->takes_offers && refusal->offer_count < MAX_OFFERS) {
        refusal->offers[refusal->offer_count++] = (Change){word, value};
    }
    return false;
}
