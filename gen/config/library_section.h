/* The [library] section. */
#ifndef CONFIG_LIBRARY_SECTION_H
#define CONFIG_LIBRARY_SECTION_H

#include "config/ini.h"
#include "config/operations.h"

/* Sets the config's name and targets, as far as they are sound. */
void library_section_read(Arena *arena, const IniSection *section, Config *config,
                          Diagnostics *diag);

#endif
