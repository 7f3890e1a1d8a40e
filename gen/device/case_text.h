/* Cases as the command line and the reports spell them. */
#ifndef DEVICE_CASE_TEXT_H
#define DEVICE_CASE_TEXT_H

#include "device/case.h"

/* "16x4096x4096" */
const char *shape_spell(Arena *arena, const Shape *shape);

/* All but the shape, as --with takes it: "batch=3 a.ld=72 b.stride=0". "" for a plain case. */
const char *case_spell(Arena *arena, const Case *test, const Problem *problem);
/* The reverse, into a case that has its shape. Returns NULL, or what is wrong with the words. */
const char *case_parse(Arena *arena, const char *words, const Problem *problem, Case *test);

#endif
