/* Numbers as people write them in prose: 14,336, 14 336, 14_336 or 0,5. No input takes these, since
 * a comma also makes a list. They are found here so that an error can name the mark. */
#ifndef BASE_SEPARATORS_H
#define BASE_SEPARATORS_H

#include "base/diag.h"

#include <stdbool.h>

/* The size of the mark at text[index], if it may separate thousands: from one to three digits stand
 * before it, and exactly three after it. Otherwise 0. */
size_t separator_size(const char *text, size_t index);

/* Each returns the index of the first such mark, or 0 if there is none. */

/* In a text that has failed to parse: a separator of thousands, or a decimal comma. */
size_t separator_find(const char *text);
/* A comma that can be no list's, as in 1,024, since a number would begin with a needless zero. */
size_t separator_find_certain(const char *text);

/* Reports the mark at text[index]. The text begins at `at`. Returns false. */
bool separator_report(Diagnostics *diag, Location at, const char *text, size_t index);

#endif
