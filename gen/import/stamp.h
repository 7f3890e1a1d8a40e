/* An imported config is made to be edited, so import replaces only one that nobody has edited. Its
 * first line holds a checksum of the rest. */
#ifndef IMPORT_STAMP_H
#define IMPORT_STAMP_H

#include "emit/claims.h"

void stamp_config(Text *config);

FileKind stamp_kind(void);

#endif
