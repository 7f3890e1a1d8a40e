/* What Python needs of a library that has been built. */
#ifndef EMIT_BINDING_H
#define EMIT_BINDING_H

#include "emit/emitter.h"

/* The files of packaging/python/ckgen/binding, which the build embeds. */
extern const Source emit_binding_files[];
extern const size_t emit_binding_files_count;

/* Writes NAME.binding.json, which has the table's rows as NAME.c spells them, the places of the
 * code objects, and a description of each call. A vendored folder gets it only with --python, and
 * then also a copy of the code that reads it. The kernels must have been written. */
void binding_write(Emitter *emitter);

#endif
