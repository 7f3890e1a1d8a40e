#include "plan/refusal.h"

PRINTF_LIKE(4, 0)
static void record(Refusal *refusal, double progress, KeyId key, const char *format,
                   va_list arguments) {
    if (refusal && progress > refusal->progress) {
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
