/* The files of templates/, which the program carries inside it. */
#ifndef EMIT_TEMPLATES_H
#define EMIT_TEMPLATES_H

#include "template/template.h"

/* The built-in templates, each replaced by the file of the same path under `folder`, if that is not
 * NULL and has one. NULL, with an error, if `folder` is no folder or holds a template that has no
 * effect. End with templates_close(). */
Templates *emit_open_templates(const char *folder, Diagnostics *diag);

/* Made while building, by embed.c. */
extern const Source emit_builtin_templates[];
extern const size_t emit_builtin_templates_count;

#endif
