/* The two halves of a worker's work. Each does its units from the worker's cursor on. */
#ifndef SURVEY_STEPS_H
#define SURVEY_STEPS_H

#include "survey/surveyor.h"

void survey_probes(Surveyor *surveyor);
void survey_operations(Surveyor *surveyor);

#endif
