/* `survey`: probes one device, verifies and times a spread of kernels on it, and gives all of that
 * as one file. docs/tune.md describes the file.
 *
 * The calling process never opens a device. A worker process does the steps in order, and one that
 * dies or hangs is replaced by another, which goes on with the next step. */
#ifndef SURVEY_SURVEY_H
#define SURVEY_SURVEY_H

#include "survey/agenda.h"

/* Appends the file, unless the survey could not begin. Failures have been reported. */
Status survey_run(const SurveyRequest *request, Text *file);

#endif
