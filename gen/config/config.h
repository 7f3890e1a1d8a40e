/* Reads and checks a config file. */
#ifndef CONFIG_CONFIG_H
#define CONFIG_CONFIG_H

#include "config/operations.h"

/* Reports every error, and returns whatever was sound, so that the planner can add its own errors
 * to the same run: the caller looks at diag->errors. Never NULL. */
Config *config_load(Arena *arena, const char *path, Diagnostics *diag);
Config *config_parse(Arena *arena, const Source *source, Diagnostics *diag);

/* Whether an operation is the last that its section makes. */
bool config_ends_section(const Config *config, size_t operation);

#endif
