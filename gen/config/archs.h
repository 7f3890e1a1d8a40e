/* A list of archs, as `arch` and --arch take it. */
#ifndef CONFIG_ARCHS_H
#define CONFIG_ARCHS_H

#include "config/ini.h"
#include "hw/targets.h"

/* Takes commas, CMake's semicolons or blanks between the names. Returns each target once, in the
 * order of the list, and reports each name that is unknown. */
const Target **archs_parse(Arena *arena, Phrase list, size_t *count, Diagnostics *diag);

#endif
