/* What a compiled kernel uses, as its compiler recorded it. */
#ifndef BUILD_RESOURCES_H
#define BUILD_RESOURCES_H

#include "base/text.h"
#include "build/build.h"
#include "ckrt_compiler.h"

/* From an AMD object's metadata, or from ptxas's log. False if the record is missing. */
bool build_read_resources(ckrt_api api, const ckrt_object *object, Resources *resources);

/* Appends the lines of a successful compile's log that are not such routine figures. */
void build_read_remarks(const char *log, Text *remarks);

#endif
