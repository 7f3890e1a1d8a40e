/* Tells the commas of a list from those inside a number such as 14,336. */
#ifndef CONFIG_COMMAS_H
#define CONFIG_COMMAS_H

#include "config/ini.h"
#include "config/keys.h"

/* False, with an error, if a comma in this key's value may be part of a number. */
bool commas_check(Phrase value, const KeyInfo *info, Diagnostics *diag);

#endif
