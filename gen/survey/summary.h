/* A survey's file as tables for people. */
#ifndef SURVEY_SUMMARY_H
#define SURVEY_SUMMARY_H

#include "base/json_read.h"

void summary_print(FILE *out, Arena *arena, const JsonValue *survey);

#endif
