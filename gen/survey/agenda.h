/* What a survey is asked to do, and the probes and operations that follow for its device. */
#ifndef SURVEY_AGENDA_H
#define SURVEY_AGENDA_H

#include "device/context.h"
#include "survey/probe.h"

typedef struct SurveyRequest {
    ContextRequest context; /* with no plan; its device is DEVICE_GPU or DEVICE_SIM */
    FILE *out;
    unsigned archs;     /* TargetBits, of which the device may be any */
    const Phrase *only; /* if there are any, they name the probes and operations */
    size_t only_count;
    int seconds;
} SurveyRequest;

/* Each probe and each operation is a unit. The probes come first. */
typedef struct Agenda {
    /* The caller sets these four. */
    const Target *target;
    const char *device;
    uint32_t cus;
    int release; /* of the driver, as in ckrt_device */

    const Probe **probes;
    const char **sources; /* one for each probe */
    size_t probe_count;
    Config config;
} Agenda;

/* False after an error, which means STATUS_BAD_INPUT. */
bool agenda_make(const SurveyRequest *request, Agenda *agenda);

static inline size_t agenda_units(const Agenda *agenda) {
    return agenda->probe_count + agenda->config.operation_count;
}

const char *agenda_name(const Agenda *agenda, size_t unit);

#endif
