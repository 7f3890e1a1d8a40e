/* The names that a config gives to generated C. Each check reports its error. */
#ifndef CONFIG_NAMES_H
#define CONFIG_NAMES_H

#include "config/ini.h"
#include "config/operations.h"

bool names_check_library(Arena *arena, Phrase name, Diagnostics *diag);
bool names_check_section(Arena *arena, Phrase name, Diagnostics *diag);

/* Checks the name of a field in a generated call. */
bool names_check_field(Arena *arena, Phrase name, Diagnostics *diag);

/* No two things in the generated header may share a name, and none may take one of C's. */
void names_check_operations(const Config *config, Diagnostics *diag);

#endif
