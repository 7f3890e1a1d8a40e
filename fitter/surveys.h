/* Takes timings from the file that `ckgen survey` writes. */
#ifndef FITTER_SURVEYS_H
#define FITTER_SURVEYS_H

#include "base/diag.h"

/* Adds the survey's times of the works in FOLDER/work.ini to FOLDER/timings/ARCH.csv. After an
 * error, which has been reported, that file is as it was. */
Status surveys_add(Arena *arena, const char *folder, const char *path, Diagnostics *diag);

#endif
